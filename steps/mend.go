package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// repairState makes the state whole. A plan without the unsaved state would fork it, so that goes first.
func repairState(ctx context.Context, t *runner.Task, s *stack) error {
	// Where the lock can be seen, it need not wait for a command to run into it.
	if left := s.journal.Contents(); s.store != nil && len(left.Commands) > 0 {
		if lock, held, _ := s.store.Lock(ctx, s.workspace.Text); held && isDeadRuns(ctx, s, lock, left) {
			if err := releaseLock(ctx, t, s, lock); err != nil {
				return err
			}
		}
	}
	if err := pushUnsavedState(ctx, t, s); err != nil {
		return err
	}
	return adoptOrphans(ctx, t, s)
}

// hasLeftovers reports whether a failed apply has left the state unfit to go on from.
func hasLeftovers(s *stack, applyErr error) bool {
	_, locked := terraform.HeldLock(applyErr)
	return locked || s.hasUnsavedState() || len(s.journal.Contents().Creations) > 0
}
