package steps

import (
	"context"
	"errors"
	"time"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// mostRepairs ends a step whose repairs do not hold.
const mostRepairs = 20

// mending is how far a root's running step has come with what stands in its way.
type mending struct {
	lockWait      time.Time // since when a lock has kept it out
	released      string    // the ID of the last lock that it released
	pushedUnsaved bool
	imported      []string // an import is followed by an update, of labels for instance
	adopted       []string // those of them that a run of this checkout created
	repairs       int
}

// attempt runs a step of this root once. It mends first what the step's last attempt
// has left, and afterwards deals with what any Terraform command can meet.
func (s *stack) attempt(ctx context.Context, t *runner.Task, run stackFunc) (outcome runner.Outcome, err error) {
	if t.IsRetry() && s.initialised {
		err = s.repairState(ctx, t)
	}
	if err == nil {
		outcome, err = run(s, ctx, t)
	}
	s.notePulledState(ctx, t)
	if s.skippedInit && s.lately.command != terraform.Applying && terraform.NeedsInit(err) && ctx.Err() == nil {
		err = s.initAfterAll(ctx, t)
	}
	if lock, held := s.lockBehind(ctx, err); held && ctx.Err() == nil {
		return runner.Fail(s.meetLock(ctx, t, lock, err))
	}
	s.lockWait = time.Time{}
	if err != nil && ctx.Err() == nil && s.canMend(ctx, t, err) {
		if s.repairs++; s.repairs <= mostRepairs {
			return runner.Fail(runner.ErrRepaired)
		}
		err = &runner.Failure{Summary: "The repairs do not hold, so tfhatch has stopped repeating them.", Fix: "The step's log shows what was tried."}
	}
	s.repairs = 0
	if err == nil {
		s.pushedUnsaved = false
	}
	return outcome, err
}

// canMend reports whether another attempt at once is sure to find the cause of a failure gone, or to remove it.
func (s *stack) canMend(ctx context.Context, t *runner.Task, err error) bool {
	_, fromTerraform := errors.AsType[*terraform.Error](err)
	if errors.Is(err, runner.ErrRepaired) {
		return true
	}
	switch login := s.cloud().Relogin(s.forCloud(), s.diagnose(ctx, err.Error(), false).ID); {
	case login != nil && login.Expired != "":
		signedIn, _ := logInAgain(ctx, t, login)
		s.account.Renew()
		return signedIn
	case fromTerraform && s.hasUnsavedState() && !s.pushedUnsaved:
		// Another apply follows the push, so this is only for a cause that is known to be the state's alone.
		return s.explain(ctx, "The apply", err).ID == "tf-errored-state"
	}
	return false
}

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
