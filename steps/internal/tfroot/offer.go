package tfroot

import (
	"context"
	"fmt"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// ErrTryAgain is runner.ErrRepaired where nothing was repaired: the user would rather have the step attempted again.
var ErrTryAgain = fmt.Errorf("the user has chosen to try again: %w", runner.ErrRepaired)

// OfferRepair proposes changes together with the failure that they mend.
func (s *Session) OfferRepair(ctx context.Context, t *runner.Task, failure *runner.Failure, proposal runner.Proposal) (runner.Decision, error) {
	s.address(failure)
	proposal.Mends = failure
	decision, err := t.Propose(ctx, proposal)
	if decision == runner.TryAgain {
		s.Repairs = 0 // mostRepairs is for a loop that nobody watches
		return decision, ErrTryAgain
	}
	return decision, err
}

// ByHand leads up to commands of Terraform's, which act on the root's folder.
func (s *Session) ByHand(commands ...[]string) string {
	text := "To do it by hand, run this in " + s.Shown(s.Dir) + ":"
	for i, words := range commands {
		if i == prose.ListedNames && len(commands) > prose.ListedNames+1 {
			return text + fmt.Sprintf("\nand the same for %d more.", len(commands)-i)
		}
		text += "\n" + s.TerraformCommand() + " " + prose.Command(words...)
	}
	return text
}
