package steps

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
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
	return len(slices.DeleteFunc([]agreement{f.workspace, f.state, f.values}, func(own agreement) bool { return own != a }))
}

func (f fit) differs() bool { return f.count(differs) > 0 }

func namesOfFits(fits []fit) (names []string) {
	for _, f := range fits {
		names = append(names, f.name)
	}
	return names
}

// bestFit returns the one environment that the flags mean, or else those that they may mean. With neither, they mean a new one.
func bestFit(fits []fit) (chosen string, open []string) {
	possible := slices.DeleteFunc(slices.Clone(fits), fit.differs)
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
	shared := len(slices.DeleteFunc(slices.Clone(variables), func(name string) bool { return !slices.Contains(ofOther, name) }))
	return shared > 0 && 2*shared >= len(ofOther)
}

func selectedWorkspace(s *root0) string { return terraform.SelectedWorkspace(s.dir) }

// workspaceOf is "" for any.
func workspaceOf(e config.Environment, entry config.Root) string {
	if e.Unnamed {
		return entry.Workspace.Value
	}
	return cmp.Or(entry.Workspace.Value, "default")
}

func fitOf(s *root0, e config.Environment, given rootSettings) fit {
	f, entry := fit{name: e.Name}, *entryIn(&e, s.dir)
	if !project.IsTerragrunt(s.dir) {
		f.workspace, f.state = workspaceFit(workspaceOf(e, entry), given.workspace.Text, selectedWorkspace(s)), stateFit(s, e, entry, given)
	}
	if file, _ := foreignFile(s, e, given); file != "" {
		f.values = differs
	} else if slices.ContainsFunc(given.varFiles(), func(file string) bool { return isAmong(varFilesOf(e), file) }) {
		f.values = agrees
	}
	return f
}

func stateFit(s *root0, e config.Environment, entry config.Root, given rootSettings) agreement {
	if len(placing(given.backendConfig)) == 0 {
		return silent
	}
	own, led := backendsOf(s, entry, given)
	hasStore := own.InBucket()
	isCompleted := hasStore && !own.IsComplete() && cmp.Or(own.Bucket, led.Bucket) == led.Bucket && cmp.Or(own.Prefix, led.Prefix) == led.Prefix
	var words []string // of the flags that can choose among environments
	for _, arg := range given.backendConfig {
		if arg.File != "" || project.IsPlaceSetting(arg.Name) {
			words = append(words, checkout.Words(s.dir, cmp.Or(arg.File, filepath.Join(s.dir, arg.Value)))...)
		}
	}
	switch {
	case own.Identity == led.Identity:
		return agrees
	case !isCompleted && (!e.Unnamed || placesState(entry) || slices.ContainsFunc(varFilesOf(e), isAnswersFile)):
		return differs
	// What is left was written by hand, and leaves the place of its state to the flags.
	case len(words) == 0 || len(entry.VarFiles) == 0:
		return silent
	case !slices.ContainsFunc(checkout.Words("", e.Name), func(word string) bool { return !slices.Contains(words, word) }):
		return agrees
	case isCompleted && !hasAlternative(s, entry):
		return silent
	}
	return unclear
}

// hasAlternative reports whether the checkout has a file of values that could stand in the place of one of the entry's.
func hasAlternative(s *root0, entry config.Root) bool {
	return slices.ContainsFunc(s.proj.valueFiles(), func(file string) bool {
		return slices.ContainsFunc(entry.VarFiles, func(own config.Text) bool { return project.AreAlternatives(own.Value, file) })
	})
}

func placesState(entry config.Root) bool {
	return len(entry.BackendFiles)+len(entry.BackendSettings()) > 0
}

// choosesPlace reports whether settings of a backend can lead to one environment's state among several.
func choosesPlace(args []project.VarArg) bool {
	return slices.ContainsFunc(args, func(arg project.VarArg) bool { return arg.File != "" || project.IsPlaceSetting(arg.Name) })
}

// placing leaves out the backend's secrets, which say nothing of where the state is.
func placing(args []project.VarArg) []project.VarArg {
	return slices.DeleteFunc(slices.Clone(args), func(arg project.VarArg) bool {
		return arg.File == "" && secret.Is(secret.EntryName(arg.Name), arg.Value)
	})
}

// backendsOf gives the backend that an entry describes, and the one that the flags lead to from there.
func backendsOf(s *root0, entry config.Root, given rootSettings) (own, led project.Backend) {
	saved := s.proj.savedSettings(&entry).backendConfig
	own, led = backendWith(s, saved), backendWith(s, slices.Concat(saved, given.backendConfig))
	// A file that says by itself where the state is does not get the rest from the entry.
	if alone := backendWith(s, given.backendConfig); len(filesAmong(given.backendConfig)) > 0 && alone.IsComplete() && alone.Identity != backendWith(s, nil).Identity {
		led = alone
	}
	return own, led
}

// backendWith is zero where the files cannot be read, which reading the root then reports.
func backendWith(s *root0, args []project.VarArg) project.Backend {
	if s.bare == nil {
		probe := s.proj.bareRoot(s.dir)
		probe.chooseBinary()
		s.bare, _ = project.Read(s.dir, project.Inputs{Workspace: "default", Tofu: probe.binary.IsTofu() || probe.binaryErr != nil, LookupEnv: os.LookupEnv, Cache: s.proj.cache})
	}
	if s.bare == nil {
		return project.Backend{}
	}
	backend, _ := s.bare.BackendWith(placing(args))
	return backend
}

// hasStateOf reports whether settings lead, without the help of an environment, to its very state.
func hasStateOf(s *root0, e config.Environment, given rootSettings) bool {
	if project.IsTerragrunt(s.dir) {
		return true // its folder decides
	}
	entry := entryIn(&e, s.dir)
	if cmp.Or(entry.Workspace.Value, "default") != given.workspace.Text {
		return false
	}
	own := backendWith(s, s.proj.savedSettings(entry).backendConfig)
	isPlaced := own.IsComplete() || !own.InBucket()
	return isPlaced && own.Identity != "" && own.Identity == backendWith(s, given.backendConfig).Identity
}

func varFilesOf(e config.Environment) (files []string) {
	for _, root := range e.Roots {
		for _, file := range root.VarFiles {
			files = append(files, file.Value)
		}
	}
	return files
}

func isAmong(files []string, file string) bool {
	return slices.ContainsFunc(files, func(other string) bool { return other == file || checkout.SameFile(other, file) })
}

func isAnswersFile(file string) bool {
	name := filepath.Base(file)
	return strings.HasPrefix(name, "tfhatch.") && strings.HasSuffix(name, ".tfvars")
}

// ownerOfValues returns an environment that lists a file of values, or nil.
func ownerOfValues(u *proj, file string) *config.Environment {
	if i := slices.IndexFunc(u.config.Environments, func(e config.Environment) bool { return isAmong(varFilesOf(e), file) }); i >= 0 {
		return &u.config.Environments[i]
	}
	return nil
}

// foreignFile returns a given file of values that is not for the environment. own is the file of the environment
// that it would replace, or "" if another environment lists it. A file that is given after the one that it replaces is meant to.
func foreignFile(s *root0, e config.Environment, given rootSettings) (file, own string) {
	for _, file := range given.varFiles() {
		if isAmong(varFilesOf(e), file) {
			continue
		}
		// An entry of roots is one root's alone, and what goes with it has entries of its own.
		if owner := ownerOfValues(s.proj, file); owner != nil && (!owner.Unnamed || entryIn(owner, s.dir) != nil) {
			return file, ""
		}
		for _, own := range varFilesOf(e) {
			if !isAmong(given.varFiles(), own) && replaces(project.VariablesIn(file), project.VariablesIn(own)) {
				return file, own
			}
		}
	}
	return "", ""
}
