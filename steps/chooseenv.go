package steps

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// Choosing among the environments of tfhatch.yaml. A run takes all of one, or nothing of any.

// environmentChoice is where a run stands among the environments of tfhatch.yaml.
type environmentChoice struct {
	name   sourced.Value       // zero while it has none
	stored *config.Environment // nil for one that the file does not have
	open   []string            // those to choose from, while that is open
}

// namedEnvironment is the name under which tfhatch.yaml holds this run's environment, or "". It is a label for
// people: a deployed environment can be given one later, so neither an image's tag nor a checkpoint may depend on it.
func (u *proj) namedEnvironment() string {
	if u.env.stored != nil && u.env.stored.Unnamed && u.opts.Env == "" {
		return ""
	}
	return u.env.name.Text
}

// askedFor is the name that the user has given or picked.
func askedFor(u *proj) sourced.Value {
	return cmp.Or(sourced.By(answered, u.answers.environment), sourced.By("--env", u.opts.Env))
}

// rootOfEnvironment is the root that the named environments settle on, when nothing else names one.
// Where they leave the choice open, it returns their names instead.
func rootOfEnvironment(u *proj) (root sourced.Value, open []string) {
	if asked := askedFor(u); asked.Text != "" {
		if stored := u.config.Environment(asked.Text); stored != nil {
			return u.fromConfig(stored.Roots[0].Path), nil
		}
		return u.rootFromConfig(), nil
	}
	if root := u.rootFromConfig(); root.Text != "" {
		return root, nil
	}
	// Like the file's root, they give way to the folder that the user is in.
	offered := slices.DeleteFunc(slices.Clone(u.config.Environments), func(e config.Environment) bool {
		return filepath.Dir(u.config.Path) != u.opts.Dir && !slices.Contains(u.near, e.Roots[0].Path.Value)
	})
	if !slices.ContainsFunc(offered, isNamed) {
		return sourced.Value{}, nil
	}
	if slices.ContainsFunc(offered, isUnnamed) {
		// An entry of roots may be for a root that only goes with another.
		independent := u.independentRoots()
		offered = slices.DeleteFunc(offered, func(e config.Environment) bool {
			return e.Unnamed && !slices.Contains(independent, e.Roots[0].Path.Value)
		})
	}
	var fits []fit
	for _, e := range offered {
		// A file that is found from another root's folder only is not for this one.
		if s, flags, err := flagsFor(u, e.Roots[0].Path.Value); err == nil {
			fits = append(fits, fitOf(s, e, flags))
		}
	}
	chosen, open := bestFit(fits)
	if chosen != "" {
		root = u.fromConfig(u.config.Environment(chosen).Roots[0].Path)
	}
	return root, open
}

func isNamed(e config.Environment) bool   { return !e.Unnamed }
func isUnnamed(e config.Environment) bool { return e.Unnamed }

// flagsFor gives the flags as they would be if dir were the chosen root.
func flagsFor(u *proj, dir string) (*root0, rootSettings, error) {
	s := &root0{proj: u, Paths: u.Paths, dir: dir, isMain: true}
	flags, err := s.flagSettings()
	return s, flags, err
}

// chooseEnvironment settles u.env for a run of the root in dir.
func chooseEnvironment(u *proj, dir string) error {
	u.env = environmentChoice{}
	if len(u.config.Environments) > 0 {
		defer clear(u.alone) // they were read without it
	}
	s, flags, err := flagsFor(u, dir)
	if err != nil && !project.IsTerragrunt(dir) { // each unit looks for the files by itself
		return err
	}
	asked := askedFor(u)
	switch stored := u.config.Environment(asked.Text); {
	case stored != nil:
		u.env = environmentChoice{name: asked, stored: stored}
		return checkFlagsFit(s, *stored, flags)
	case asked.Source == "--env":
		u.env = environmentChoice{name: asked, stored: renamedAs(s, asked.Text, flags)}
	case asked.Text != "":
		u.env.name = asked
	default:
		u.env = chooseAmong(s, environments(s), flags)
	}
	return nil
}

// chooseAmong goes by what the flags have in common with each environment of this root.
func chooseAmong(s *root0, offered []config.Environment, given rootSettings) environmentChoice {
	choosesAgain := s.isMain && s.proj.answers.choosesAgain
	if !slices.ContainsFunc(offered, isNamed) && !choosesAgain {
		offered = entriesForWorkspace(offered, given.workspace.Text, selectedWorkspace(s))
	}
	var fits []fit
	for _, e := range offered {
		fits = append(fits, fitOf(s, e, given))
	}
	chosen, open := bestFit(fits)
	if choosesAgain && chosen != "" {
		chosen, open = "", namesOfFits(slices.DeleteFunc(fits, fit.differs))
	}
	stored := s.proj.config.Environment(chosen)
	if stored == nil {
		return environmentChoice{open: open}
	}
	return environmentChoice{name: s.proj.fromConfig(config.Text{Value: chosen, Line: stored.Line}), stored: stored}
}

// environments lists those that have settings for this root.
func environments(s *root0) []config.Environment {
	return slices.DeleteFunc(slices.Clone(s.proj.config.Environments), func(e config.Environment) bool { return entryIn(&e, s.dir) == nil })
}

// entries lists the root's settings in every environment.
func (s *root0) entries() (entries []config.Root) {
	for _, e := range environments(s) {
		entries = append(entries, *entryIn(&e, s.dir))
	}
	return entries
}

func entryIn(e *config.Environment, dir string) *config.Root {
	if e == nil {
		return nil
	}
	if i := slices.IndexFunc(e.Roots, func(root config.Root) bool { return checkout.SameFile(root.Path.Value, dir) }); i >= 0 {
		return &e.Roots[i]
	}
	return nil
}

// environmentOfRoot is the one that this root takes its settings from. A root that goes with the chosen
// one, and that the run's environment does not mention, may have its own, or be shared with another.
func environmentOfRoot(s *root0, flags, suggested rootSettings) environmentChoice {
	if s.isMain || entryIn(s.proj.env.stored, s.dir) != nil {
		return s.proj.env
	}
	if stored := s.proj.config.Environment(s.proj.answers.of(s.dir).environment); stored != nil {
		return environmentChoice{stored: stored}
	}
	flags.workspace = cmp.Or(s.proj.answers.of(s.dir).workspace, suggested.workspace)
	for _, arg := range suggested.backendConfig {
		if project.IsPlaceSetting(arg.Name) {
			flags.backendConfig = append(flags.backendConfig, arg)
		}
	}
	var own, shared []config.Environment
	for _, e := range environments(s) {
		if entry := entryIn(&e, s.dir); entry == &e.Roots[0] {
			own = append(own, e)
		} else if !placesState(*entry) && cmp.Or(entry.Workspace.Value, "default") == cmp.Or(flags.workspace.Text, "default") {
			shared = []config.Environment{e}
		}
	}
	if len(own) == 0 {
		own = shared
	}
	return chooseAmong(s, own, flags)
}

// renamedAs returns the environment that a new name is for, if the run has the state and the values of one that has no real name yet.
func renamedAs(s *root0, name string, flags rootSettings) *config.Environment {
	if s.proj.answers.isRenamed != nil && !*s.proj.answers.isRenamed {
		return nil
	}
	for _, e := range environments(s) {
		isMadeUp := e.Unnamed || e.Name == "default" || slices.Contains(strings.Split(e.Name, "-"), name)
		changesValue := slices.ContainsFunc(flags.vars, func(arg project.VarArg) bool {
			return slices.ContainsFunc(varFilesOf(e), func(file string) bool { return project.SetsOtherwise(file, arg.Name, arg.Value) })
		})
		flags.workspace.Text = cmp.Or(flags.workspace.Text, selectedWorkspace(s))
		if isMadeUp && !changesValue && checkout.SameFile(e.Roots[0].Path.Value, s.dir) && hasStateOf(s, e, flags) && !fitOf(s, e, flags).differs() {
			return s.proj.config.Environment(e.Name)
		}
	}
	return nil
}

// checkEnvironmentName refuses a name that tfhatch.yaml lacks, unless it is to be saved.
func checkEnvironmentName(u *proj) error {
	name := u.opts.Env
	failure := &runner.Failure{ID: "unknown-environment", NeedsInput: true}
	switch {
	case name == "" || u.config.Environment(name) != nil:
		return nil
	case !config.IsName(name):
		failure.ID, failure.Summary, failure.Fix = "bad-flag", fmt.Sprintf("%q cannot be the name of an environment.", name), "Use "+config.NameRule+"."
		return failure
	case u.opts.Save:
		return nil
	}
	var known []string
	for _, e := range u.config.Environments {
		known = append(known, e.Name)
	}
	add := "tfhatch up --env " + name + " --save"
	if len(known) == 0 {
		failure.Summary, failure.Fix = "There is no environment "+name+", as none has been saved in "+config.Name+".", "Leave out --env, or add it with: "+add
		return failure
	}
	failure.Summary, failure.Where = "There is no environment "+name+". The known ones are: "+strings.Join(known, ", ")+".", u.Shown(u.config.Path)
	failure.Fix = "Choose one of them, or add it with: " + add
	return failure
}

// checkFlagsFit stops flags that would lead an environment's values to another's state, or the other way round.
func checkFlagsFit(s *root0, e config.Environment, flags rootSettings) error {
	failure := &runner.Failure{
		ID: "mixed-environments", Where: s.Where(diag.Place{File: s.proj.config.Path, Line: e.Line}), NeedsInput: true,
		Fix: "Leave that flag out. For another environment, name that one: --env NAME, with --save if it is new. To move " + e.Name + ", edit " + config.Name + ".",
	}
	entry := entryIn(&e, s.dir)
	if entry == nil {
		failure.Summary = fmt.Sprintf("The environment %s has the root %s, and --root names %s.", e.Name, s.Shown(e.Roots[0].Path.Value), s.Shown(s.dir))
		return failure
	}
	switch fit := fitOf(s, e, flags); differs {
	case fit.workspace:
		failure.Summary = fmt.Sprintf("The environment %s is in the workspace %s, and %s names %s.",
			e.Name, cmp.Or(entry.Workspace.Value, "default"), flags.workspace.Source, flags.workspace.Text)
	case fit.state:
		own, given := backendsOf(s, *entry, flags)
		failure.Summary = "--backend-config leads away from the state of the environment " + e.Name + "."
		if own.Bucket != "" {
			failure.Summary = fmt.Sprintf("The environment %s keeps its state in %s, and --backend-config leads to %s.", e.Name, own.Identity, given.Identity)
		}
	case fit.values:
		file, own := foreignFile(s, e, flags)
		failure.Summary = fmt.Sprintf("--var-file names %s, which belongs to another environment than %s.", s.Shown(file), e.Name)
		if own != "" {
			failure.Summary = fmt.Sprintf("--var-file names %s, which would replace the values that the environment %s has in %s.", s.Shown(file), e.Name, s.Shown(own))
			failure.Fix += "\nIf it is meant to change them, put --var-file " + shellescape.Quote(s.Shown(own)) + " before it."
		}
	default:
		return nil
	}
	return failure
}
