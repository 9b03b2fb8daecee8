package steps

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/runner"
)

// What enters a build's context.

const listedSecrets = 5

// contextRules is what this run knows of the files that must stay out of a context.
type contextRules struct{}

func (u *up) contextRules() contextRules { return contextRules{} }

func (u *up) checkContext(_ context.Context, t *runner.Task, a *artifact) error {
	source := a.recipe.source()
	contents, err := source.Scan()
	if err != nil {
		return &runner.Failure{
			Summary: "The build context cannot be read.", Where: u.shown(source.Context), Detail: err.Error(),
			Fix: "Mend that cause, then run again.", NeedsInput: true,
		}
	}
	a.checked = contents.Fingerprint
	u.warnOfSecrets(t, source, contents)
	return nil
}

func (u *up) warnOfSecrets(t *runner.Task, source docker.Source, contents docker.Contents) {
	var secrets []string
	for _, name := range contents.Secrets {
		secrets = append(secrets, u.shown(filepath.Join(source.Context, name)))
	}
	for _, name := range contents.VarFiles {
		path := filepath.Join(source.Context, name)
		if slices.ContainsFunc(u.stacks, func(s *stack) bool { return s.root.SetsSensitive(path) }) {
			secrets = append(secrets, u.shown(path))
		}
	}
	// Local state is about to be written, while the build runs.
	for _, s := range u.stacks {
		if _, err := os.Stat(s.localState()); err != nil && s.backend.Type == "local" && source.Includes(s.localState()) {
			secrets = append(secrets, u.shown(s.localState()))
		}
	}
	if len(secrets) > listedSecrets {
		secrets = append(secrets[:listedSecrets], fmt.Sprintf("and %d more", len(secrets)-listedSecrets))
	}
	if len(secrets) > 0 {
		t.Warn("These may hold secrets and would enter the build context: %s. List them in %s.",
			strings.Join(secrets, ", "), u.shown(source.IgnoreFile()))
	}
}

func (r recipe) source() docker.Source {
	return docker.Source{
		Dockerfile: r.dockerfile.value, Context: r.context.value, Target: r.target.value, Args: r.args, Secrets: r.secrets, Platform: r.platform, Builder: r.builder,
		// These two fill up while the build runs, and one of them holds saved plans.
		Exclude: []string{"**/" + runner.Folder, "**/.terraform"},
	}
}
