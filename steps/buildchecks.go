package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
)

// What can be told of a build before it runs.

// buildCautions lists what the Dockerfile expects and will not get.
func (u *store) buildCautions(a *artifact) (list []runner.Failure) {
	r := a.recipe
	add := func(id string, names []string, summary, fix string) {
		if len(names) > 0 {
			list = append(list, runner.Failure{ID: id, Where: u.Shown(r.dockerfile.Text), Summary: fmt.Sprintf(summary, strings.Join(names, ", ")), Fix: fix})
		}
	}
	if r.context.Text == r.found.Context {
		add("absent-from-context", r.found.Absent, "It copies %s, which the context lacks.", "If another build makes that, run it first.")
	}
	if missing := u.missingBuildValues(a); missing != nil {
		list = append(list, *missing)
	}
	isIn := func(list []builds.Unknown, name string) bool {
		return slices.ContainsFunc(list, func(open builds.Unknown) bool { return open.Name == name })
	}
	add("unset-build-args", slices.DeleteFunc(slices.Clone(r.found.Args), func(name string) bool {
		return r.hasArg(name) || isIn(r.found.UnknownArgs, name)
	}), "These build arguments will be empty: %s.", "Set them with --build-arg, if they are needed.")
	for _, arg := range r.unknownArgs(true) {
		list = append(list, runner.Failure{
			ID: "default-build-arg", Where: u.Shown(r.dockerfile.Text), Summary: "A build argument keeps its default. " + u.whyUnknown(arg, arg.Name),
			Fix: "Set it with " + argFlag(a.key, arg.Name) + ", if it needs another value.",
		})
	}
	add("unset-build-secrets", slices.DeleteFunc(slices.Clone(r.found.Secrets), func(id string) bool {
		return hasSecret(r.secrets, id) || isIn(r.unknownSecrets(), id)
	}), "It mounts secrets that are not set: %s.", "Set them with --build-secret, if they are needed.")
	return list
}

// checkSource catches what would fail the build after something has been created.
func (u *store) checkSource(ctx context.Context, t *runner.Task, a *artifact) error {
	r := a.recipe
	hideBuildSecrets(t, r)
	if r.target.Text != "" && !slices.ContainsFunc(r.found.Stages, func(stage string) bool { return strings.EqualFold(stage, r.target.Text) }) {
		return &runner.Failure{
			ID: "unknown-stage", Where: u.Shown(r.dockerfile.Text), Summary: r.target.Source + " names the stage " + r.target.Text + ", which this Dockerfile lacks.",
			Fix: "Use one of its stages: " + cmp.Or(strings.Join(r.found.Stages, ", "), "it names none") + ".", NeedsInput: true,
		}
	}
	source := r.source()
	if err := u.engine.Check(source); err != nil {
		return &runner.Failure{
			ID: "bad-build-settings", Summary: "The image " + a.key + " cannot be built with these settings.", Detail: err.Error(),
			Fix: "Mend that cause, then run again.", NeedsInput: true,
		}
	}
	for _, caution := range u.buildCautions(a) {
		preflight.WarnOf(t, caution)
	}
	return u.checkContext(ctx, t, a)
}
