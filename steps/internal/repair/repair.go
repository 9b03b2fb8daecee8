package repair

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/live"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// RepairState makes the state whole. A plan without the unsaved state would fork it, so that goes first.
func RepairState(ctx context.Context, t *runner.Task, s *tfroot.Session) error {
	// Where the lock can be seen, it need not wait for a command to run into it.
	if left := s.Journal.Contents(); s.Store != nil && len(left.Commands) > 0 {
		if lock, held, _ := s.Store.Lock(ctx, s.Workspace.Text); held && live.IsDeadRuns(ctx, s, lock, left) {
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

// HasLeftovers reports whether a failed apply has left the state unfit to go on from.
func HasLeftovers(s *tfroot.Session, applyErr error) bool {
	_, locked := terraform.HeldLock(applyErr)
	return locked || s.HasUnsavedState() || len(s.Journal.Contents().Creations) > 0
}
