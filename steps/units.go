package steps

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terragrunt"
	"github.com/tfhatch/tfhatch/runner"
)

// Reading a Terragrunt environment. Each of its units is a root of the run.

func (s *root0) isUnit() bool { return s.module != nil && s.module.Unit != nil }

// hasUnits holds for a run of a Terragrunt environment.
func (u *proj) hasUnits() bool { return u.environmentDir != "" }

// rootDir is the folder that the user has chosen, or could have.
func (u *proj) rootDir() string {
	if u.hasUnits() {
		return u.environmentDir
	}
	return u.main.dir
}

// unitName is a unit's path within its environment.
func (s *root0) unitName() string {
	name, _ := filepath.Rel(s.proj.environmentDir, s.dir)
	if name == "." {
		return filepath.Base(s.dir)
	}
	return filepath.ToSlash(name)
}

func (u *proj) unitsIn(dir string) (places []project.UnitPlace, isTerragrunt bool, err error) {
	if !project.IsTerragrunt(dir) {
		return nil, false, nil
	}
	places, err = project.Units(dir, project.Inputs{LookupEnv: os.LookupEnv, Cache: u.cache})
	return places, true, err
}

// readUnits reads an environment's units, each with what those before it supply.
func (u *proj) readUnits(dir string, places []project.UnitPlace) error {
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

func (u *proj) findExcludedCommands() {
	units := slices.Clone(u.stacks)
	for i := 0; i < len(units); i++ {
		for _, dependency := range units[i].module.Unit.Dependencies {
			if dependency.Disabled || slices.ContainsFunc(units, func(s *root0) bool { return s.dir == dependency.Dir }) {
				continue
			}
			if excluded := u.open(dependency.Dir, false, rootSettings{}); excluded.isUnit() {
				units, u.excludedCommands = append(units, excluded), append(u.excludedCommands, excluded.module.Unit.Commands...)
			}
		}
	}
}

// isPartOfEnvironment holds when the user has chosen some units, and not their environment.
func (u *proj) isPartOfEnvironment() (environment string, isPart bool) {
	i := slices.IndexFunc(u.all, func(dir string) bool {
		return u.hasUnits() && dir != u.environmentDir && checkout.Within(dir, u.environmentDir) && project.IsTerragrunt(dir)
	})
	if i < 0 {
		return "", false
	}
	return u.all[i], true
}

func (u *proj) roots() (roots []*project.Root) {
	for _, s := range u.stacks {
		roots = append(roots, s.module)
	}
	return roots
}

// leadingUnit is the one that stands for the environment: what runs outside Terraform acts as its provider does.
func (u *proj) leadingUnit() *root0 {
	own := slices.DeleteFunc(slices.Clone(u.stacks), func(s *root0) bool { return s.isOutside })
	for _, fits := range []func(*root0) bool{
		func(s *root0) bool { return s.module.DeclaresType(resources.IsCluster) },
		func(s *root0) bool { return len(s.module.Workloads) > 0 },
		func(s *root0) bool {
			return !s.module.KeepsOnlyStateIn(s.module.Cloud) && s.module.Cloud != project.Other && s.module.Cloud != ""
		},
		func(s *root0) bool { return s.module.Cloud != project.Other },
	} {
		if i := slices.IndexFunc(own, fits); i >= 0 {
			return own[i]
		}
	}
	return u.stacks[len(u.stacks)-1]
}

// followNamedServices orders the units by the names that show already. Later ones go by their waits.
func (s *root0) followNamedServices() {
	makers, _ := s.makersOfNamedServices()
	for _, maker := range makers {
		s.after = append(s.after, maker)
		for _, later := range s.proj.stacks {
			if later == s || slices.Contains(later.upstream, s) {
				later.follow(maker)
			}
		}
	}
}

// chooseBinary picks Terraform or OpenTofu as plain use would. Terragrunt prefers OpenTofu.
func (s *root0) chooseBinary() {
	chosen, prefersTofu := s.proj.opts.TerraformBin, project.MadeForTofu(s.dir)
	if project.IsTerragrunt(s.dir) {
		chosen, prefersTofu = cmp.Or(chosen, os.Getenv("TG_TF_PATH")), true
	}
	if s.isUnit() {
		chosen = cmp.Or(chosen, s.module.Unit.Binary)
	}
	// A missing program is for the check to report, beside whatever else is missing.
	s.binary, s.binaryErr = s.proj.tools.FindTerraform(chosen, prefersTofu)
}

// awaitsCredentials holds for a unit whose files cannot be understood before signing in, which has failed. The check says why.
func (s *root0) awaitsCredentials() bool {
	return s.isUnit() && s.module.Unit.Unsettled && s.proj.homes[s.dir].callerErr != nil &&
		!s.provider.ActsAs().NamesLogin() && !s.backend.ActsAs().NamesLogin()
}

// follow makes a root come after another, and after all that comes before that one.
func (s *root0) follow(earlier *root0) {
	for _, other := range append(slices.Clone(earlier.upstream), earlier) {
		if !slices.Contains(s.upstream, other) {
			s.upstream = append(s.upstream, other)
		}
	}
}

// environmentOf is the folder with which --root names a unit's environment.
func (u *proj) environmentOf(unitDir string) string {
	for _, dir := range u.all {
		places, _, _ := u.unitsIn(dir)
		for _, place := range places {
			if place.Dir == unitDir {
				return dir
			}
		}
	}
	return unitDir
}

func (s *root0) dependsOn(unit *root0) bool {
	return s.isUnit() && slices.ContainsFunc(s.module.Unit.Dependencies, func(on project.Dependency) bool { return on.Dir == unit.dir })
}

func (s *root0) unit() terragrunt.Unit {
	return terragrunt.Unit{Program: s.proj.terragrunt, Dir: s.dir, Terraform: s.binary.Path}
}
