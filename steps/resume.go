package steps

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// An unfinished run lets --yes change a project that is serving. So the
// checkpoint's word for it is not enough: somebody may have finished the job since.

// lookForResume decides whether this run carries on an earlier one, and whether anything was serving before that.
func lookForResume(ctx context.Context, s *stack) {
	note := runner.Peek[runNote](s.scope(), checkID)
	outdated := !note.At.IsZero() && time.Since(note.At) > resumableFor
	diedAtWork := diedAtWork(ctx, s)
	s.seen.resumes = diedAtWork || (s.scope().Unfinished() && !note.Finished)
	overtaken := s.seen.resumes && !diedAtWork && slices.ContainsFunc(s.run.stacks, isOvertaken)
	if s.seen.resumes && (outdated || overtaken) {
		s.seen.resumes = awaitsFirstService(ctx, s.run)
	}
	s.seen.resumes = s.seen.resumes && !slices.ContainsFunc(s.run.stacks, func(other *stack) bool { return runsOthersImage(ctx, other) || servesUnclaimed(ctx, other) })
	if s.approvals = runner.Peek[approvalsNote](s.scope(), approvalsID); !s.seen.resumes && s.scope().Unfinished() {
		s.approvals = approvalsNote{}
	}
	if s.seen.guarded = note.Guarded; !s.seen.resumes || note.At.IsZero() {
		noteWhatServes(ctx, s, s.seen.state.State)
	}
}

func mayHaveWorkloads(u *up) bool {
	return slices.ContainsFunc(u.deployers(), (*deployer).isNamed) || slices.ContainsFunc(u.stacks, func(s *stack) bool {
		recorded, _ := s.workloadsIn(s.seen.state.State)
		return len(s.module.Workloads)+len(recorded) > 0
	})
}

// isOvertaken reports whether something else has written the bucket's state since an unfinished run here did.
func isOvertaken(s *stack) bool {
	note, now := runner.Peek[runNote](s.scope(), checkID), s.seen.state
	return s.store != nil && !note.At.IsZero() && !note.Finished && len(now.Resources) > 0 && (note.Lineage != now.Lineage || note.Serial != now.Serial)
}

// awaitsFirstService holds while the project has workloads and none serves, so that nobody can have finished the job.
func awaitsFirstService(ctx context.Context, u *up) bool {
	return slices.ContainsFunc(u.stacks, func(s *stack) bool { return len(s.module.Workloads)+len(s.outsideWorkloads()) > 0 }) && !slices.ContainsFunc(u.stacks, func(s *stack) bool {
		return s.seen.stateErr != nil || len(ownServingIn(ctx, s, s.seen.state.State)) > 0
	})
}

// diedAtWork holds when this checkout's run was the last to touch the state, and could not note that.
func diedAtWork(ctx context.Context, s *stack) bool {
	left, _ := journal.Read(s.scope().Dir()) // the check of the state reports its error
	if slices.ContainsFunc(left.Creations, func(c journal.Creation) bool { return c.Importing }) {
		return true
	}
	if s.store == nil || len(left.Commands) == 0 {
		return false
	}
	lock, held, _ := s.store.Lock(ctx, s.workspace.Text)
	// A plan that died has changed nothing, and must not turn a newcomer's look into a first deploy.
	return held && isDeadRuns(ctx, s, lock, left) && (lock.TakenBy(terraform.Applying) || s.scope().Unfinished()) && lock.Operation != "init"
}

// notePulledState follows each step of a root whose state only Terraform can read.
func notePulledState(ctx context.Context, t *runner.Task, s *stack) {
	if !errors.Is(s.seen.stateErr, errOtherBackend) || !s.initialised || !s.unfinished() || runner.Recall[runNote](s.checkpoint, checkID).Lineage != "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookBackTimeout)
	defer cancel()
	if stored, err := s.tf.Pull(ctx, t.Log); err == nil {
		_ = s.noteRun(stored.Lineage, stored.Serial) // the step's own error is the one to show
	}
}

// refuseIfOvertaken is isOvertaken for such a root, after its init. The check has planned for a first deploy, so the run cannot go on.
func refuseIfOvertaken(ctx context.Context, t *runner.Task, s *stack) error {
	note := runner.Recall[runNote](s.checkpoint, checkID)
	if !errors.Is(s.seen.stateErr, errOtherBackend) || !s.unfinished() || note.Lineage == "" {
		return nil
	}
	now, err := s.tf.Pull(ctx, t.Log)
	if err != nil || (note.Lineage == now.Lineage && note.Serial == now.Serial) || len(ownServingIn(ctx, s, now.State)) == 0 {
		return err
	}
	s.approvals = approvalsNote{}
	return cmp.Or(s.end(), error(&runner.Failure{
		ID: "overtaken", NeedsInput: true, Summary: "Somebody has applied " + s.shortName() + " since a run here stopped half-way, and it now serves. Nothing was changed.",
		Fix: "Run the same command again. It will treat the project as live, and show how this checkout differs.",
	}))
}

// isDeadRuns holds only on proof: a command of this very checkout, which was never
// seen to unlock, wrote such a lock at that moment, and no Terraform is at work here now.
func isDeadRuns(ctx context.Context, s *stack, lock terraform.Lock, left journal.Contents) bool {
	if !slices.ContainsFunc(left.Commands, func(c journal.Command) bool {
		return c.Who == lock.Who && c.Dir == s.dir && lock.TakenBy(c.Sort) && c.Spans(lock.Created)
	}) {
		return false
	}
	pid, err := s.binary.RunningIn(ctx, s.dir)
	if pid == 0 && err == nil && s.isUnit() && s.tf != nil && s.tf.WorkDir() != "" {
		pid, err = s.binary.RunningIn(ctx, s.tf.WorkDir()) // which download_dir may put anywhere
	}
	return pid == 0 && err == nil
}
