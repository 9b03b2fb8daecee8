package ask

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/tfhatch/tfhatch/internal/subprocess"
	"github.com/tfhatch/tfhatch/internal/terragrunt"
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

func FindTerragrunt(ctx context.Context, p *discover.Project) error {
	var err error
	if p.Terragrunt.Path == "" {
		p.Terragrunt, err = p.Tools.Terragrunt(ctx)
	}
	if err == nil {
		return nil
	}
	p.Terragrunt = terragrunt.Program{}
	failure := &runner.Failure{
		ID: "no-terragrunt", Summary: "This is a Terragrunt project, and terragrunt was not found on PATH.", NeedsInput: true,
		Fix: "Install Terragrunt 1.0 or later: https://terragrunt.gruntwork.io/docs/getting-started/install/",
	}
	if old, ok := errors.AsType[*terragrunt.TooOldError](err); ok {
		failure.ID, failure.Summary = "tg-version", "Terragrunt 1.0 or later is needed, and this is "+cmp.Or(old.Version, "an older one")+"."
	} else if !errors.Is(err, terragrunt.ErrNotInstalled) {
		failure.Summary, failure.Detail = "terragrunt cannot be run.", err.Error()
	}
	return failure
}

// needsRendering holds for a unit whose backend, provider or source only Terragrunt can work out.
func needsRendering(r *discover.Root) bool {
	return r.IsUnit() && r.Module.Unit.Undetermined && r.Project.Rendered[r.Dir] == nil
}

// renderUnits has Terragrunt evaluate the units that need it, which runs their run_cmd.
func renderUnits(ctx context.Context, t *runner.Task, p *discover.Project, wants Wants) error {
	if err := FindTerragrunt(ctx, p); err != nil {
		return err
	}
	if err := ApproveCommands(ctx, t, p, "Only Terragrunt can tell where the state is kept. Let it run the project's commands?", wants.IfUnapproved); err != nil {
		return err
	}
	for _, r := range p.Roots {
		if !needsRendering(r) {
			continue
		}
		t.Log("Having Terragrunt render " + r.UnitName())
		rendered, err := r.Unit().Render(ctx, subprocess.WithEnv(os.Environ(), r.TerraformEnv()))
		if err != nil {
			return err
		}
		p.Rendered[r.Dir] = rendered
	}
	return nil
}

func undeterminedUnit(r *discover.Root) runner.Failure {
	return runner.Failure{
		ID: "unit-unsettled", Where: r.Shown(r.Module.Unit.Config), NeedsInput: true,
		Summary: "The backend, the provider or the source of " + r.UnitName() + " cannot be worked out, not even by terragrunt render.",
		Fix:     "Make them independent of other units' outputs.",
	}
}
