package steps

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/tfhatch/tfhatch/internal/subprocess"
	"github.com/tfhatch/tfhatch/internal/terragrunt"
	"github.com/tfhatch/tfhatch/runner"
)

func findTerragrunt(ctx context.Context, u *proj) error {
	var err error
	if u.terragrunt.Path == "" {
		u.terragrunt, err = u.tools.Terragrunt(ctx)
	}
	if err == nil {
		return nil
	}
	u.terragrunt = terragrunt.Program{}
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
func needsRendering(s *root0) bool {
	return s.isUnit() && s.module.Unit.Unsettled && s.proj.rendered[s.dir] == nil
}

// renderUnits has Terragrunt evaluate the units that need it, which runs their run_cmd.
func renderUnits(ctx context.Context, t *runner.Task, u *proj) error {
	if err := findTerragrunt(ctx, u); err != nil {
		return err
	}
	if err := approveCommands(ctx, t, u, "Only Terragrunt can tell where the state is kept. Let it run the project's commands?"); err != nil {
		return err
	}
	for _, s := range u.stacks {
		if !needsRendering(s) {
			continue
		}
		t.Log("Having Terragrunt render " + s.unitName())
		rendered, err := s.unit().Render(ctx, subprocess.WithEnv(os.Environ(), s.terraformEnv()))
		if err != nil {
			return err
		}
		u.rendered[s.dir] = rendered
	}
	return nil
}

func unsettledUnit(s *root0) runner.Failure {
	return runner.Failure{
		ID: "unit-unsettled", Where: s.Shown(s.module.Unit.Config), NeedsInput: true,
		Summary: "The backend, the provider or the source of " + s.unitName() + " cannot be worked out, not even by terragrunt render.",
		Fix:     "Make them independent of other units' outputs.",
	}
}
