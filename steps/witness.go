package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// lately is what a root's last Terraform commands have left, which saves asking for it again.
type lately struct {
	command string             // the sort of the last one that took the lock
	stored  terraform.Snapshot // the store's state just after it, if that was read
	applied *terraform.Plan    // the last, if it succeeded and only plans have followed
}

// witness journals each command, and notes the state that it leaves.
type witness struct {
	*journal.Journal
	of *stack
}

func (w witness) Starting(command string) error {
	now := lately{command: command}
	if command == terraform.Planning {
		now.applied = w.of.lately.applied
	}
	w.of.lately = now
	return w.Journal.Starting(command)
}

func (w witness) Ended(mayBeLocked bool) {
	w.Journal.Ended(mayBeLocked) // first, so that it does not seem to live on
	s := w.of
	s.account.Forget()
	if s.checkpoint.Unfinished() && s.lately.command != terraform.Planning {
		ctx, cancel := context.WithTimeout(context.Background(), lookBackTimeout)
		defer cancel()
		s.lately.stored, _ = s.noteState(ctx) // an outdated note errs on the side of asking
	}
}
