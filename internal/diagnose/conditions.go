package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// condition names what must hold besides the text. It decides between look-alikes.
type condition string

var conditions = map[condition]func(*finding) bool{
	"building":      func(f *finding) bool { return f.situation.Building },
	"in-run":        func(f *finding) bool { return f.situation.Terraform != "" },
	"renewable":     func(f *finding) bool { return f.situation.Renewable },
	"new-grants":    func(f *finding) bool { return f.situation.NewGrants },
	"old-grants":    func(f *finding) bool { return f.situation.Terraform != "" && !f.situation.NewGrants },
	"new-bucket":    func(f *finding) bool { return f.situation.NewBucket },
	"aws":           func(f *finding) bool { return f.cloud == aws },
	"pg":            func(f *finding) bool { return f.situation.Backend == "pg" },
	"terragrunt":    func(f *finding) bool { return f.situation.Terragrunt || strings.Contains(f.text.lower, "terragrunt") },
	"other-project": (*finding).namesOtherProject,
	"api-enabled": func(f *finding) bool {
		s, api := f.situation, f.value("api")
		if api == "" {
			return false
		}
		return s.EnablesAPI != nil && !f.namesOtherProject() && s.EnablesAPI(api) ||
			s.APIEnabled != nil && s.APIEnabled(f.value("project"), api)
	},
	"new-api": func(f *finding) bool {
		return f.situation.EnablesAPI != nil && f.situation.EnablesAPI(f.value("product")+".googleapis.com")
	},
	"new-account": func(f *finding) bool {
		account := f.value("account")
		return account != "" && f.situation.NewAccount != nil && f.situation.NewAccount(account)
	},
}

func (c *condition) UnmarshalYAML(node *yaml.Node) error {
	if *c = condition(node.Value); conditions[*c] == nil {
		return fmt.Errorf("line %d: there is no condition %q", node.Line, node.Value)
	}
	return nil
}

func (f *finding) namesOtherProject() bool {
	named := f.fromText("project")
	isNumber := named != "" && strings.Trim(named, "0123456789") == ""
	return isNumber && f.situation.ProjectNumber != "" && named != f.situation.ProjectNumber
}

// cloud is whose error a text or a kind is. It is empty where that is not known, or does not matter.
type cloud string

const (
	google cloud = "google"
	aws    cloud = "aws"
	azure  cloud = "azure"
	other  cloud = "other" // no kind is of it
)

func (c *cloud) UnmarshalYAML(node *yaml.Node) error {
	if *c = cloud(node.Value); !slices.Contains([]cloud{google, aws, azure}, *c) {
		return fmt.Errorf("line %d: there is no cloud %q", node.Line, node.Value)
	}
	return nil
}

func (c cloud) differsFrom(other cloud) bool { return c != "" && other != "" && c != other }

// cloudOf prefers the text to the run, since a project's state or one of its providers may be on another cloud.
func cloudOf(readings []reading, situation Situation) cloud {
	if !situation.Building { // a build's output may say anything
		for _, c := range loadCatalogue().Clouds {
			if slices.ContainsFunc(readings, c.Marks.in) {
				return c.Cloud
			}
		}
	}
	switch {
	case situation.AWS:
		return aws
	case situation.OtherCloud:
		return other
	case situation.Terraform != "":
		return google
	}
	return ""
}
