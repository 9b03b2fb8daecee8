package discover

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
)

// An environment's own tag is made of what sets its state apart: its folder, its backend and its workspace.
// Its name in tfhatch.yaml has no part in that, since it may be given one after it has been deployed.

// chooseTags reads again, with its environment's tag, each root that leaves a tag to tfhatch.
func chooseTags(p *Project) error {
	isChanged := false
	for _, r := range p.Roots {
		if r.Module.LeavesTagsOpen() && !r.IsOutside {
			r.Inputs.OwnTag = project.OwnTag{Name: ownTag(r), UnitsDir: p.EnvironmentDir}
			isChanged = isChanged || r.Inputs.OwnTag.Name != ""
		}
	}
	if !isChanged {
		return nil
	}
	for _, r := range p.Roots {
		// An earlier root's outputs may name its image.
		for i, earlier := range r.Inputs.Earlier {
			r.Inputs.Earlier[i] = p.RootIn(earlier.Dir).Module
		}
		if err := r.readFiles(p.Cache); err != nil {
			return err
		}
	}
	return nil
}

// externalTag is the tag of an image that only ecspresso's files name.
func externalTag(r *Root) string {
	ownsRepository := slices.ContainsFunc(r.Project.Roots, func(other *Root) bool {
		return (other == r || (other.IsUnit() && !other.IsOutside)) && other.Module.HasRepositories()
	})
	if !ownsRepository {
		if tag := ownTag(r); tag != "" {
			return tag
		}
	}
	return "latest"
}

// ownTag is "" where nothing shows that there is another environment.
func ownTag(r *Root) string {
	folder, backend := folderNames(r), backendNames(r)
	names := slices.Concat(folder, backend)
	if r.Workspace.Text != "default" {
		names = append(names, r.Workspace.Text)
	} else if backend == nil && (folder == nil || r.Backend.ExtraConfig != nil) {
		names = append(names, varFileNames(r)...)
	}
	return project.TagOf(slices.Compact(names)...)
}

// folderNames tell the root from the others that may run the same images.
func folderNames(r *Root) []string {
	own, ownShape := sync.OnceValue(func() *project.Root { return withItsUpstream(r) }), r.Shape()
	others := slices.DeleteFunc(slices.Concat(r.Project.LeftAlone, r.Project.EveryRoot()), func(other *Root) bool {
		switch {
		case other.Dir == r.Dir || (r.IsUnit() && checkout.Within(r.Project.EnvironmentDir, other.Dir)):
			return true
		case len(r.Module.Images) == 0 || (len(other.Module.Images) == 0 && other.Module.HasUnreadParts()):
			// The images are in a remote module, or in ecspresso's files.
			return !ownShape.declaresAlike(other.Shape())
		}
		return len(other.Module.Images) == 0 || !own().MayShareImages(withItsUpstream(other)) || (!r.IsUnit() && isPartWith(r, other))
	})
	// Where each environment has several such roots, they share the tag, and so the build.
	others = checkout.Preferring(others, func(other *Root) bool { return sharesAny(ownShape.workloads, other.Shape().workloads) })
	var paths [][]string
	for _, other := range others {
		paths = append(paths, PartsOf(r.Top, r.Project.EnvironmentOf(other.Dir)))
	}
	return namesAmong(PartsOf(r.Top, r.Project.EnvironmentOf(r.Dir)), paths)
}

// isPartWith holds for two roots that run different things of one environment, such as a service and its job.
func isPartWith(r *Root, other *Root) bool {
	own, its := r.Shape(), other.Shape()
	return len(own.workloads) > 0 && len(its.workloads) > 0 && !sharesAny(own.workloads, its.workloads) &&
		(isLinkedWith(r, other) || !sharesAny(own.kinds, its.kinds)) && !r.IsRivalOf(other)
}

func isLinkedWith(r *Root, other *Root) bool {
	return len(StateLinks(r, other))+len(StateLinks(other, r)) > 0
}

// withItsUpstream reads the root as if all that it needs were applied with it, so that the answer is the same in every run.
func withItsUpstream(r *Root) *project.Root {
	inputs := r.Inputs
	inputs.Earlier, inputs.Existing, inputs.ExternalSteps, inputs.OwnTag, inputs.Cache = nil, nil, nil, project.OwnTag{}, r.Project.Cache
	if r.IsUnit() {
		for _, other := range r.Project.EveryRoot() {
			if r.DependsOn(other) {
				inputs.Earlier = append(inputs.Earlier, other.Module)
			}
		}
	} else {
		for _, n := range findDependencies(r.Project.readAlone(r.Dir)) {
			inputs.Earlier = append(inputs.Earlier, neighbour(r, n).Module)
		}
	}
	inputs.Earlier = slices.DeleteFunc(inputs.Earlier, func(root *project.Root) bool { return root == nil })
	if root, err := project.Read(r.Dir, inputs); err == nil {
		return root
	}
	return r.Module
}

// backendNames tell the backend from the others that the root may be given. They are the same whether a file or flags have given it.
func backendNames(r *Root) []string {
	if r.IsUnit() {
		return nil
	}
	var ofFiles [][]string
	isAmongFiles, hasOthers := false, false
	for _, place := range otherBackends(r) {
		switch isOwn := place.Backend.Identity == r.Backend.Identity; {
		case isOwn:
			isAmongFiles = isAmongFiles || place.BackendFile != ""
		case place.BackendFile != "":
			ofFiles, hasOthers = append(ofFiles, partsOfBackend(place.Backend)), true
		default:
			hasOthers = hasOthers || place.Backend.IsComplete()
		}
	}
	written, _ := r.Module.BackendWith(nil) // the root has been read with it
	isPlaceGiven := written.Prefix != r.Backend.Prefix || written.Path != r.Backend.Path || r.Module.BackendUsesVariables()
	switch {
	case isAmongFiles && len(ofFiles) > 0:
		return namesAmong(partsOfBackend(r.Backend), ofFiles)
	case written.Identity == r.Backend.Identity && !isPlaceGiven, !hasOthers && (isAmongFiles || !isPlaceGiven):
		return nil
	case r.Backend.Type == "local":
		return []string{strings.Join(PartsOf(r.Dir, r.Backend.Path), "/")}
	}
	// With no other to compare it with, all of it counts.
	return []string{path.Join(r.Backend.Bucket, r.Backend.Prefix) + "/"}
}

func partsOfBackend(backend project.Backend) []string {
	return strings.Split(path.Join(backend.Bucket, strings.TrimSuffix(backend.Prefix, ".tfstate")), "/")
}

// varFileNames tell the chosen files of values from their alternatives.
func varFileNames(r *Root) (names []string) {
	parts := func(file string) []string {
		return PartsOf(r.Top, strings.TrimSuffix(strings.TrimSuffix(file, ".json"), ".tfvars"))
	}
	chosen := slices.DeleteFunc(r.VarFiles(), IsAnswersFile)
	for _, file := range slices.Sorted(slices.Values(chosen)) {
		var alternatives [][]string
		for _, other := range r.Module.VarFiles(r.Project.valueFiles()) {
			if !IsAnswersFile(other) && !slices.Contains(chosen, other) && project.AreAlternatives(file, other) {
				alternatives = append(alternatives, parts(other))
			}
		}
		names = append(names, namesAmong(parts(file), alternatives)...)
	}
	return names
}

func PartsOf(top, path string) []string {
	relative, _ := filepath.Rel(top, path)
	return strings.Split(filepath.ToSlash(relative), "/")
}

// namesAmong leaves out the parts with which all the paths begin and end. It is nil where there is no other path.
func namesAmong(own []string, others [][]string) []string {
	others = slices.DeleteFunc(slices.Clone(others), func(other []string) bool { return slices.Equal(other, own) })
	if len(others) == 0 {
		return nil
	}
	all := append([][]string{own}, others...)
	for _, fromEnd := range []bool{false, true} {
		edge := func(path []string) string {
			if fromEnd {
				return path[len(path)-1]
			}
			return path[0]
		}
		for !slices.ContainsFunc(all, func(path []string) bool { return len(path) == 1 || edge(path) != edge(all[0]) }) {
			for i, path := range all {
				if all[i] = path[1:]; fromEnd {
					all[i] = path[:len(path)-1]
				}
			}
		}
	}
	// A usual name is shorter to read, as long as it is this environment's alone.
	usual := func(path []string) string { return environmentIn(wordsOf(path...)) }
	if name := usual(all[0]); name != "" && !slices.ContainsFunc(all[1:], func(path []string) bool { return usual(path) == name }) {
		return []string{name}
	}
	return all[0]
}
