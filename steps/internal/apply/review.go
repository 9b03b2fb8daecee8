package apply

import (
	"context"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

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
