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

type stackFunc func(*stack, context.Context, *runner.Task) (runner.Outcome, error)

// rootStep makes a step of this root. The chosen root's steps are there before
// the user has had a chance to choose again, so they look it up when they run.
func (s *stack) rootStep(id, title string, run stackFunc, needs ...string) runner.Step {
	current := func() *stack {
		if s.isMain {
			return s.run.main
		}
		return s
	}
	step := explainedStep(current, s.id(id), s.titled(title), func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		return current().attempt(ctx, t, run)
	}, needs)
	if step.Run = s.run.inTurn(step.Run); id == applyID {
		step.When = func(hasEnded ended) bool { return s.run.graph().mayApply(current().order, hasEnded) }
		step.Awaits = "what it uses"
	}
	return step
}

// rereading makes a step read the files again when it is retried.
func rereading(run stackFunc) stackFunc {
	return func(s *stack, ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		if t.IsRetry() {
			if err := s.readAgain(t); err != nil {
				return runner.Fail(err)
			}
		}
		return run(s, ctx, t)
	}
}
