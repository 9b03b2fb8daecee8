package diagnose

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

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
