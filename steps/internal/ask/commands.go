package ask

import (
	"cmp"
	"context"
	"errors"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// The project's own commands are shown before they first run.

func ApproveCommands(ctx context.Context, t *runner.Task, p *discover.Project, title, ifUnapproved string) error {
	commands := p.UnshownCommands()
	if len(commands) == 0 {
		return nil
	}
	_, err := t.Propose(ctx, runner.Proposal{Title: title, Changes: commands})
	if refusal, ok := errors.AsType[*runner.Failure](err); ok && refusal.ID != runner.Declined {
		var texts []string
		for _, command := range commands {
			texts = append(texts, command.Subject)
		}
		refusal.Summary = "Where the state is depends on commands of the project, which have not been approved here: " + prose.Some(texts)
		refusal.Fix = cmp.Or(ifUnapproved, refusal.Fix)
	}
	if err != nil {
		return err
	}
	for _, command := range commands {
		p.ApprovedCommands = append(p.ApprovedCommands, discover.HashOf(command))
	}
	return nil
}
