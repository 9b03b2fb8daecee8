package discover

import (
	"path/filepath"
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
)

// The usual names of environments. They label and order things; rivals.go and owntag.go keep environments apart without them.

// environmentIn returns the environment that one of the words stands for, or "".
func environmentIn(words []string) string {
	for _, word := range slices.Backward(words) {
		switch word {
		case "dev", "develop", "development":
			return "dev"
		case "stg", "stage", "staging":
			return "staging"
		case "prd", "prod", "production":
			return "prod"
		case "qa", "test", "testing", "uat", "preview", "preprod", "sandbox":
			return word
		}
	}
	return ""
}

func (r *Root) Environment() string {
	words := checkout.Words(r.Top, r.Dir)
	for _, file := range r.VarFiles() {
		words = append(words, checkout.Words(r.Dir, file)...)
	}
	return environmentIn(append(words, r.Workspace.Text))
}

// EnvironmentName is the environment by any name, or "" where there seems to be only one.
func (r *Root) EnvironmentName() string {
	switch known := r.Environment(); {
	case r.Workspace.Text != "default":
		return r.Workspace.Text
	case known == "" && slices.Contains([]string{"env", "envs", "environments", "stages"}, filepath.Base(filepath.Dir(r.Dir))):
		return filepath.Base(r.Dir)
	default:
		return known
	}
}
