package tfroot

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
)

const ApprovalsID = "approvals"

// ApprovalsNote is what the checkpoint keeps of how far an unfinished deploy may go.
type ApprovalsNote struct {
	// Live is set if the project was live when the deploy began, and so stays live.
	Live     bool               `json:"live,omitempty"`
	Changes  terraform.Approval `json:"changes,omitempty"`
	Commands []string           `json:"commands,omitempty"` // by their hashes
	// Created has the addresses of the workloads that it adds and, where something served before, of all else that it adds.
	// Once it has finished, only the workloads that still run a placeholder are left.
	Created []string `json:"created,omitempty"`
}

func (s *Session) NoteApprovals() error {
	note := s.Approvals
	if reflect.DeepEqual(note, runner.Recall[ApprovalsNote](s.Checkpoint, ApprovalsID)) {
		return nil
	}
	return runner.Remember(s.Checkpoint, ApprovalsID, note)
}

// endApprovals leaves a placeholder to the checkout that has deployed it.
func (s *Session) endApprovals() error {
	created := s.Approvals.Created
	s.Approvals = ApprovalsNote{}
	for _, address := range created {
		if resource, ok := s.State.At(address); ok && RunsPlaceholder(resource.Type, resource.Values) {
			s.Approvals.Created = append(s.Approvals.Created, address)
		}
	}
	return s.NoteApprovals()
}

func (n *ApprovalsNote) Claim(change terraform.Change) {
	if change.Action == terraform.Create && !slices.Contains(n.Created, change.Address) {
		n.Created = append(n.Created, change.Address)
	}
}

// ResumableFor is how long a run counts as unfinished. A pipeline can deploy without touching the state.
const ResumableFor = 7 * 24 * time.Hour

// RunNote is what the checkpoint keeps of the last run. Once that has finished, it is only the first two fields.
type RunNote struct {
	At       time.Time `json:"at"`
	Finished bool      `json:"finished,omitempty"`
	// Lineage and Serial are those of the backend's state as that run left it, where it could be read.
	Lineage string `json:"lineage,omitempty"`
	Serial  uint64 `json:"serial,omitempty"`
	// Guarded is set if a workload was serving before it began.
	Guarded bool `json:"guarded,omitempty"`
}

// Unfinished also serves before the checkpoint is open.
func (s *Session) Unfinished() bool {
	if s.Checkpoint == nil {
		return s.Observed.Resumes
	}
	return s.Checkpoint.Unfinished()
}

// takeUp makes a checkpoint that has just been opened say what lookForResume found.
func (s *Session) takeUp(ctx context.Context) error {
	if s.Observed.Resumes {
		_, err := s.noteState(ctx)
		return errors.Join(err, s.Checkpoint.SetUnfinished(true))
	} else if s.Checkpoint.Unfinished() {
		return s.End()
	}
	return nil
}

// Begin comes before each change. An environment's units begin as one, so that it shows when somebody else has written any of their states.
func (s *Session) Begin(ctx context.Context) error {
	for _, other := range s.Run.Sessions {
		other.Account.StopCaching()
	}
	return s.Run.Exclusively(func() error {
		for _, other := range s.Run.Sessions {
			if other != s && (!s.IsUnit() || other.IsOutside) {
				continue
			}
			// A snapshot's approvals may be out of date once its root has begun.
			if (other == s && s.Run.Owns(s)) || !other.Checkpoint.Unfinished() {
				if err := other.NoteApprovals(); err != nil {
					return err
				}
			}
			if other.Checkpoint.Unfinished() {
				continue
			}
			if _, err := other.noteState(ctx); err != nil {
				return err
			}
			if err := other.Checkpoint.SetUnfinished(true); err != nil {
				return err
			}
		}
		return nil
	})
}

// noteState returns the store's state, which is empty if it could not be read.
func (s *Session) noteState(ctx context.Context) (stored terraform.Snapshot, err error) {
	note := runner.Recall[RunNote](s.Checkpoint, schedule.CheckID)
	if s.Store != nil {
		if stored, err = s.Store.State(ctx, s.Workspace.Text); err == nil {
			note.Lineage, note.Serial = stored.Lineage, stored.Serial
		}
	} else if s.Last.Command == terraform.Applying || s.Last.Command == terraform.Editing {
		note.Lineage, note.Serial = "", 0 // until notePulledState
	}
	return stored, s.NoteRun(note.Lineage, note.Serial)
}

func (s *Session) NoteRun(lineage string, serial uint64) error {
	return runner.Remember(s.Checkpoint, schedule.CheckID, RunNote{At: time.Now().UTC().Truncate(time.Second), Guarded: s.Observed.Guarded, Lineage: lineage, Serial: serial})
}

func (s *Session) End() error {
	if err := runner.Remember(s.Checkpoint, schedule.CheckID, RunNote{At: time.Now().UTC().Truncate(time.Second), Finished: true}); err != nil {
		return err
	}
	return errors.Join(s.Checkpoint.SetUnfinished(false), s.endApprovals())
}

// InfrastructureNote is what the checkpoint keeps of the infrastructure's step.
type InfrastructureNote struct {
	Applied bool `json:"applied,omitempty"`
}
