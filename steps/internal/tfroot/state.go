package tfroot

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

var ErrOtherBackend = errors.New("only Terraform can read this backend")

// StoredState is what the backend holds now. It is empty for a root that has yet to be initialised, and that only Terraform can read.
func (s *Session) StoredState(ctx context.Context, t *runner.Task) (terraform.State, error) {
	if s.Store != nil {
		if stored, err := s.Store.State(ctx, s.Workspace.Text); err == nil {
			return stored.State, nil
		}
	}
	if !s.Initialised {
		return s.State, nil
	}
	stored, err := s.TF.Pull(ctx, t.Log)
	return stored.State, err
}

func (s *Session) CurrentSnapshot(ctx context.Context, t *runner.Task) (terraform.Snapshot, error) {
	if s.Store != nil {
		if stored, err := s.Store.State(ctx, s.Workspace.Text); err == nil {
			return stored, nil
		}
	}
	return s.TF.Pull(ctx, t.Log)
}

// StateAfterApply is the state that the apply has just left.
func (s *Session) StateAfterApply(ctx context.Context, t *runner.Task) (terraform.State, error) {
	if stored := s.Last.Stored; stored.HasContent {
		return stored.State, nil
	}
	return s.TF.State(ctx, t.Log)
}

// LookBackTimeout bounds the look at the state after an apply, which an interrupt does not stop.
const LookBackTimeout = 20 * time.Second

// UnsavedState is where Terraform puts the state that it could not write to the backend.
func (s *Session) UnsavedState() string {
	if s.IsUnit() && s.TF != nil && s.TF.WorkDir() != "" {
		return filepath.Join(s.TF.WorkDir(), "errored.tfstate")
	}
	return filepath.Join(s.Dir, "errored.tfstate")
}

func (s *Session) HasUnsavedState() bool {
	info, err := os.Stat(s.UnsavedState())
	return err == nil && info.Size() > 0
}

// PlannedWorkloads returns the workloads as they will be after the plan.
func (s *Session) PlannedWorkloads(plan *terraform.Plan) ([]project.Workload, error) {
	var after terraform.State
	for _, resource := range plan.Prior.Resources {
		if !Changes(plan, resource.Address) {
			after.Resources = append(after.Resources, resource)
		}
	}
	for _, change := range plan.Changes {
		if change.Action != terraform.Destroy && change.Action != terraform.Forget && change.Action != terraform.Read {
			after.Resources = append(after.Resources, terraform.Resource{Address: change.Address, Type: change.Type, Values: change.After})
		}
	}
	return s.WorkloadsIn(after)
}

func Changes(plan *terraform.Plan, address string) bool {
	return slices.ContainsFunc(plan.Changes, func(change terraform.Change) bool { return change.Address == address })
}

func RunsPlaceholder(resourceType string, values json.RawMessage) bool {
	w, _ := project.WorkloadFrom(resourceType, "", values) // values that cannot be read name no image
	return slices.ContainsFunc(w.Images, project.IsPlaceholder)
}
