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
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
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

type sessionFunc func(context.Context, *runner.Task, *tfroot.Session) (runner.Outcome, error)

// rootStep makes a step of this root. The chosen root's steps are there before
// the user has had a chance to choose again, so they look it up when they run.
func rootStep(s *tfroot.Session, id, title string, run sessionFunc, needs ...string) runner.Step {
	current := func() *tfroot.Session {
		if s.IsMain {
			return s.Run.Main
		}
		return s
	}
	step := explainedStep(current, s.ID(id), s.Titled(title), func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		return attempt(ctx, t, current(), run)
	}, needs)
	if step.Run = s.Run.InTurn(step.Run); id == schedule.ApplyID {
		step.When = func(hasEnded schedule.Ended) bool { return s.Run.Graph().MayApply(current().Order, hasEnded) }
		step.Awaits = "what it uses"
	}
	return step
}

// rereading makes a step read the files again when it is retried.
func rereading(run sessionFunc) sessionFunc {
	return func(ctx context.Context, t *runner.Task, s *tfroot.Session) (runner.Outcome, error) {
		if t.IsRetry() {
			if err := s.ReadAgain(t); err != nil {
				return runner.Fail(err)
			}
		}
		return run(ctx, t, s)
	}
}
