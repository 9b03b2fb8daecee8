package steps

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/subprocess"
	"github.com/tfhatch/tfhatch/internal/terragrunt"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/options"
)

// Reading a Terragrunt environment. Each of its units is a root of the run.

func (s *stack) isUnit() bool { return s.module != nil && s.module.Unit != nil }

// hasUnits holds for a run of a Terragrunt environment.
func (u *up) hasUnits() bool { return u.environmentDir != "" }

// rootDir is the folder that the user has chosen, or could have.
func (u *up) rootDir() string {
	if u.hasUnits() {
		return u.environmentDir
	}
	return u.main.dir
}

// unitName is a unit's path within its environment.
func (s *stack) unitName() string {
	name, _ := filepath.Rel(s.environmentDir, s.dir)
	if name == "." {
		return filepath.Base(s.dir)
	}
	return filepath.ToSlash(name)
}

func (u *up) unitsIn(dir string) (places []project.UnitPlace, isTerragrunt bool, err error) {
	if !project.IsTerragrunt(dir) {
		return nil, false, nil
	}
	places, err = project.Units(dir, project.Inputs{LookupEnv: os.LookupEnv, Cache: u.cache})
	return places, true, err
}

// readUnits reads an environment's units, each with what those before it supply.
func (u *up) readUnits(dir string, places []project.UnitPlace) error {
	if u.opts.Workspace != "" || len(u.opts.BackendConfig) > 0 || u.opts.StateBucket != "" {
		return &runner.Failure{
			ID: "bad-flag", Summary: "--workspace, --backend-config and --state-bucket are not for Terragrunt, whose files say where each unit keeps its state.",
			Fix: "Leave them out, and choose the environment with --root.", NeedsInput: true,
		}
	}
	if len(places) == 0 {
		return &runner.Failure{ID: "no-terraform-files", Summary: "Every unit in " + u.Shown(dir) + " is excluded.", Fix: "Choose another folder with --root.", NeedsInput: true}
	}
	u.environmentDir = dir
	for _, place := range places {
		s := u.prepare(place.Dir, false, rootSettings{})
		s.isOutside, s.inputs.Earlier = place.Outside, u.roots()
		if s.readErr == nil {
			_ = s.readFiles(u.cache) // kept in readErr
		}
		if s.readErr != nil {
			u.stacks = nil
			return s.readErr
		}
		for _, earlier := range u.stacks {
			if slices.Contains(place.Needs, earlier.dir) {
				s.after = append(s.after, earlier)
				s.follow(earlier)
			}
		}
		u.stacks = append(u.stacks, s)
	}
	u.main = u.leadingUnit()
	u.findExcludedCommands()

	// A unit may spell out the name of a repository or a service that another makes, without depending on it.
	for i, s := range u.stacks {
		if later := u.roots()[i+1:]; len(later) > 0 && len(s.module.Images)+len(s.module.Others) > 0 {
			if s.inputs.Existing = later; s.readFiles(u.cache) != nil {
				return s.readErr
			}
		}
	}
	for _, s := range u.stacks {
		s.followNamedServices()
	}
	return nil
}

func (u *up) findExcludedCommands() {
	units := slices.Clone(u.stacks)
	for i := 0; i < len(units); i++ {
		for _, dependency := range units[i].module.Unit.Dependencies {
			if dependency.Disabled || slices.ContainsFunc(units, func(s *stack) bool { return s.dir == dependency.Dir }) {
				continue
			}
			if excluded := u.open(dependency.Dir, false, rootSettings{}); excluded.isUnit() {
				units, u.excludedCommands = append(units, excluded), append(u.excludedCommands, excluded.module.Unit.Commands...)
			}
		}
	}
}

// unitCautions warn of a --var that takes the place of a unit's own input. It reaches every unit, and one name may mean several things.
func (s *stack) unitCautions() (list []runner.Failure) {
	if !s.isUnit() || !slices.ContainsFunc(s.module.Variables, func(v project.Variable) bool { return v.Source == "--var" }) {
		return nil
	}
	plain := s.inputs
	plain.Vars, plain.Cache = nil, s.cache
	own, err := project.Read(s.dir, plain)
	if err != nil {
		return nil
	}
	for _, v := range own.Variables {
		if filepath.Ext(v.SetAt.File) == ".hcl" && slices.ContainsFunc(s.opts.Vars, func(given options.Setting) bool { return given.Name == v.Name }) {
			list = append(list, runner.Failure{
				ID: "input-overridden", Where: s.Where(v.SetAt), Summary: "--var " + v.Name + " takes the place of this input of " + s.unitName() + ".",
				Fix: "If it is meant for another unit alone, put it into that unit's inputs.",
			})
		}
	}
	return list
}

// isPartOfEnvironment holds when the user has chosen some units, and not their environment.
func (u *up) isPartOfEnvironment() (environment string, isPart bool) {
	i := slices.IndexFunc(u.all, func(dir string) bool {
		return u.hasUnits() && dir != u.environmentDir && checkout.Within(dir, u.environmentDir) && project.IsTerragrunt(dir)
	})
	if i < 0 {
		return "", false
	}
	return u.all[i], true
}

func (u *up) roots() (roots []*project.Root) {
	for _, s := range u.stacks {
		roots = append(roots, s.module)
	}
	return roots
}

// leadingUnit is the one that stands for the environment: what runs outside Terraform acts as its provider does.
func (u *up) leadingUnit() *stack {
	own := slices.DeleteFunc(slices.Clone(u.stacks), func(s *stack) bool { return s.isOutside })
	for _, fits := range []func(*stack) bool{
		func(s *stack) bool { return s.module.DeclaresType(resources.IsCluster) },
		func(s *stack) bool { return len(s.module.Workloads) > 0 },
		func(s *stack) bool {
			return !s.module.KeepsOnlyStateIn(s.module.Cloud) && s.module.Cloud != project.Other && s.module.Cloud != ""
		},
		func(s *stack) bool { return s.module.Cloud != project.Other },
	} {
		if i := slices.IndexFunc(own, fits); i >= 0 {
			return own[i]
		}
	}
	return u.stacks[len(u.stacks)-1]
}

// followNamedServices orders the units by the names that show already. Later ones go by their waits.
func (s *stack) followNamedServices() {
	makers, _ := s.makersOfNamedServices()
	for _, maker := range makers {
		s.after = append(s.after, maker)
		for _, later := range s.stacks {
			if later == s || slices.Contains(later.upstream, s) {
				later.follow(maker)
			}
		}
	}
}

// chooseBinary picks Terraform or OpenTofu as plain use would. Terragrunt prefers OpenTofu.
func (s *stack) chooseBinary() {
	chosen, prefersTofu := s.opts.TerraformBin, project.MadeForTofu(s.dir)
	if project.IsTerragrunt(s.dir) {
		chosen, prefersTofu = cmp.Or(chosen, os.Getenv("TG_TF_PATH")), true
	}
	if s.isUnit() {
		chosen = cmp.Or(chosen, s.module.Unit.Binary)
	}
	// A missing program is for the check to report, beside whatever else is missing.
	s.binary, s.binaryErr = s.tools.FindTerraform(chosen, prefersTofu)
}

func (u *up) findTerragrunt(ctx context.Context) error {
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

func (u *up) checkTerragrunt(ctx context.Context, r preflight.Reporter) {
	if failure, ok := errors.AsType[*runner.Failure](u.findTerragrunt(ctx)); ok {
		r.Stop(failure)
	} else {
		r.Pass("Terragrunt " + cmp.Or(u.terragrunt.Version, "1.0 or later"))
	}
}

// awaitsCredentials holds for a unit whose files cannot be understood before signing in, which has failed. The check says why.
func (s *stack) awaitsCredentials() bool {
	return s.isUnit() && s.module.Unit.Unsettled && s.homes[s.dir].callerErr != nil &&
		!s.provider.ActsAs().NamesLogin() && !s.backend.ActsAs().NamesLogin()
}

// needsRendering holds for a unit whose backend, provider or source only Terragrunt can work out.
func (s *stack) needsRendering() bool {
	return s.isUnit() && s.module.Unit.Unsettled && s.rendered[s.dir] == nil
}

// renderUnits has Terragrunt evaluate the units that need it, which runs their run_cmd.
func (u *up) renderUnits(ctx context.Context, t *runner.Task) error {
	if err := u.findTerragrunt(ctx); err != nil {
		return err
	}
	if err := u.approveCommands(ctx, t, "Only Terragrunt can tell where the state is kept. Let it run the project's commands?"); err != nil {
		return err
	}
	for _, s := range u.stacks {
		if !s.needsRendering() {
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

func (s *stack) unit() terragrunt.Unit {
	return terragrunt.Unit{Program: s.terragrunt, Dir: s.dir, Terraform: s.binary.Path}
}

func (s *stack) unsettledUnit() runner.Failure {
	return runner.Failure{
		ID: "unit-unsettled", Where: s.Shown(s.module.Unit.Config), NeedsInput: true,
		Summary: "The backend, the provider or the source of " + s.unitName() + " cannot be worked out, not even by terragrunt render.",
		Fix:     "Make them independent of other units' outputs.",
	}
}
