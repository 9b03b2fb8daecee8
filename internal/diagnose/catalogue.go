package diagnose

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/tfhatch/tfhatch/assets"
)

// catalogue is assets/failures, whose common.yaml describes the format.
type catalogue struct {
	Clouds []struct {
		Cloud cloud    `yaml:"cloud"`
		Marks patterns `yaml:"marks"`
	} `yaml:"clouds"`
	Lasting patterns            `yaml:"lasting"`
	Values  map[string]patterns `yaml:"values"`
	APIs    []struct {
		Title pattern `yaml:"title"`
		Name  string  `yaml:"name"`
	} `yaml:"apis"`

	groups []group
}

// group is one file of kinds, and one section of docs/troubleshooting.md.
type group struct {
	Area  string  `yaml:"area"`
	Title string  `yaml:"title"`
	Cloud cloud   `yaml:"cloud"`
	Kinds []*kind `yaml:"kinds"`
}

type kind struct {
	Diagnosis `yaml:",inline"`
	Example   string    `yaml:"example"`
	Match     patterns  `yaml:"match"`
	With      patterns  `yaml:"with"`
	Unless    patterns  `yaml:"unless"`
	Cloud     cloud     `yaml:"cloud"`
	When      condition `yaml:"when"`
	InBuilds  bool      `yaml:"in_builds"`
	Vague     bool      `yaml:"vague"`
	Urgent    bool      `yaml:"urgent"`
}

var loadCatalogue = sync.OnceValue(func() *catalogue {
	var c catalogue
	decode("failures/common.yaml", &c)
	names, _ := fs.Glob(assets.Files(), "failures/[0-9]*.yaml") // the pattern is valid
	c.groups = make([]group, len(names))
	for i, name := range names {
		decode(name, &c.groups[i])
	}
	return &c
})

// decode panics on a broken file, which is embedded and which the tests read.
func decode[T any](name string, into *T) {
	data, _ := fs.ReadFile(assets.Files(), name)
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil {
		panic(fmt.Sprintf("%s: %v", name, err))
	}
}

// fit returns nil unless one reading is of this kind, and none speaks against it.
func (k *kind) fit(readings []reading, on cloud, situation Situation) *finding {
	for _, text := range readings {
		groups, ok := k.Match.find(text)
		if !ok || len(k.With) > 0 && !k.With.in(text) {
			continue
		}
		if slices.ContainsFunc(readings, k.Unless.in) || k.Vague && slices.ContainsFunc(readings, loadCatalogue().Lasting.in) {
			return nil
		}
		found := &finding{kind: k, text: text, groups: groups, cloud: on, situation: situation}
		if k.When == "" || conditions[k.When](found) {
			return found
		}
	}
	return nil
}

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
