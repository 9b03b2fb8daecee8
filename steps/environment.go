package steps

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

func (s *root0) environment() string {
	words := checkout.Words(s.Top, s.dir)
	for _, file := range s.varFiles() {
		words = append(words, checkout.Words(s.dir, file)...)
	}
	return environmentIn(append(words, s.workspace.Text))
}

// environmentName is the environment by any name, or "" where there seems to be only one.
func (s *root0) environmentName() string {
	switch known := s.environment(); {
	case s.workspace.Text != "default":
		return s.workspace.Text
	case known == "" && slices.Contains([]string{"env", "envs", "environments", "stages"}, filepath.Base(filepath.Dir(s.dir))):
		return filepath.Base(s.dir)
	default:
		return known
	}
}
