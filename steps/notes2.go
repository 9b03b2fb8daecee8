package steps

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

const approvalsID = "approvals"

// approvalsNote is what the checkpoint keeps of how far an unfinished deploy may go.
type approvalsNote struct {
	// Live is set if the project was live when the deploy began, and so stays live.
	Live     bool               `json:"live,omitempty"`
	Changes  terraform.Approval `json:"changes,omitempty"`
	Commands []string           `json:"commands,omitempty"` // by their hashes
	// Created has the addresses of the workloads that it adds and, where something served before, of all else that it adds.
	// Once it has finished, only the workloads that still run a placeholder are left.
	Created []string `json:"created,omitempty"`
}

func (s *stack) noteApprovals() error {
	note := s.approvals
	if s.run.takesDown {
		note = approvalsNote{} // what follows a teardown is a first deploy
	}
	if reflect.DeepEqual(note, runner.Recall[approvalsNote](s.checkpoint, approvalsID)) {
		return nil
	}
	return runner.Remember(s.checkpoint, approvalsID, note)
}

// endApprovals leaves a placeholder to the checkout that has deployed it.
func (s *stack) endApprovals() error {
	created := s.approvals.Created
	s.approvals = approvalsNote{}
	for _, address := range created {
		if resource, ok := s.state.At(address); ok && runsPlaceholder(resource.Type, resource.Values) {
			s.approvals.Created = append(s.approvals.Created, address)
		}
	}
	return s.noteApprovals()
}

func (n *approvalsNote) claim(change terraform.Change) {
	if change.Action == terraform.Create && !slices.Contains(n.Created, change.Address) {
		n.Created = append(n.Created, change.Address)
	}
}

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
	for _, other := range s.run.stacks {
		other.account.StopCaching()
	}
	for _, other := range s.run.stacks {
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

func (s *stack) end() error {
	if err := runner.Remember(s.checkpoint, checkID, runNote{At: time.Now().UTC().Truncate(time.Second), Finished: true}); err != nil {
		return err
	}
	return errors.Join(s.checkpoint.SetUnfinished(false), s.endApprovals())
}

// infrastructureNote is what the checkpoint keeps of the infrastructure's step.
type infrastructureNote struct {
	Applied bool `json:"applied,omitempty"`
}
