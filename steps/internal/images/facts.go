package images

import (
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// RecipeFacts say how an image is built.
func (s *Store) RecipeFacts(r Recipe) (facts []runner.Fact) {
	add := func(label, value, source string) {
		if value != "" {
			facts = append(facts, runner.Fact{Label: label, Value: value, Source: source})
		}
	}
	if r.Dockerfile.Text != "" {
		add("Dockerfile", s.Shown(r.Dockerfile.Text), r.Dockerfile.Source)
	}
	if r.Context.Text != "" {
		add("Context", s.Shown(r.Context.Text), r.Context.Source)
	}
	add("Target", r.Target.Text, r.Target.Source)
	add("Arguments", SpellArgs(r.Args), r.ArgsFrom)
	add("Secrets", SpellSecrets(s.Project, r.Secrets), r.SecretsFrom)
	return facts
}

// ImageSource says where an image's reference came from.
func (s *Store) ImageSource(spec project.Image) string {
	var names []string
	for _, v := range spec.Variables {
		names = append(names, "var."+v.Name)
	}
	switch where := s.Where(spec.Place); {
	case spec.Placeholder != "":
		return "to replace the placeholder at " + where
	case len(names) > 0:
		return "fills in " + strings.Join(names, " and ") + " for " + where
	default:
		return where
	}
}
