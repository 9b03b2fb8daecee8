package discover

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// How well flags fit a saved environment. It goes by states and by what files set, never by what a word means.

type agreement int

const (
	silent agreement = iota // the flags say nothing of it
	agrees
	unclear
	differs
)

// fit compares the flags with one environment.
type fit struct {
	name                     string
	workspace, state, values agreement
}

func (f fit) count(a agreement) int {
	return len(lists.Filter([]agreement{f.workspace, f.state, f.values}, func(own agreement) bool { return own == a }))
}

func (f fit) differs() bool { return f.count(differs) > 0 }

func namesOfFits(fits []fit) []string {
	return lists.Map(fits, func(f fit) string { return f.name })
}

// bestFit returns the one environment that the flags mean, or else those that they may mean. With neither, they mean a new one.
func bestFit(fits []fit) (chosen string, open []string) {
	possible := lists.Filter(fits, func(f fit) bool { return !f.differs() })
	if len(possible) == 0 {
		return "", nil
	}
	most := slices.MaxFunc(possible, func(a, b fit) int { return a.count(agrees) - b.count(agrees) }).count(agrees)
	best := slices.DeleteFunc(possible, func(f fit) bool { return f.count(agrees) < most })
	isClear := best[0].count(unclear) == 0 || best[0].workspace == agrees || best[0].values == agrees
	if len(best) == 1 && isClear && (most > 0 || len(fits) == 1) {
		return best[0].name, nil
	}
	return "", namesOfFits(best)
}

// entriesForWorkspace narrows a root's unnamed environments as format 1 does: by the workspace, even one that is only selected.
func entriesForWorkspace(entries []config.Environment, given, selected string) []config.Environment {
	for _, workspace := range []string{cmp.Or(given, selected), ""} {
		if i := slices.IndexFunc(entries, func(e config.Environment) bool { return e.Roots[0].Workspace.Value == workspace }); i >= 0 {
			return entries[i : i+1]
		}
	}
	if len(entries) == 1 && selected != "default" {
		return nil
	}
	return entries
}

// workspaceFit takes "" as saved for any workspace, and as given for none.
func workspaceFit(saved, given, selected string) agreement {
	switch {
	case saved == "":
		return silent
	case given == saved:
		return agrees
	case given != "":
		return differs
	case selected != "default" && selected != saved:
		return unclear
	}
	return silent
}

// replaces reports whether a file sets so many of another's variables that it stands in its place, and does not just adjust it.
func replaces(variables, ofOther []string) bool {
	inBoth := len(shared(variables, ofOther))
	return inBoth > 0 && 2*inBoth >= len(ofOther)
}

// WorkspaceOf is "" for any.
func WorkspaceOf(e config.Environment, entry config.Root) string {
	if e.Unnamed {
		return entry.Workspace.Value
	}
	return cmp.Or(entry.Workspace.Value, "default")
}

func fitOf(r *Root, e config.Environment, given RootSettings) fit {
	f, entry := fit{name: e.Name}, *EntryIn(&e, r.Dir)
	if !project.IsTerragrunt(r.Dir) {
		f.workspace, f.state = workspaceFit(WorkspaceOf(e, entry), given.Workspace.Text, terraform.SelectedWorkspace(r.Dir)), stateFit(r, e, entry, given)
	}
	if file, _ := foreignFile(r, e, given); file != "" {
		f.values = differs
	} else if slices.ContainsFunc(given.VarFiles(), func(file string) bool { return isAmong(varFilesOf(e), file) }) {
		f.values = agrees
	}
	return f
}

func stateFit(r *Root, e config.Environment, entry config.Root, given RootSettings) agreement {
	if len(placing(given.BackendConfig)) == 0 {
		return silent
	}
	own, led := backendsOf(r, entry, given)
	isCompleted := own.InBucket() && !own.IsComplete() && cmp.Or(own.Bucket, led.Bucket) == led.Bucket && cmp.Or(own.Prefix, led.Prefix) == led.Prefix
	var words []string // of the flags that can choose among environments
	for _, arg := range lists.Filter(given.BackendConfig, namesPlace) {
		words = append(words, checkout.Words(r.Dir, cmp.Or(arg.File, filepath.Join(r.Dir, arg.Value)))...)
	}
	switch {
	case own.Identity == led.Identity:
		return agrees
	case !isCompleted && (!e.Unnamed || placesState(entry) || slices.ContainsFunc(varFilesOf(e), IsAnswersFile)):
		return differs
	// What is left was written by hand, and leaves the place of its state to the flags.
	case len(words) == 0 || len(entry.VarFiles) == 0:
		return silent
	case len(lists.Without(checkout.Words("", e.Name), words)) == 0:
		return agrees
	case isCompleted && !hasAlternative(r, entry):
		return silent
	}
	return unclear
}

// hasAlternative reports whether the checkout has a file of values that could stand in the place of one of the entry's.
func hasAlternative(r *Root, entry config.Root) bool {
	return slices.ContainsFunc(r.Project.valueFiles(), func(file string) bool {
		return slices.ContainsFunc(entry.VarFiles, func(own config.Text) bool { return project.AreAlternatives(own.Value, file) })
	})
}

func placesState(entry config.Root) bool {
	return len(entry.BackendFiles)+len(entry.BackendSettings()) > 0
}

// namesPlace holds for a setting of a backend that can lead to one environment's state among several.
func namesPlace(arg project.VarArg) bool { return arg.File != "" || project.IsPlaceSetting(arg.Name) }

// ChoosesPlace reports whether one of a backend's settings can.
func ChoosesPlace(args []project.VarArg) bool { return slices.ContainsFunc(args, namesPlace) }

// placing leaves out the backend's secrets, which say nothing of where the state is.
func placing(args []project.VarArg) []project.VarArg {
	return lists.Filter(args, func(arg project.VarArg) bool {
		return arg.File != "" || !secret.Is(secret.EntryName(arg.Name), arg.Value)
	})
}

// backendsOf gives the backend that an entry describes, and the one that the flags lead to from there.
func backendsOf(r *Root, entry config.Root, given RootSettings) (own, led project.Backend) {
	saved := r.Project.savedSettings(&entry).BackendConfig
	own, led = backendWith(r, saved), backendWith(r, slices.Concat(saved, given.BackendConfig))
	// A file that says by itself where the state is does not get the rest from the entry.
	if alone := backendWith(r, given.BackendConfig); len(FilesAmong(given.BackendConfig)) > 0 && alone.IsComplete() && alone.Identity != backendWith(r, nil).Identity {
		led = alone
	}
	return own, led
}

// backendWith is zero where the files cannot be read, which reading the root then reports.
func backendWith(r *Root, args []project.VarArg) project.Backend {
	if r.bare == nil {
		probe := r.Project.BareRoot(r.Dir)
		probe.chooseBinary()
		r.bare, _ = project.Read(r.Dir, project.Inputs{Workspace: "default", Tofu: probe.Binary.IsTofu() || probe.BinaryErr != nil, LookupEnv: os.LookupEnv, Cache: r.Project.Cache})
	}
	if r.bare == nil {
		return project.Backend{}
	}
	backend, _ := r.bare.BackendWith(placing(args))
	return backend
}

// HasStateOf reports whether settings lead, without the help of an environment, to its very state.
func HasStateOf(r *Root, e config.Environment, given RootSettings) bool {
	if project.IsTerragrunt(r.Dir) {
		return true // its folder decides
	}
	entry := EntryIn(&e, r.Dir)
	if cmp.Or(entry.Workspace.Value, "default") != given.Workspace.Text {
		return false
	}
	own := backendWith(r, r.Project.savedSettings(entry).BackendConfig)
	isPlaced := own.IsComplete() || !own.InBucket()
	return isPlaced && own.Identity != "" && own.Identity == backendWith(r, given.BackendConfig).Identity
}

func varFilesOf(e config.Environment) (files []string) {
	for _, root := range e.Roots {
		files = append(files, ValuesOf(root.VarFiles)...)
	}
	return files
}

func isAmong(files []string, file string) bool {
	return slices.ContainsFunc(files, func(other string) bool { return other == file || checkout.SameFile(other, file) })
}

// OwnerOfValues returns an environment that lists a file of values, or nil.
func OwnerOfValues(p *Project, file string) *config.Environment {
	if i := slices.IndexFunc(p.Config.Environments, func(e config.Environment) bool { return isAmong(varFilesOf(e), file) }); i >= 0 {
		return &p.Config.Environments[i]
	}
	return nil
}

// foreignFile returns a given file of values that is not for the environment. own is the file of the environment
// that it would replace, or "" if another environment lists it. A file that is given after the one that it replaces is meant to.
func foreignFile(r *Root, e config.Environment, given RootSettings) (file, own string) {
	for _, file := range given.VarFiles() {
		if isAmong(varFilesOf(e), file) {
			continue
		}
		// An entry of roots is one root's alone, and what goes with it has entries of its own.
		if owner := OwnerOfValues(r.Project, file); owner != nil && (!owner.Unnamed || EntryIn(owner, r.Dir) != nil) {
			return file, ""
		}
		for _, own := range varFilesOf(e) {
			if !isAmong(given.VarFiles(), own) && replaces(project.VariablesIn(file), project.VariablesIn(own)) {
				return file, own
			}
		}
	}
	return "", ""
}
