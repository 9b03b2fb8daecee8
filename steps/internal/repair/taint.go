package repair

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/live"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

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
