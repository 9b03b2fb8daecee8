package tfroot

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// lastCommand is what a root's last Terraform commands have left, which saves asking for it again.
type lastCommand struct {
	Command string             // the sort of the last one that took the lock
	Stored  terraform.Snapshot // the store's state just after it, if that was read
	Applied *terraform.Plan    // the last, if it succeeded and only plans have followed
}

// commandObserver journals each command, and notes the state that it leaves.
type commandObserver struct {
	*journal.Journal
	of *Session
}

func (w commandObserver) Starting(command string) error {
	now := lastCommand{Command: command}
	if command == terraform.Planning {
		now.Applied = w.of.Last.Applied
	}
	w.of.Last = now
	return w.Journal.Starting(command)
}

func (w commandObserver) Ended(mayBeLocked bool) {
	w.Journal.Ended(mayBeLocked) // first, so that it does not seem to live on
	s := w.of
	s.Account.Forget()
	if s.Checkpoint.Unfinished() && s.Last.Command != terraform.Planning {
		ctx, cancel := context.WithTimeout(context.Background(), LookBackTimeout)
		defer cancel()
		s.Last.Stored, _ = s.noteState(ctx) // an outdated note errs on the side of asking
	}
}
