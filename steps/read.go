package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
)

// read finds the roots, reads them, and asks for what it cannot find.
func (u *up) read(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	if err := u.settle(ctx, t); err != nil {
		return runner.Fail(err)
	}
	t.Add(u.firstSteps()...)
	return runner.Did(u.readSummary())
}

// settle reads the project, asks for what is open, and tells what it has found.
func (u *up) settle(ctx context.Context, t *runner.Task) error {
	err := u.resolve(ctx, t)
	if u.openSessions(); err != nil {
		return err
	}
	t.Found(append(u.environmentFact(), u.rootFacts()...)...)
	for _, s := range u.stacks {
		for _, caution := range s.cautions() {
			preflight.WarnOf(t, caution)
		}
	}
	return nil
}
