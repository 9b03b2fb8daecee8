package repair

import (
	"context"
	"errors"
	"fmt"

	"github.com/moby/sys/atomicwriter"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// KeepUnsaved writes the file for a Terraform that found no room for it.
func KeepUnsaved(t *runner.Task, s *tfroot.Session, state []byte) {
	if state == nil {
		return
	}
	s.Journal.FreeReserve()
	if err := atomicwriter.WriteFile(s.UnsavedState(), state, 0o600); err != nil {
		t.Warn("The state could be saved nowhere, so the next run has only the journal to go by: %v", err)
	}
}

// pushUnsavedState pushes errored.tfstate, if it carries on from the backend's state.
func pushUnsavedState(ctx context.Context, t *runner.Task, s *tfroot.Session) error {
	if !s.HasUnsavedState() {
		return nil
	}
	path := s.UnsavedState()
	refuse := func(why string) error {
		return &runner.Failure{
			ID: "tf-errored-state", Where: s.Shown(path),
			Summary: "An earlier apply could not save its state, and this file cannot be pushed: " + why + ".",
			Fix: "If it is another workspace's or backend's, run tfhatch for that one first. Otherwise compare it with: " + s.TerraformCommand() +
				" state pull\nIf the file is the right state, run: " + s.TerraformCommand() + " state push errored.tfstate\n" +
				"If not, import what only it records. Then move it out of " + s.Shown(s.Dir) + " and run again.",
		}
	}
	unsaved, err := terraform.ReadSnapshot(path)
	if err != nil {
		return refuse(err.Error())
	}
	if err := states.CheckStateFile(s, "tf-errored-state", path, unsaved.State); err != nil {
		return states.UnlessRenamed(ctx, t, s, err)
	}
	if err := SetAsideTornState(t, s); err != nil {
		return err
	}
	stored, err := s.TF.Pull(ctx, t.Log)
	if err != nil {
		return err
	}

	change := runner.Change{Action: "push", Subject: s.Shown(path), Note: fmt.Sprintf("%s, serial %d; the backend has %s, serial %d",
		prose.Count(len(unsaved.Resources), "resource"), unsaved.Serial, prose.Count(len(stored.Resources), "resource"), stored.Serial)}
	switch isNewer := unsaved.Serial > stored.Serial || stored.Lineage == ""; {
	case stored.Lineage != "" && unsaved.Lineage != stored.Lineage:
		return refuse("it is of another lineage than this environment's state")
	case stored.Lineage == "" && !s.Unfinished() && s.DataDir != "":
		return refuse("nothing shows that it is this environment's, which has no state")
	case !isNewer && !stored.Covers(unsaved):
		return refuse(fmt.Sprintf("the state has moved on without it (serial %d, and %d in the file)", stored.Serial, unsaved.Serial))
	case !isNewer:
		change.Action, change.Note = "set aside", "the backend's state is as new, and records all that it does"
	}
	failure := &runner.Failure{
		ID: "tf-errored-state", Where: s.Shown(path), Summary: "An earlier apply could not save its state, and left it in errored.tfstate.",
		Cause: "The backend refused the new state. Another apply without it would fork the state.",
		Fix:   s.ByHand([]string{"state", "push", path}) + "\nThen move the file out of its folder.",
	}
	if change.Action != "push" {
		failure.Cause, failure.Fix = "The backend refused the new state then, and has caught up since.", "To do it by hand, move the file out of its folder."
	}
	proposal := runner.Proposal{Title: s.Titled("Save the state that an earlier apply could not?"), Changes: []runner.Change{change}}
	if _, err := s.OfferRepair(ctx, t, failure, proposal); err != nil {
		return err
	}
	s.PushedUnsaved = true
	if change.Action == "push" {
		if err := approveDropping(ctx, t, s, unsaved.Lacks(stored)); err != nil {
			return err
		}
		if err := s.TF.Push(ctx, t.Log, path); err != nil {
			return err
		}
	}
	s.Run.Repaired.Store(true)
	return states.SetAside(t, s, path)
}

// approveDropping is needed because a higher serial proves little: each failed write raised it, and a colleague may have applied since.
func approveDropping(ctx context.Context, t *runner.Task, s *tfroot.Session, addresses []string) error {
	if len(addresses) == 0 {
		return nil
	}
	proposal := runner.Proposal{Title: s.Titled("The push drops these from the state. Did that apply destroy them?"), Destructive: true}
	for _, address := range addresses {
		proposal.Changes = append(proposal.Changes, runner.Change{Action: "forget", Subject: address, Note: "if a colleague has created it since, do not approve"})
	}
	_, err := t.Propose(ctx, proposal)
	if refusal, ok := errors.AsType[*runner.Failure](err); ok && refusal.ID != runner.Declined {
		refusal.Summary = "Pushing " + s.Shown(s.UnsavedState()) + " would drop " + prose.Some(addresses) + " from the state, so it was not pushed."
	}
	return err
}

// SetAsideTornState is for a local state file that a full disk has cut short, and that no command can read.
func SetAsideTornState(t *runner.Task, s *tfroot.Session) error {
	if _, err := terraform.ReadSnapshot(s.UnsavedState()); s.Backend.Type != "local" || !s.HasUnsavedState() || err != nil {
		return nil //nolint:nilerr // with nothing to take its place, Terraform's own error is the one to show
	}
	if _, err := terraform.ReadSnapshot(s.LocalState()); err != nil {
		return states.SetAside(t, s, s.LocalState())
	}
	return nil
}
