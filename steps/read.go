package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/ask"
	"github.com/tfhatch/tfhatch/steps/internal/checks"
	"github.com/tfhatch/tfhatch/steps/internal/describe"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// read finds the roots, reads them, and asks for what it cannot find.
func read(ctx context.Context, t *runner.Task, run *tfroot.Run) (runner.Outcome, error) {
	if err := readProject(ctx, t, run, deployNeeds); err != nil {
		return runner.Fail(err)
	}
	t.Add(firstSteps(run)...)
	return runner.Did(describe.ReadSummary(run.Project))
}

// needs is what a command asks of the reading and the checks, which all commands share.
type needs struct {
	wants    ask.Wants
	checks   checks.Set
	warnings func(*tfroot.Session) []runner.Failure
}

// readProject reads the project, asks for what is open, and tells what it has found.
func readProject(ctx context.Context, t *runner.Task, run *tfroot.Run, need needs) error {
	p, err := ask.Resolve(ctx, t, run.Input, need.wants)
	if run.Restart(p); err != nil {
		return err
	}
	t.Found(append(ask.EnvironmentFact(run.Project), describe.RootFacts(run.Project)...)...)
	for _, s := range run.Sessions {
		for _, warning := range need.warnings(s) {
			preflight.WarnOf(t, warning)
		}
	}
	return nil
}
