package steps

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc"

	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/ecspresso"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// survey looks through the checkout, and narrows its roots to the candidates
// for a deploy. It needs no network and asks nothing.
func (u *proj) survey() error {
	u.cache, u.alone = project.Cache{}, map[string]*root0{}
	u.valueFiles = sync.OnceValue(func() []string { return project.ValueFiles(u.Top) })
	u.foundConfigs = sync.OnceValue(func() []string { return ecspresso.Find(u.Top) })
	var searches conc.WaitGroup
	searches.Go(func() { u.catalog = builds.Scan(u.opts.Dir) })
	u.near, u.all = project.FindRoots(u.opts.Dir, u.cache)
	searches.Wait()
	if err := u.loadConfig(u.opts.Dir); err != nil {
		return err
	}

	u.env = environmentChoice{}
	if u.chosen = cmp.Or(u.answers.root, u.rootFromFlag()); u.chosen.Text == "" {
		u.chosen, u.env.open = rootOfEnvironment(u)
	}
	switch {
	case u.chosen.Text != "" && !project.HasConfig(u.chosen.Text):
		return &runner.Failure{
			ID: "no-terraform-files", Summary: "There are no Terraform files in " + u.Shown(u.chosen.Text) + ".", NeedsInput: true,
			Fix: "Give --root the folder that holds the .tf files, relative to the project's folder.",
		}
	case u.chosen.Text != "":
		u.candidates = []string{u.chosen.Text}
	case len(u.env.open) > 0:
		u.candidates = nil
		for _, name := range u.env.open {
			if dir := u.config.Environment(name).Roots[0].Path.Value; !slices.Contains(u.candidates, dir) {
				u.candidates = append(u.candidates, dir)
			}
		}
	case len(u.near) == 0:
		return &runner.Failure{
			ID: "no-terraform-files", Summary: "No Terraform files were found in " + u.opts.Dir + ".",
			Fix: "Run tfhatch in your project, or name its folder: tfhatch DIR\nTo write Terraform for an app that has none: tfhatch new\nTo try it without a project: tfhatch demo", NeedsInput: true,
		}
	default:
		u.candidates = u.independentRoots()
	}
	if len(u.candidates) > 1 {
		return checkEnvironmentName(u)
	}
	u.chosen.Text = u.candidates[0]
	if u.config.Path == "" {
		// Whoever saved it may have run tfhatch in the root.
		if err := u.loadConfig(u.chosen.Text); err != nil {
			return err
		} else if u.config.Path != "" {
			clear(u.alone) // they were read without it
		}
	}
	if err := checkEnvironmentName(u); err != nil || len(u.env.open) > 0 {
		return err
	}
	return chooseEnvironment(u, u.chosen.Text)
}

func (u *proj) loadConfig(from string) error {
	u.config = &config.File{}
	path := config.Find(from, u.Top)
	if path == "" {
		for _, dir := range []string{from, u.Top} {
			if misnamed := filepath.Join(dir, misnamedConfig); checkout.IsFile(misnamed) {
				return &diag.Error{Place: diag.Place{File: misnamed}, Summary: "This file is not read under that name.", Fix: "Rename it to " + config.Name + "."}
			}
		}
		return nil
	}
	file, err := config.Load(path)
	if err != nil {
		return err
	}
	// Passed over, a mistyped path would leave its root in the default environment.
	paths := []config.Text{file.Root}
	for _, e := range file.Environments {
		for _, entry := range e.Roots {
			paths = append(paths, entry.Path)
		}
	}
	for _, root := range paths {
		if root.Value != "" && !project.HasConfig(root.Value) {
			return &diag.Error{
				Place: diag.Place{File: path, Line: root.Line}, Summary: "There are no Terraform files in " + u.Shown(root.Value) + ".",
				Fix: "Name the folder that holds the .tf files, relative to this file.",
			}
		}
	}
	u.config = file
	return nil
}

func (u *proj) rootFromFlag() sourced.Value {
	if u.opts.Root == "" {
		return sourced.Value{}
	}
	dir := u.Resolve(u.opts.Root)
	// Through a link it is still the same root, with the same checkpoint.
	if i := slices.IndexFunc(u.all, func(known string) bool { return checkout.SameFile(known, dir) }); i >= 0 && !slices.Contains(u.all, dir) {
		dir = u.all[i]
	}
	return sourced.Value{Text: dir, Source: "--root"}
}

// rootFromConfig gives way to the folder that the user is in, if that has other roots.
func (u *proj) rootFromConfig() sourced.Value {
	root := u.fromConfig(u.config.Root)
	if filepath.Dir(u.config.Path) == u.opts.Dir || slices.Contains(u.near, root.Text) {
		return root
	}
	return sourced.Value{}
}

// rootWasNamed is set when the user pointed at the root itself, and not at the project around it.
func (u *proj) rootWasNamed() bool {
	return u.chosen.Source == "--root" || u.chosen.Text == u.opts.Dir
}

// independentRoots leaves out the roots that are deployed along with another. Those that run something come first.
func (u *proj) independentRoots() []string {
	if len(u.near) == 1 {
		return u.near
	}
	var deploying, others []string
	absorbed := map[string]bool{}
	for _, dir := range u.near {
		if u.readAlone(dir).mayDeploy() {
			deploying = append(deploying, dir)
		} else {
			others = append(others, dir)
		}
	}
	roots := slices.Concat(deploying, others)
	for _, dir := range roots {
		if absorbed[dir] {
			continue
		}
		s := u.readAlone(dir)
		chain, _ := chainOf(u, s) // a circle is reported once the root is chosen
		for _, other := range chain {
			if other != s && (!other.mayDeploy() || (s.mayDeploy() && !other.isRivalOf(s))) {
				absorbed[other.dir] = true
			}
		}
	}
	return checkout.Preferring(roots, func(dir string) bool { return !absorbed[dir] })
}

func (u *proj) readAlone(dir string) *root0 {
	if u.alone[dir] == nil && project.IsTerragrunt(dir) {
		u.alone[dir] = u.bareRoot(dir) // an environment is in no chain of roots
	} else if u.alone[dir] == nil {
		u.alone[dir] = u.open(dir, false, rootSettings{})
	}
	return u.alone[dir]
}

// downloadedModules is where an earlier init has put the remote modules, for a
// reader that runs none itself. A deploy waits for its own init, as they may be stale.
func (u *proj) downloadedModules(dir string) string {
	if !u.offline {
		return ""
	}
	return terraform.DefaultDataDir(dir)
}

// readChain reads all that a run of the root in dir takes in.
func (u *proj) readChain(dir string) error {
	u.main, u.stacks, u.leftAlone, u.gates, u.others = u.bareRoot(dir), nil, nil, nil, nil
	u.environmentDir, u.excludedCommands, u.leftOutConfigs = "", nil, nil
	places, isTerragrunt, err := u.unitsIn(dir)
	if err == nil && isTerragrunt {
		err = u.readUnits(dir, places)
	} else if err == nil {
		err = u.readRoots(dir)
	}
	if err == nil {
		err = chooseTags(u)
	}
	if err == nil {
		err = u.readGates()
	}
	if err != nil {
		if isTerragrunt || slices.ContainsFunc(u.stacks, func(s *root0) bool { return s.module == nil }) {
			u.stacks = nil
		}
		return err
	}
	for _, s := range slices.Concat(u.stacks, u.leftAlone) {
		if s != u.main && s.provider.Project == "" && s.cloudKind() == project.DefaultCloud && u.main.cloudKind() == project.DefaultCloud &&
			(!s.module.NeedsProject() || (s.isUnit() && s.module.Unit.SourceUnread)) {
			// It needs a project only for its state bucket.
			s.provider.Project, s.provider.ProjectSource = u.main.provider.Project, "as in "+u.Shown(u.main.dir)
		}
	}
	return nil
}

// readRoots reads the chosen root and the roots around it, each with what those before it supply.
func (u *proj) readRoots(dir string) error {
	u.main = u.open(dir, true, rootSettings{})
	if u.main.readErr != nil {
		return u.main.readErr
	}
	chain, err := chainOf(u, u.main)
	if err != nil {
		return err
	}
	for _, s := range chain {
		if s.readErr != nil {
			return s.readErr
		}
		s.inputs.Earlier, s.inputs.Existing = nil, nil
		for _, earlier := range u.stacks {
			s.inputs.Earlier = append(s.inputs.Earlier, earlier.module)
		}
		for _, existing := range u.leftAlone {
			s.inputs.Existing = append(s.inputs.Existing, existing.module)
		}
		if len(s.needs) > 0 && s.readFiles(u.cache) != nil {
			return s.readErr
		}
		s.upstream = slices.Clone(u.stacks)
		if s.isLeftAlone() {
			u.leftAlone = append(u.leftAlone, s)
		} else {
			u.stacks = append(u.stacks, s)
		}
	}
	return nil
}

// checkVariableNames catches a --var that no root declares.
func (u *proj) checkVariableNames(stacks []*root0) error {
	var declared []string
	for _, s := range stacks {
		if s.isUnit() && s.module.Unit.SourceUnread {
			return nil // more variables will show
		}
		for _, v := range s.module.Variables {
			declared = append(declared, v.Name)
		}
	}
	for _, setting := range u.opts.Vars {
		if setting.File == "" && !slices.Contains(declared, setting.Name) {
			return &diag.Error{
				Summary: fmt.Sprintf("--var sets %q, which this root does not declare.", setting.Name),
				Fix:     "Use one of its variables: " + strings.Join(slices.Compact(slices.Sorted(slices.Values(declared))), ", ") + ".",
			}
		}
	}
	return nil
}

const misnamedConfig = "tfhatch.yml"

// otherRoots are the roots and units of the checkout that are not in this run, as far as they can be read.
func (u *proj) otherRoots() []*root0 {
	if u.others != nil {
		return u.others
	}
	u.others = []*root0{}
	add := func(dir string, open func() *root0) {
		if isHere := func(s *root0) bool { return s.dir == dir }; !slices.ContainsFunc(slices.Concat(u.stacks, u.others), isHere) {
			if other := open(); other.module != nil {
				u.others = append(u.others, other)
			}
		}
	}
	for _, dir := range u.all {
		places, isTerragrunt, _ := u.unitsIn(dir)
		if !isTerragrunt {
			add(dir, func() *root0 { return u.readAlone(dir) })
		}
		for _, place := range places {
			add(place.Dir, func() *root0 {
				// As it would be with the same credentials.
				other := u.prepare(place.Dir, false, rootSettings{})
				other.inputs.CallerAccount = u.main.inputs.CallerAccount
				_ = other.readFiles(u.cache)
				return other
			})
		}
	}
	return u.others
}
