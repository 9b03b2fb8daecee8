package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/runner"
)

// What tfhatch itself is about to do, and the checkpoints that it takes for that.

// approveStart covers what tfhatch does outside Terraform. Plans have approvals of their own.
func approveStart(ctx context.Context, t *runner.Task, u *up) (runner.Decision, error) {
	proposal := runner.Proposal{Title: "Start? Each Terraform plan is shown before it is applied.", Editable: "settings"}
	if account := u.main.account.Home().Account; account != "" {
		proposal.Title = strings.Replace(proposal.Title, "?", " in account "+account+"?", 1)
	}
	add := func(changes ...runner.Change) {
		for _, change := range changes {
			if !slices.Contains(proposal.Changes, change) {
				proposal.Changes = append(proposal.Changes, change)
			}
		}
	}
	for _, s := range u.stacks {
		if s.bucket.Missing && s.bucket.MadeBy == "" {
			// A live project has its state somewhere, and a new bucket is hardly the place.
			add(bucketChange(s))
			proposal.Live = proposal.Live || (s.seen.live && !hasLocalState(s))
		}
		if s.bucket.TableMissing && !tableIsMadeEarlier(s) {
			add(runner.Change{Action: "create", Subject: "lock table " + s.backend.LockTable, Note: "in " + s.terms().Tables + ", " + s.bucket.Location.Text + "; paid per request"})
			proposal.Live = proposal.Live || (s.seen.live && !hasLocalState(s))
		}
		if !s.seen.live {
			add(apiChanges(s)...)
		}
	}
	for _, s := range u.stacks {
		if err := approveReplacementsAhead(ctx, t, s); err != nil {
			return runner.Decline, err
		}
		add(imageChanges(s, s.images)...)
	}
	add(u.unshownCommands()...)
	// A person is shown what was found, unless the project has evidently been through this before.
	hasImages := slices.ContainsFunc(u.stacks, func(s *stack) bool { return len(s.wantedImages()) > 0 && len(s.module.Unresolved) == 0 })
	if len(proposal.Changes) == 0 && (!t.CanAsk() || (hasImages && !u.answers.unsaved)) {
		return runner.Approve, nil
	}
	return t.Propose(ctx, proposal)
}
