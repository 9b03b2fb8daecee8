package images

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
)

// What can be told of a build before it runs.

// BuildWarnings lists what the Dockerfile expects and will not get.
func (s *Store) BuildWarnings(a *Artifact) (list []runner.Failure) {
	r := a.Recipe
	add := func(id string, names []string, summary, fix string) {
		if len(names) > 0 {
			list = append(list, runner.Failure{ID: id, Where: s.Shown(r.Dockerfile.Text), Summary: fmt.Sprintf(summary, strings.Join(names, ", ")), Fix: fix})
		}
	}
	if r.Context.Text == r.Found.Context {
		add("absent-from-context", r.Found.Absent, "It copies %s, which the context lacks.", "If another build makes that, run it first.")
	}
	if missing := s.MissingBuildValues(a); missing != nil {
		list = append(list, *missing)
	}
	isIn := func(list []builds.Unknown, name string) bool {
		return slices.ContainsFunc(list, func(open builds.Unknown) bool { return open.Name == name })
	}
	add("unset-build-args", slices.DeleteFunc(slices.Clone(r.Found.Args), func(name string) bool {
		return r.HasArg(name) || isIn(r.Found.UnknownArgs, name)
	}), "These build arguments will be empty: %s.", "Set them with --build-arg, if they are needed.")
	for _, arg := range r.unknownArgs(true) {
		list = append(list, runner.Failure{
			ID: "default-build-arg", Where: s.Shown(r.Dockerfile.Text), Summary: "A build argument keeps its default. " + s.whyUnknown(arg, arg.Name),
			Fix: "Set it with " + argFlag(a.Key, arg.Name) + ", if it needs another value.",
		})
	}
	add("unset-build-secrets", slices.DeleteFunc(slices.Clone(r.Found.Secrets), func(id string) bool {
		return hasSecret(r.Secrets, id) || isIn(r.unknownSecrets(), id)
	}), "It mounts secrets that are not set: %s.", "Set them with --build-secret, if they are needed.")
	return list
}

// CheckSource catches what would fail the build after something has been created.
func (s *Store) CheckSource(ctx context.Context, t *runner.Task, a *Artifact) error {
	r := a.Recipe
	hideBuildSecrets(t, r)
	if r.Target.Text != "" && !slices.ContainsFunc(r.Found.Stages, func(stage string) bool { return strings.EqualFold(stage, r.Target.Text) }) {
		return &runner.Failure{
			ID: "unknown-stage", Where: s.Shown(r.Dockerfile.Text), Summary: r.Target.Source + " names the stage " + r.Target.Text + ", which this Dockerfile lacks.",
			Fix: "Use one of its stages: " + cmp.Or(strings.Join(r.Found.Stages, ", "), "it names none") + ".", NeedsInput: true,
		}
	}
	source := r.Source()
	if err := s.Engine.Check(source); err != nil {
		return &runner.Failure{
			ID: "bad-build-settings", Summary: "The image " + a.Key + " cannot be built with these settings.", Detail: err.Error(),
			Fix: "Mend that cause, then run again.", NeedsInput: true,
		}
	}
	for _, caution := range s.BuildWarnings(a) {
		preflight.WarnOf(t, caution)
	}
	return s.checkContext(ctx, t, a)
}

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
