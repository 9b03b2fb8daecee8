package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// repairState makes the state whole. A plan without the unsaved state would fork it, so that goes first.
func (s *stack) repairState(ctx context.Context, t *runner.Task) error {
	// Where the lock can be seen, it need not wait for a command to run into it.
	if left := s.journal.Contents(); s.store != nil && len(left.Commands) > 0 {
		if lock, held, _ := s.store.Lock(ctx, s.workspace.Text); held && s.isDeadRuns(ctx, lock, left) {
			if err := s.releaseLock(ctx, t, lock); err != nil {
				return err
			}
		}
	}
	if err := s.pushUnsavedState(ctx, t); err != nil {
		return err
	}
	return s.adoptOrphans(ctx, t)
}

// hasLeftovers reports whether a failed apply has left the state unfit to go on from.
func (s *stack) hasLeftovers(applyErr error) bool {
	_, locked := terraform.HeldLock(applyErr)
	return locked || s.hasUnsavedState() || len(s.journal.Contents().Creations) > 0
}
