package live

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// An unfinished run lets --yes change a project that is serving. So the
// checkpoint's word for it is not enough: somebody may have finished the job since.

// LookForResume decides whether this run carries on an earlier one, and whether anything was serving before that.
func LookForResume(ctx context.Context, s *tfroot.Session) {
	note := runner.Peek[tfroot.RunNote](s.Scope(), schedule.CheckID)
	outdated := !note.At.IsZero() && time.Since(note.At) > tfroot.ResumableFor
	diedAtWork := diedAtWork(ctx, s)
	s.Observed.Resumes = diedAtWork || (s.Scope().Unfinished() && !note.Finished)
	overtaken := s.Observed.Resumes && !diedAtWork && slices.ContainsFunc(s.Run.Sessions, isOvertaken)
	if s.Observed.Resumes && (outdated || overtaken) {
		s.Observed.Resumes = awaitsFirstService(ctx, s.Run)
	}
	s.Observed.Resumes = s.Observed.Resumes && !slices.ContainsFunc(s.Run.Sessions, func(other *tfroot.Session) bool { return runsOthersImage(ctx, other) || servesUnclaimed(ctx, other) })
	if s.Approvals = runner.Peek[tfroot.ApprovalsNote](s.Scope(), tfroot.ApprovalsID); !s.Observed.Resumes && s.Scope().Unfinished() {
		s.Approvals = tfroot.ApprovalsNote{}
	}
	if s.Observed.Guarded = note.Guarded; !s.Observed.Resumes || note.At.IsZero() {
		NoteWhatServes(ctx, s, s.Observed.State.State)
	}
}

func MayHaveWorkloads(run *tfroot.Run) bool {
	return slices.ContainsFunc(run.Services(), (*discover.EcspressoService).IsNamed) || slices.ContainsFunc(run.Sessions, func(s *tfroot.Session) bool {
		recorded, _ := s.WorkloadsIn(s.Observed.State.State)
		return len(s.Module.Workloads)+len(recorded) > 0
	})
}

// isOvertaken reports whether something else has written the bucket's state since an unfinished run here did.
func isOvertaken(s *tfroot.Session) bool {
	note, now := runner.Peek[tfroot.RunNote](s.Scope(), schedule.CheckID), s.Observed.State
	return s.Store != nil && !note.At.IsZero() && !note.Finished && len(now.Resources) > 0 && (note.Lineage != now.Lineage || note.Serial != now.Serial)
}

// awaitsFirstService holds while the project has workloads and none serves, so that nobody can have finished the job.
func awaitsFirstService(ctx context.Context, run *tfroot.Run) bool {
	return slices.ContainsFunc(run.Sessions, func(s *tfroot.Session) bool { return len(s.Module.Workloads)+len(s.ExternalWorkloads()) > 0 }) && !slices.ContainsFunc(run.Sessions, func(s *tfroot.Session) bool {
		return s.Observed.StateErr != nil || len(OwnServingIn(ctx, s, s.Observed.State.State)) > 0
	})
}

// diedAtWork holds when this checkout's run was the last to touch the state, and could not note that.
func diedAtWork(ctx context.Context, s *tfroot.Session) bool {
	left, _ := journal.Read(s.Scope().Dir()) // the check of the state reports its error
	if slices.ContainsFunc(left.Creations, func(c journal.Creation) bool { return c.Importing }) {
		return true
	}
	if s.Store == nil || len(left.Commands) == 0 {
		return false
	}
	lock, held, _ := s.Store.Lock(ctx, s.Workspace.Text)
	// A plan that died has changed nothing, and must not turn a newcomer's look into a first deploy.
	return held && IsDeadRuns(ctx, s, lock, left) && (lock.TakenBy(terraform.Applying) || s.Scope().Unfinished()) && lock.Operation != "init"
}

// NotePulledState follows each step of a root whose state only Terraform can read.
func NotePulledState(ctx context.Context, t *runner.Task, s *tfroot.Session) {
	if !errors.Is(s.Observed.StateErr, tfroot.ErrOtherBackend) || !s.Initialised || !s.Unfinished() || runner.Recall[tfroot.RunNote](s.Checkpoint, schedule.CheckID).Lineage != "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tfroot.LookBackTimeout)
	defer cancel()
	if stored, err := s.TF.Pull(ctx, t.Log); err == nil {
		_ = s.NoteRun(stored.Lineage, stored.Serial) // the step's own error is the one to show
	}
}

// RefuseIfOvertaken is isOvertaken for such a root, after its init. The check has planned for a first deploy, so the run cannot go on.
func RefuseIfOvertaken(ctx context.Context, t *runner.Task, s *tfroot.Session) error {
	note := runner.Recall[tfroot.RunNote](s.Checkpoint, schedule.CheckID)
	if !errors.Is(s.Observed.StateErr, tfroot.ErrOtherBackend) || !s.Unfinished() || note.Lineage == "" {
		return nil
	}
	now, err := s.TF.Pull(ctx, t.Log)
	if err != nil || (note.Lineage == now.Lineage && note.Serial == now.Serial) || len(OwnServingIn(ctx, s, now.State)) == 0 {
		return err
	}
	s.Approvals = tfroot.ApprovalsNote{}
	return cmp.Or(s.End(), error(&runner.Failure{
		ID: "overtaken", NeedsInput: true, Summary: "Somebody has applied " + s.ShortName() + " since a run here stopped half-way, and it now serves. Nothing was changed.",
		Fix: "Run the same command again. It will treat the project as live, and show how this checkout differs.",
	}))
}

// IsDeadRuns holds only on proof: a command of this very checkout, which was never
// seen to unlock, wrote such a lock at that moment, and no Terraform is at work here now.
func IsDeadRuns(ctx context.Context, s *tfroot.Session, lock terraform.Lock, left journal.Contents) bool {
	if !slices.ContainsFunc(left.Commands, func(c journal.Command) bool {
		return c.Who == lock.Who && c.Dir == s.Dir && lock.TakenBy(c.Sort) && c.Spans(lock.Created)
	}) {
		return false
	}
	pid, err := s.Binary.RunningIn(ctx, s.Dir)
	if pid == 0 && err == nil && s.IsUnit() && s.TF != nil && s.TF.WorkDir() != "" {
		pid, err = s.Binary.RunningIn(ctx, s.TF.WorkDir()) // which download_dir may put anywhere
	}
	return pid == 0 && err == nil
}
