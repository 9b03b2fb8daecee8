package steps

import (
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// recipeFacts say how an image is built.
func (u *store) recipeFacts(r recipe) (facts []runner.Fact) {
	add := func(label, value, source string) {
		if value != "" {
			facts = append(facts, runner.Fact{Label: label, Value: value, Source: source})
		}
	}
	if r.dockerfile.Text != "" {
		add("Dockerfile", u.Shown(r.dockerfile.Text), r.dockerfile.Source)
	}
	if r.context.Text != "" {
		add("Context", u.Shown(r.context.Text), r.context.Source)
	}
	add("Target", r.target.Text, r.target.Source)
	add("Arguments", spellArgs(r.args), r.argsFrom)
	add("Secrets", spellSecrets(u.proj, r.secrets), r.secretsFrom)
	return facts
}

// imageSource says where an image's reference came from.
func (u *store) imageSource(spec project.Image) string {
	var names []string
	for _, v := range spec.Variables {
		names = append(names, "var."+v.Name)
	}
	switch where := u.Where(spec.Place); {
	case spec.Placeholder != "":
		return "to replace the placeholder at " + where
	case len(names) > 0:
		return "fills in " + strings.Join(names, " and ") + " for " + where
	default:
		return where
	}
}
