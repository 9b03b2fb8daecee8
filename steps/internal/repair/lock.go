package repair

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/live"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// lockPoll is for a backend whose lock only Terraform can see, at the price of a command.
const lockPoll = 5 * time.Second

// lockedWorkspace is not always the run's: init takes the default workspace's lock first.
func lockedWorkspace(s *tfroot.Session, lock terraform.Lock) string {
	return cmp.Or(s.Backend.WorkspaceOfLock(lock.Path), s.Workspace.Text)
}

// LockBehind returns the lock that a command failed on. Terraform does not describe one that it cannot read.
func LockBehind(ctx context.Context, s *tfroot.Session, err error) (terraform.Lock, bool) {
	lock, held := terraform.HeldLock(err)
	if !held && err != nil && s.Store != nil && strings.Contains(err.Error(), "Error acquiring the state lock") && strings.Contains(err.Error(), "412") {
		lock, held, _ = s.Store.Lock(ctx, s.Workspace.Text)
	}
	return lock, held
}

// MeetLock releases a lock of this checkout's dead run, and waits for any other.
// It returns runner.ErrRepaired when the step should be attempted again.
func MeetLock(ctx context.Context, t *runner.Task, s *tfroot.Session, lock terraform.Lock, cause error) error {
	// PostgreSQL's lock ends with its session, and its error describes the run that was refused.
	isAnonymous := s.Backend.Type == "pg"
	if isAnonymous {
		lock = terraform.Lock{}
	}
	if !isAnonymous && lock.ID != s.Released && live.IsDeadRuns(ctx, s, lock, s.Journal.Contents()) {
		return cmp.Or(offerRelease(ctx, t, s, lock, cause.Error()), runner.ErrRepaired)
	}
	if s.LockWait.IsZero() && s.Run.Opts.LockTimeout > 0 {
		s.LockWait = time.Now()
		t.Warn("The state is locked by %s. Waiting for up to %s.", describeLock(lock), s.Run.Opts.LockTimeout)
	}
	for deadline := s.LockWait.Add(s.Run.Opts.LockTimeout); time.Now().Before(deadline); {
		wait := lockPoll
		if s.Store != nil {
			wait = cloud.PollInterval
		}
		if err := cloud.Sleep(ctx, min(wait, time.Until(deadline))); err != nil {
			return err
		}
		if s.Store == nil {
			return runner.ErrRepaired
		}
		if _, held, err := s.Store.Lock(ctx, lockedWorkspace(s, lock)); !held || err != nil {
			return runner.ErrRepaired
		}
	}
	s.LockWait = time.Time{}
	failure := LockedOut(s, lock)
	if isAnonymous {
		failure.Fix = "Wait for that run to end, as with --lock-timeout 10m. The lock ends with its connection to PostgreSQL."
	}
	failure.Detail = cause.Error()
	return failure
}

// releaseLock is for a dead run's lock that no command has run into yet.
func releaseLock(ctx context.Context, t *runner.Task, s *tfroot.Session, lock terraform.Lock) error {
	return offerRelease(ctx, t, s, lock, "")
}

func offerRelease(ctx context.Context, t *runner.Task, s *tfroot.Session, lock terraform.Lock, detail string) error {
	failure := LockedOut(s, lock)
	failure.Cause, failure.Detail = "A run in this checkout ended before it could unlock, and a lock never expires.", detail
	failure.Fix = "To do it by hand, run this in " + s.Shown(s.Dir) + ":\n" + unlockCommand(s, lock)
	_, err := s.OfferRepair(ctx, t, failure, runner.Proposal{Title: s.Titled("Release the lock that an earlier run left?"), Changes: []runner.Change{{
		Action: "unlock", Subject: cmp.Or(lock.Path, "the state"), Note: "held by " + describeLock(lock) + ": a run in this checkout that has ended",
	}}})
	switch {
	case err != nil:
		return err
	case s.Store != nil:
		err = s.Store.Unlock(ctx, lockedWorkspace(s, lock), lock.ID)
	default:
		err = s.TF.ForceUnlock(ctx, t.Log, lock.ID)
	}
	if err != nil {
		return err
	}
	s.Run.Repaired.Store(true)
	s.Released = lock.ID
	t.Log("Released the lock " + lock.ID)
	return nil
}

func unlockCommand(s *tfroot.Session, lock terraform.Lock) string {
	if words := s.Backend.RemoveLockCommand(lockedWorkspace(s, lock)); lock.Operation == "init" && words != nil {
		return prose.Command(words...)
	}
	return s.TerraformCommand() + " force-unlock " + shellescape.Quote(lock.ID)
}

func LockedOut(s *tfroot.Session, lock terraform.Lock) *runner.Failure {
	return &runner.Failure{
		ID: "tf-lock-held", Summary: "The state is locked by " + describeLock(lock) + ".",
		Fix: "Wait for that run to end, as with --lock-timeout 10m. Only if you are sure that it has died, run this in " + s.Shown(s.Dir) + ":\n" + unlockCommand(s, lock),
	}
}

func describeLock(lock terraform.Lock) string {
	text := cmp.Or(lock.Who, "someone unnamed")
	if operation := strings.ToLower(strings.TrimPrefix(lock.Operation, "OperationType")); operation != "" && operation != "invalid" {
		text += " (" + operation + ")"
	}
	if lock.Created.IsZero() {
		return text
	}
	return fmt.Sprintf("%s, taken %s ago", text, prose.Age(time.Since(lock.Created)))
}
