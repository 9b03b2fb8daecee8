package apply

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/live"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// An approval to change what serves belongs to the changes that were shown. A later --yes may finish those, and no others.

// guardOf is nil where the plan can touch nothing that served before the deploy began.
func guardOf(ctx context.Context, t *runner.Task, s *tfroot.Session, plan *terraform.Plan) (*guard, error) {
	isLive, err := live.IsLive(ctx, s, plan.Prior)
	if err != nil {
		return nil, err
	}
	if s.Observed.StateErr != nil && !s.Unfinished() {
		live.NoteWhatServes(ctx, s, plan.Prior) // only Terraform could read the state
	}
	g := &guard{live: isLive, approved: s.Approvals.Changes, created: s.Approvals.Created, adopted: s.Adopted, imported: s.Imported}
	if isLive {
		return g, nil
	}
	if g.foreign, g.first = altersOthers(ctx, t, s, plan), !s.Observed.Guarded; g.first && g.foreign == nil {
		return nil, nil
	} else if g.first {
		return g, nil
	}
	serving := live.ServingIn(ctx, s, plan.Prior)
	for _, w := range serving {
		g.serving = append(g.serving, w.Address)
		if name, _ := json.Marshal(struct {
			Name string `json:"name"`
		}{w.Name}); !slices.Contains(g.created, w.Address) {
			g.there = append(g.there, resources.Object{Values: name}) // it may be in no state
		}
	}
	for _, other := range s.Run.Sessions {
		state := other.Observed.State.State
		if other == s {
			state = plan.Prior
		} else if len(other.State.Resources) > 0 {
			state = other.State
		}
		for _, resource := range state.Resources {
			object := resources.Object{Type: resource.Type, Values: resource.Values}
			if slices.Contains(other.Approvals.Created, resource.Address) {
				g.fresh = append(g.fresh, object)
			} else if len(serving) > 0 || !live.MayHaveWorkloads(s.Run) {
				g.there = append(g.there, object)
			}
		}
	}
	for _, change := range plan.Changes {
		if change.Action == terraform.Create {
			g.fresh = append(g.fresh, objectOf(change))
		}
	}
	return g, nil
}

// remember takes in a plan that has just been approved. begin stores it.
func remember(n *tfroot.ApprovalsNote, plan *terraform.Plan, g *guard) {
	if g == nil {
		return
	}
	var stopped terraform.Plan
	for _, change := range plan.Changes {
		if g.stops(change) {
			stopped.Changes = append(stopped.Changes, change)
		} else if !g.approved.Has(change.Address) {
			n.Claim(change)
		}
	}
	latest := stopped.Approval()
	n.Changes = append(slices.DeleteFunc(slices.Clone(n.Changes), func(earlier terraform.ApprovedChange) bool { return latest.Has(earlier.Address) }), latest...)
}

// disclaimUnmade follows a failed apply. What it did not get to make may yet be made by somebody else.
func disclaimUnmade(ctx context.Context, t *runner.Task, s *tfroot.Session, plan *terraform.Plan) {
	isClaimed := func(address string) bool {
		return project.IsWorkload(terraform.TypeOf(address)) && tfroot.Changes(plan, address)
	}
	if !slices.ContainsFunc(s.Approvals.Created, isClaimed) || s.HasUnsavedState() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tfroot.LookBackTimeout)
	defer cancel()
	state, err := s.StoredState(ctx, t)
	if err != nil {
		return
	}
	s.Approvals.Created = slices.DeleteFunc(slices.Clone(s.Approvals.Created), func(address string) bool {
		_, isRecorded := state.At(address)
		return !isRecorded && isClaimed(address) &&
			!slices.ContainsFunc(s.Journal.Contents().Creations, func(c journal.Creation) bool { return c.Address == address })
	})
	_ = s.NoteApprovals() // the apply's own error is the one to show
}

// approvePlan shows a plan, and asks once more for what it destroys.
func approvePlan(ctx context.Context, t *runner.Task, s *tfroot.Session, plan *terraform.Plan, proposal runner.Proposal) error {
	guard, err := guardOf(ctx, t, s, plan)
	if err != nil {
		return err
	}
	// Outputs alone follow from what an unfinished run has done. So does the plan that an approved rollout makes at once.
	proposal.Live = guard != nil && (!s.MayReplace || t.IsRetry()) && ((guard.live && !s.Unfinished()) || slices.ContainsFunc(plan.Changes, guard.stops))
	proposal.Title, proposal.DetailInLog = s.Titled(proposal.Title), terraform.PlanHeading
	losses := runner.Proposal{Title: s.Titled("Destroy these? What they hold is lost."), Destructive: true, DetailInLog: terraform.PlanHeading}
	for _, change := range plan.Changes {
		line := reviewed(change, slices.Contains(s.Adopted, change.Address))
		if proposal.Live && !guard.live && change.Action == terraform.Create && guard.stops(change) {
			line.Note = strings.TrimPrefix(line.Note+"; alters what is already there", "; ")
		}
		proposal.Changes = append(proposal.Changes, line)
		if change.Destroys() {
			losses.Changes = append(losses.Changes, line)
		}
	}
	if plan.Empty {
		proposal.Changes = []runner.Change{{Action: "run", Subject: "the unit's hooks", Note: "its last apply did not get to their end"}}
	} else if len(proposal.Changes) == 0 {
		proposal.Changes = []runner.Change{{Action: string(terraform.Update), Subject: "the outputs", Diff: plan.OutputsDiff}}
	}
	s.Run.Sync()
	if _, err = t.Propose(ctx, proposal); err == nil && len(losses.Changes) > 0 {
		_, err = t.Propose(ctx, losses)
	}
	if err == nil {
		remember(&s.Approvals, plan, guard)
	}
	return err
}

// reviewed is a change as the user is shown it.
func reviewed(change terraform.Change, isAdopted bool) runner.Change {
	exposure := exposureNote(change)
	notes := notesOn(change, isAdopted)
	if exposure != "" {
		notes = slices.Insert(notes, 0, exposure)
	}
	return runner.Change{
		Action: string(change.Action), Subject: change.Address, Note: strings.Join(notes, "; "),
		Module: change.Module(), Public: exposure != "", Diff: change.Diff,
	}
}

// exposureNote says what a change opens to everyone, or is "".
func exposureNote(change terraform.Change) string {
	if change.Action != terraform.Create && change.Action != terraform.Update && change.Action != terraform.Replace {
		return ""
	}
	exposure := resources.Exposes(change.Type, change.Before, change.After, len(change.ForcedBy()) > 0)
	if len(exposure.Ports) == 0 || change.HasSensitive() {
		return exposure.What
	}
	return exposure.What + " on " + prose.Some(exposure.Ports)
}

func notesOn(change terraform.Change, isAdopted bool) (notes []string) {
	switch {
	case isAdopted && change.Destroys():
		notes = append(notes, "the interrupted run created it")
	case change.Tainted:
		notes = append(notes, "an earlier apply failed on it")
	case project.IsWorkload(change.Type) && change.Action != terraform.Create && !tfroot.RunsPlaceholder(change.Type, change.Before) && tfroot.RunsPlaceholder(change.Type, change.After):
		notes = append(notes, "puts the placeholder back in place of the real image")
	}
	if forcedBy := change.ForcedBy(); len(forcedBy) > 0 {
		notes = append(notes, "forced by "+prose.Some(forcedBy))
	}
	return notes
}
