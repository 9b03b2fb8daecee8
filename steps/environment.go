package steps

import (
	"path/filepath"
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
)

// Which environment a root is in, and keeping environments apart.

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

func (s *stack) environment() string {
	words := checkout.Words(s.top, s.dir)
	for _, file := range s.varFiles() {
		words = append(words, checkout.Words(s.dir, file)...)
	}
	return environmentIn(append(words, s.workspace.value))
}

// environmentName is the environment by any name, or "" where there seems to be only one.
func (s *stack) environmentName() string {
	switch known := s.environment(); {
	case s.workspace.value != "default":
		return s.workspace.value
	case known == "" && slices.Contains([]string{"env", "envs", "environments", "stages"}, filepath.Base(filepath.Dir(s.dir))):
		return filepath.Base(s.dir)
	default:
		return known
	}
}

// isRivalOf reports whether two roots look like two environments, and not like two parts of one.
func (s *stack) isRivalOf(other *stack) bool {
	own, others := s.environment(), other.environment()
	if !s.mayDeploy() || !other.mayDeploy() || s.root == nil || other.root == nil {
		return own != "" && others != "" && own != others
	}
	sameAddresses := slices.EqualFunc(s.root.Workloads, other.root.Workloads, func(a, b project.Workload) bool { return a.Address == b.Address })
	inPath := func(s *stack) string { return environmentIn(checkout.Words(s.top, s.dir)) }
	return inPath(s) != inPath(other) || (inPath(s) == "" && sameAddresses)
}
