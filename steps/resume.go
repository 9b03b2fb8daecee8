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

// resumableFor is how long a run counts as unfinished. A pipeline can deploy without touching the state.
const resumableFor = 7 * 24 * time.Hour

// runNote is what the checkpoint keeps of the last run. Once that has finished, it is only the first two fields.
type runNote struct {
	At       time.Time `json:"at"`
	Finished bool      `json:"finished,omitempty"`
	// Lineage and Serial are those of the backend's state as that run left it, where it could be read.
	Lineage string `json:"lineage,omitempty"`
	Serial  uint64 `json:"serial,omitempty"`
	// Guarded is set if a workload was serving before it began.
	Guarded bool `json:"guarded,omitempty"`
}

// lookForResume decides whether this run carries on an earlier one, and whether anything was serving before that.
func (s *stack) lookForResume(ctx context.Context) {
	note := runner.Peek[runNote](s.scope(), checkID)
	outdated := !note.At.IsZero() && time.Since(note.At) > resumableFor
	diedAtWork := s.diedAtWork(ctx)
	s.seen.resumes = diedAtWork || (s.scope().Unfinished() && !note.Finished)
	overtaken := s.seen.resumes && !diedAtWork && slices.ContainsFunc(s.stacks, (*stack).isOvertaken)
	if s.seen.resumes && (outdated || overtaken) {
		s.seen.resumes = s.awaitsFirstService(ctx)
	}
	s.seen.resumes = s.seen.resumes && !slices.ContainsFunc(s.stacks, func(other *stack) bool { return other.runsOthersImage(ctx) || other.servesUnclaimed(ctx) })
	if s.approvals = runner.Peek[approvalsNote](s.scope(), approvalsID); !s.seen.resumes && s.scope().Unfinished() {
		s.approvals = approvalsNote{}
	}
	if s.seen.guarded = note.Guarded; !s.seen.resumes || note.At.IsZero() {
		s.noteWhatServes(ctx, s.seen.state.State)
	}
}

func (u *up) mayHaveWorkloads() bool {
	return slices.ContainsFunc(u.deployers(), (*deployer).isNamed) || slices.ContainsFunc(u.stacks, func(s *stack) bool {
		recorded, _ := s.workloadsIn(s.seen.state.State)
		return len(s.module.Workloads)+len(recorded) > 0
	})
}

// isOvertaken reports whether something else has written the bucket's state since an unfinished run here did.
func (s *stack) isOvertaken() bool {
	note, now := runner.Peek[runNote](s.scope(), checkID), s.seen.state
	return s.store != nil && !note.At.IsZero() && !note.Finished && len(now.Resources) > 0 && (note.Lineage != now.Lineage || note.Serial != now.Serial)
}

// awaitsFirstService holds while the project has workloads and none serves, so that nobody can have finished the job.
func (u *up) awaitsFirstService(ctx context.Context) bool {
	return slices.ContainsFunc(u.stacks, func(s *stack) bool { return len(s.module.Workloads)+len(s.outsideWorkloads()) > 0 }) && !slices.ContainsFunc(u.stacks, func(s *stack) bool {
		return s.seen.stateErr != nil || len(s.ownServingIn(ctx, s.seen.state.State)) > 0
	})
}

// diedAtWork holds when this checkout's run was the last to touch the state, and could not note that.
func (s *stack) diedAtWork(ctx context.Context) bool {
	left, _ := journal.Read(s.scope().Dir()) // the check of the state reports its error
	if slices.ContainsFunc(left.Creations, func(c journal.Creation) bool { return c.Importing }) {
		return true
	}
	if s.store == nil || len(left.Commands) == 0 {
		return false
	}
	lock, held, _ := s.store.Lock(ctx, s.workspace.Text)
	// A plan that died has changed nothing, and must not turn a newcomer's look into a first deploy.
	return held && s.isDeadRuns(ctx, lock, left) && (lock.TakenBy(terraform.Applying) || s.scope().Unfinished()) && lock.Operation != "init"
}

// unfinished also serves before the checkpoint is open.
func (s *stack) unfinished() bool {
	if s.checkpoint == nil {
		return s.seen.resumes
	}
	return s.checkpoint.Unfinished()
}

// takeUp makes a checkpoint that has just been opened say what lookForResume found.
func (s *stack) takeUp(ctx context.Context) error {
	if s.seen.resumes {
		_, err := s.noteState(ctx)
		return errors.Join(err, s.checkpoint.SetUnfinished(true))
	} else if s.checkpoint.Unfinished() {
		return s.end()
	}
	return nil
}

// begin comes before each change. An environment's units begin as one, so that it shows when somebody else has written any of their states.
func (s *stack) begin(ctx context.Context) error {
	for _, other := range s.stacks {
		other.account.StopCaching()
	}
	for _, other := range s.stacks {
		if other != s && (!s.isUnit() || other.isOutside) {
			continue
		}
		if err := other.noteApprovals(); err != nil {
			return err
		} else if other.checkpoint.Unfinished() {
			continue
		}
		if _, err := other.noteState(ctx); err != nil {
			return err
		}
		if err := other.checkpoint.SetUnfinished(true); err != nil {
			return err
		}
	}
	return nil
}

// noteState returns the store's state, which is empty if it could not be read.
func (s *stack) noteState(ctx context.Context) (stored terraform.Snapshot, err error) {
	note := runner.Recall[runNote](s.checkpoint, checkID)
	if s.store != nil {
		if stored, err = s.store.State(ctx, s.workspace.Text); err == nil {
			note.Lineage, note.Serial = stored.Lineage, stored.Serial
		}
	} else if s.lately.command == terraform.Applying || s.lately.command == terraform.Editing {
		note.Lineage, note.Serial = "", 0 // until notePulledState
	}
	return stored, s.noteRun(note.Lineage, note.Serial)
}

func (s *stack) noteRun(lineage string, serial uint64) error {
	return runner.Remember(s.checkpoint, checkID, runNote{At: time.Now().UTC().Truncate(time.Second), Guarded: s.seen.guarded, Lineage: lineage, Serial: serial})
}

// notePulledState follows each step of a root whose state only Terraform can read.
func (s *stack) notePulledState(ctx context.Context, t *runner.Task) {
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
func (s *stack) refuseIfOvertaken(ctx context.Context, t *runner.Task) error {
	note := runner.Recall[runNote](s.checkpoint, checkID)
	if !errors.Is(s.seen.stateErr, errOtherBackend) || !s.unfinished() || note.Lineage == "" {
		return nil
	}
	now, err := s.tf.Pull(ctx, t.Log)
	if err != nil || (note.Lineage == now.Lineage && note.Serial == now.Serial) || len(s.ownServingIn(ctx, now.State)) == 0 {
		return err
	}
	s.approvals = approvalsNote{}
	return cmp.Or(s.end(), error(&runner.Failure{
		ID: "overtaken", NeedsInput: true, Summary: "Somebody has applied " + s.shortName() + " since a run here stopped half-way, and it now serves. Nothing was changed.",
		Fix: "Run the same command again. It will treat the project as live, and show how this checkout differs.",
	}))
}

func (s *stack) end() error {
	if err := runner.Remember(s.checkpoint, checkID, runNote{At: time.Now().UTC().Truncate(time.Second), Finished: true}); err != nil {
		return err
	}
	return errors.Join(s.checkpoint.SetUnfinished(false), s.endApprovals())
}
