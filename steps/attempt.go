package steps

import (
	"context"
	"errors"
	"time"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/checks"
	"github.com/tfhatch/tfhatch/steps/internal/live"
	"github.com/tfhatch/tfhatch/steps/internal/repair"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// mostRepairs ends a step whose repairs do not hold.
const mostRepairs = 20

// attempt runs a step of this root once. It mends first what the step's last attempt
// has left, and afterwards deals with what any Terraform command can meet.
func attempt(ctx context.Context, t *runner.Task, s *tfroot.Session, run sessionFunc) (outcome runner.Outcome, err error) {
	if t.IsRetry() && s.Initialised {
		err = repair.RepairState(ctx, t, s)
	}
	if err == nil {
		outcome, err = run(ctx, t, s)
	}
	live.NotePulledState(ctx, t, s)
	if s.SkippedInit && s.Last.Command != terraform.Applying && terraform.NeedsInit(err) && ctx.Err() == nil {
		err = initAfterAll(ctx, t, s)
	}
	if lock, held := repair.LockBehind(ctx, s, err); held && ctx.Err() == nil {
		return runner.Fail(repair.MeetLock(ctx, t, s, lock, err))
	}
	s.LockWait = time.Time{}
	if err != nil && ctx.Err() == nil && canMend(ctx, t, s, err) {
		if s.Repairs++; s.Repairs <= mostRepairs {
			return runner.Fail(runner.ErrRepaired)
		}
		err = &runner.Failure{Summary: "The repairs do not hold, so tfhatch has stopped repeating them.", Fix: "The step's log shows what was tried."}
	}
	s.Repairs = 0
	if err == nil {
		s.PushedUnsaved = false
	}
	return outcome, err
}

// canMend reports whether another attempt at once is sure to find the cause of a failure gone, or to remove it.
func canMend(ctx context.Context, t *runner.Task, s *tfroot.Session, err error) bool {
	_, fromTerraform := errors.AsType[*terraform.Error](err)
	if errors.Is(err, runner.ErrRepaired) {
		return true
	}
	switch login := s.Cloud().Relogin(s.ForCloud(), s.Diagnose(ctx, err.Error(), false).ID); {
	case login != nil && login.Expired != "":
		signedIn, _ := checks.LogInAgain(ctx, t, login)
		s.Account.Renew()
		return signedIn
	case fromTerraform && s.HasUnsavedState() && !s.PushedUnsaved:
		// Another apply follows the push, so this is only for a cause that is known to be the state's alone.
		return s.Explain(ctx, "The apply", err).ID == "tf-errored-state"
	}
	return false
}

// mending gives each attempt of a step the repairs.
func mending(do sessionFunc) sessionFunc {
	var repairs int
	return func(ctx context.Context, t *runner.Task, s *tfroot.Session) (runner.Outcome, error) {
		s.Repairs = repairs // a snapshot would forget them
		defer func() { repairs = s.Repairs }()
		return attempt(ctx, t, s, do)
	}
}
