package steps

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

var errOtherBackend = errors.New("only Terraform can read this backend")

// storedState is what the backend holds now. It is empty for a root that has yet to be initialised, and that only Terraform can read.
func (s *stack) storedState(ctx context.Context, t *runner.Task) (terraform.State, error) {
	if s.store != nil {
		if stored, err := s.store.State(ctx, s.workspace.Text); err == nil {
			return stored.State, nil
		}
	}
	if !s.initialised {
		return s.state, nil
	}
	stored, err := s.tf.Pull(ctx, t.Log)
	return stored.State, err
}

func (s *stack) currentSnapshot(ctx context.Context, t *runner.Task) (terraform.Snapshot, error) {
	if s.store != nil {
		if stored, err := s.store.State(ctx, s.workspace.Text); err == nil {
			return stored, nil
		}
	}
	return s.tf.Pull(ctx, t.Log)
}

// stateAfterApply is the state that the apply has just left.
func (s *stack) stateAfterApply(ctx context.Context, t *runner.Task) (terraform.State, error) {
	if stored := s.lately.stored; stored.HasContent {
		return stored.State, nil
	}
	return s.tf.State(ctx, t.Log)
}

// lookBackTimeout bounds the look at the state after an apply, which an interrupt does not stop.
const lookBackTimeout = 20 * time.Second

// unsavedState is where Terraform puts the state that it could not write to the backend.
func (s *stack) unsavedState() string {
	if s.isUnit() && s.tf != nil && s.tf.WorkDir() != "" {
		return filepath.Join(s.tf.WorkDir(), "errored.tfstate")
	}
	return filepath.Join(s.dir, "errored.tfstate")
}

func (s *stack) hasUnsavedState() bool {
	info, err := os.Stat(s.unsavedState())
	return err == nil && info.Size() > 0
}

// plannedWorkloads returns the workloads as they will be after the plan.
func (s *stack) plannedWorkloads(plan *terraform.Plan) ([]project.Workload, error) {
	var after terraform.State
	for _, resource := range plan.Prior.Resources {
		if !changes(plan, resource.Address) {
			after.Resources = append(after.Resources, resource)
		}
	}
	for _, change := range plan.Changes {
		if change.Action != terraform.Destroy && change.Action != terraform.Forget && change.Action != terraform.Read {
			after.Resources = append(after.Resources, terraform.Resource{Address: change.Address, Type: change.Type, Values: change.After})
		}
	}
	return s.workloadsIn(after)
}

func changes(plan *terraform.Plan, address string) bool {
	return slices.ContainsFunc(plan.Changes, func(change terraform.Change) bool { return change.Address == address })
}

func runsPlaceholder(resourceType string, values json.RawMessage) bool {
	w, _ := project.WorkloadFrom(resourceType, "", values) // values that cannot be read name no image
	return slices.ContainsFunc(w.Images, project.IsPlaceholder)
}
