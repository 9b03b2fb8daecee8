package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/checks"
	"github.com/tfhatch/tfhatch/steps/internal/ship"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// What tfhatch itself is about to do, and the checkpoints that it takes for that.

// approveStart covers what tfhatch does outside Terraform. Plans have approvals of their own.
func approveStart(ctx context.Context, t *runner.Task, run *tfroot.Run) (runner.Decision, error) {
	proposal := runner.Proposal{Title: "Start? Each Terraform plan is shown before it is applied.", Editable: "settings"}
	if account := run.Main.Account.Home().Account; account != "" {
		proposal.Title = strings.Replace(proposal.Title, "?", " in account "+account+"?", 1)
	}
	add := func(changes ...runner.Change) {
		for _, change := range changes {
			if !slices.Contains(proposal.Changes, change) {
				proposal.Changes = append(proposal.Changes, change)
			}
		}
	}
	for _, s := range run.Sessions {
		if s.Bucket.Missing && s.Bucket.MadeBy == "" {
			// A live project has its state somewhere, and a new bucket is hardly the place.
			add(bucketChange(s))
			proposal.Live = proposal.Live || (s.Observed.Live && !states.HasLocalState(s))
		}
		if s.Bucket.TableMissing && !tableIsMadeEarlier(s) {
			add(runner.Change{Action: "create", Subject: "lock table " + s.Backend.LockTable, Note: "in " + s.Terms().Tables + ", " + s.Bucket.Location.Text + "; paid per request"})
			proposal.Live = proposal.Live || (s.Observed.Live && !states.HasLocalState(s))
		}
		if !s.Observed.Live {
			add(checks.APIChanges(s)...)
		}
	}
	for _, s := range run.Sessions {
		if err := approveReplacementsAhead(ctx, t, s); err != nil {
			return runner.Decline, err
		}
		add(ship.ImageChanges(s, s.Images)...)
	}
	add(run.UnshownCommands()...)
	// A person is shown what was found, unless the project has evidently been through this before.
	hasImages := slices.ContainsFunc(run.Sessions, func(s *tfroot.Session) bool { return len(s.WantedImages()) > 0 && len(s.Module.Unresolved) == 0 })
	if len(proposal.Changes) == 0 && (!t.CanAsk() || (hasImages && !run.Answers.Unsaved.Load())) {
		return runner.Approve, nil
	}
	return t.Propose(ctx, proposal)
}
