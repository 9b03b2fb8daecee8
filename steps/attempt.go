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
func attempt(ctx context.Context, t *runner.Task, s *stack, run stackFunc) (outcome runner.Outcome, err error) {
	if t.IsRetry() && s.initialised {
		err = repairState(ctx, t, s)
	}
	if err == nil {
		outcome, err = run(ctx, t, s)
	}
	notePulledState(ctx, t, s)
	if s.skippedInit && s.lately.command != terraform.Applying && terraform.NeedsInit(err) && ctx.Err() == nil {
		err = initAfterAll(ctx, t, s)
	}
	if lock, held := lockBehind(ctx, s, err); held && ctx.Err() == nil {
		return runner.Fail(meetLock(ctx, t, s, lock, err))
	}
	s.lockWait = time.Time{}
	if err != nil && ctx.Err() == nil && canMend(ctx, t, s, err) {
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
func canMend(ctx context.Context, t *runner.Task, s *stack, err error) bool {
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

type stackFunc func(context.Context, *runner.Task, *stack) (runner.Outcome, error)

// rootStep makes a step of this root. The chosen root's steps are there before
// the user has had a chance to choose again, so they look it up when they run.
func rootStep(s *stack, id, title string, run stackFunc, needs ...string) runner.Step {
	current := func() *stack {
		if s.isMain {
			return s.run.main
		}
		return s
	}
	step := explainedStep(current, s.id(id), s.titled(title), func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		return attempt(ctx, t, current(), run)
	}, needs)
	if step.Run = s.run.inTurn(step.Run); id == applyID {
		step.When = func(hasEnded ended) bool { return s.run.graph().mayApply(current().order, hasEnded) }
		step.Awaits = "what it uses"
	}
	return step
}

// rereading makes a step read the files again when it is retried.
func rereading(run stackFunc) stackFunc {
	return func(ctx context.Context, t *runner.Task, s *stack) (runner.Outcome, error) {
		if t.IsRetry() {
			if err := s.readAgain(t); err != nil {
				return runner.Fail(err)
			}
		}
		return run(ctx, t, s)
	}
}
