package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
)

// read finds the roots, reads them, and asks for what it cannot find.
func read(ctx context.Context, t *runner.Task, u *up) (runner.Outcome, error) {
	if err := settle(ctx, t, u); err != nil {
		return runner.Fail(err)
	}
	t.Add(firstSteps(u)...)
	return runner.Did(readSummary(u.proj))
}

// settle reads the project, asks for what is open, and tells what it has found.
func settle(ctx context.Context, t *runner.Task, u *up) error {
	err := resolve(ctx, t, u.proj)
	if u.openSessions(); err != nil {
		return err
	}
	t.Found(append(environmentFact(u.proj), rootFacts(u.proj)...)...)
	for _, s := range u.stacks {
		for _, caution := range cautions(s) {
			preflight.WarnOf(t, caution)
		}
	}
	return nil
}
