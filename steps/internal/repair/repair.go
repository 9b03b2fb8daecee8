// Package repair mends what an earlier run has left: locks, unsaved state, taints and objects that no state records.
package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/moby/sys/atomicwriter"

	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/live"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// RepairState makes the state whole. A plan without the unsaved state would fork it, so that goes first.
func RepairState(ctx context.Context, t *runner.Task, s *tfroot.Session) error {
	// Where the lock can be seen, it need not wait for a command to run into it.
	if left := s.Journal.Contents(); s.Store != nil && len(left.Commands) > 0 {
		if lock, held, _ := s.Store.Lock(ctx, s.Workspace.Text); held && live.IsDeadRuns(ctx, s, lock, left) {
			if err := releaseLock(ctx, t, s, lock); err != nil {
				return err
			}
		}
	}
	if err := pushUnsavedState(ctx, t, s); err != nil {
		return err
	}
	return adoptOrphans(ctx, t, s)
}

// HasLeftovers reports whether a failed apply has left the state unfit to go on from.
func HasLeftovers(s *tfroot.Session, applyErr error) bool {
	_, locked := terraform.HeldLock(applyErr)
	return locked || s.HasUnsavedState() || len(s.Journal.Contents().Creations) > 0
}

// PlanWithoutTaint makes a plan, and makes it again if resources that an earlier
// apply left tainted can be kept. Terraform would destroy and recreate them,
// which for a service deletion protection forbids.
func PlanWithoutTaint(ctx context.Context, t *runner.Task, s *tfroot.Session, makePlan func() (*terraform.Plan, error)) (*terraform.Plan, error) {
	plan, err := makePlan()
	if err != nil {
		return nil, err
	}
	proposal := runner.Proposal{Title: "Repair what an earlier apply left?"}
	var addresses []string
	var commands [][]string
	for _, change := range plan.Changes {
		if change.Tainted && !change.Provisioned && resources.CanBeUntainted(change.Type) && !isHeir(s, change.Address) {
			addresses, commands = append(addresses, change.Address), append(commands, []string{"untaint", change.Address})
			proposal.Changes = append(proposal.Changes, runner.Change{
				Action: "untaint", Subject: change.Address, Note: "keeps it; Terraform would destroy it and create it again",
			})
		}
	}
	if len(proposal.Changes) == 0 {
		return plan, nil
	}
	plan.Discard()

	live, err := live.IsLive(ctx, s, plan.Prior)
	if err != nil {
		return nil, err
	}
	proposal.Live = live && slices.ContainsFunc(addresses, func(address string) bool { return !s.Approvals.Changes.Has(address) })
	failure := &runner.Failure{
		Summary: "An earlier apply failed on " + prose.Some(addresses) + ".",
		Cause:   s.Binary.Product() + " marks as tainted what it began to create and did not see finished, and would replace it.",
		Fix:     s.ByHand(commands...),
	}
	if _, err := s.OfferRepair(ctx, t, failure, proposal); err != nil {
		return nil, err
	}
	if err := s.Begin(ctx); err != nil {
		return nil, err
	}
	for _, change := range proposal.Changes {
		if err := s.TF.Untaint(ctx, t.Log, change.Subject); err != nil {
			return nil, err
		}
	}
	return makePlan()
}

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
