package steps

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
func chooseTags(u *proj) error {
	isChanged := false
	for _, s := range u.stacks {
		if s.module.LeavesTagsOpen() && !s.isOutside {
			s.inputs.OwnTag = project.OwnTag{Name: ownTag(s), UnitsDir: u.environmentDir}
			isChanged = isChanged || s.inputs.OwnTag.Name != ""
		}
	}
	if !isChanged {
		return nil
	}
	for _, s := range u.stacks {
		// An earlier root's outputs may name its image.
		for i, earlier := range s.inputs.Earlier {
			s.inputs.Earlier[i] = u.stackIn(earlier.Dir).module
		}
		if err := s.readFiles(u.cache); err != nil {
			return err
		}
	}
	return nil
}

// outsideTag is the tag of an image that only ecspresso's files name.
func outsideTag(s *root0) string {
	ownsRepository := slices.ContainsFunc(s.proj.stacks, func(other *root0) bool {
		return (other == s || (other.isUnit() && !other.isOutside)) && other.module.HasRepositories()
	})
	if !ownsRepository {
		if tag := ownTag(s); tag != "" {
			return tag
		}
	}
	return "latest"
}

// ownTag is "" where nothing shows that there is another environment.
func ownTag(s *root0) string {
	folder, backend := folderNames(s), backendNames(s)
	names := slices.Concat(folder, backend)
	if s.workspace.Text != "default" {
		names = append(names, s.workspace.Text)
	} else if backend == nil && (folder == nil || s.backend.ExtraConfig != nil) {
		names = append(names, varFileNames(s)...)
	}
	return project.TagOf(slices.Compact(names)...)
}

// folderNames tell the root from the others that may run the same images.
func folderNames(s *root0) []string {
	own, ownShape := sync.OnceValue(func() *project.Root { return withItsSupplies(s) }), s.shape()
	others := slices.DeleteFunc(slices.Concat(s.proj.leftAlone, s.proj.everyRoot()), func(other *root0) bool {
		switch {
		case other.dir == s.dir || (s.isUnit() && checkout.Within(s.proj.environmentDir, other.dir)):
			return true
		case len(s.module.Images) == 0 || (len(other.module.Images) == 0 && other.module.HasUnreadParts()):
			// The images are in a remote module, or in ecspresso's files.
			return !ownShape.declaresAlike(other.shape())
		}
		return len(other.module.Images) == 0 || !own().MayShareImages(withItsSupplies(other)) || (!s.isUnit() && isPartWith(s, other))
	})
	// Where each environment has several such roots, they share the tag, and so the build.
	others = checkout.Preferring(others, func(other *root0) bool { return sharesAny(ownShape.workloads, other.shape().workloads) })
	var paths [][]string
	for _, other := range others {
		paths = append(paths, partsOf(s.Top, s.proj.environmentOf(other.dir)))
	}
	return namesAmong(partsOf(s.Top, s.proj.environmentOf(s.dir)), paths)
}

// isPartWith holds for two roots that run different things of one environment, such as a service and its job.
func isPartWith(s *root0, other *root0) bool {
	own, its := s.shape(), other.shape()
	return len(own.workloads) > 0 && len(its.workloads) > 0 && !sharesAny(own.workloads, its.workloads) &&
		(isLinkedWith(s, other) || !sharesAny(own.kinds, its.kinds)) && !s.isRivalOf(other)
}

func isLinkedWith(s *root0, other *root0) bool {
	return len(stateLinks(s, other))+len(stateLinks(other, s)) > 0
}

// withItsSupplies reads the root as if all that it needs were applied with it, so that the answer is the same in every run.
func withItsSupplies(s *root0) *project.Root {
	inputs := s.inputs
	inputs.Earlier, inputs.Existing, inputs.Gates, inputs.OwnTag, inputs.Cache = nil, nil, nil, project.OwnTag{}, s.proj.cache
	if s.isUnit() {
		for _, other := range s.proj.everyRoot() {
			if s.dependsOn(other) {
				inputs.Earlier = append(inputs.Earlier, other.module)
			}
		}
	} else {
		for _, n := range findNeeds(s.proj.readAlone(s.dir)) {
			inputs.Earlier = append(inputs.Earlier, neighbour(s, n).module)
		}
	}
	inputs.Earlier = slices.DeleteFunc(inputs.Earlier, func(root *project.Root) bool { return root == nil })
	if root, err := project.Read(s.dir, inputs); err == nil {
		return root
	}
	return s.module
}

// backendNames tell the backend from the others that the root may be given. They are the same whether a file or flags have given it.
func backendNames(s *root0) []string {
	if s.isUnit() {
		return nil
	}
	var ofFiles [][]string
	isAmongFiles, hasOthers := false, false
	for _, place := range otherBackends(s) {
		switch isOwn := place.backend.Identity == s.backend.Identity; {
		case isOwn:
			isAmongFiles = isAmongFiles || place.backendFile != ""
		case place.backendFile != "":
			ofFiles, hasOthers = append(ofFiles, partsOfBackend(place.backend)), true
		default:
			hasOthers = hasOthers || place.backend.IsComplete()
		}
	}
	written, _ := s.module.BackendWith(nil) // the root has been read with it
	isPlaceGiven := written.Prefix != s.backend.Prefix || written.Path != s.backend.Path || s.module.BackendUsesVariables()
	switch {
	case isAmongFiles && len(ofFiles) > 0:
		return namesAmong(partsOfBackend(s.backend), ofFiles)
	case written.Identity == s.backend.Identity && !isPlaceGiven, !hasOthers && (isAmongFiles || !isPlaceGiven):
		return nil
	case s.backend.Type == "local":
		return []string{strings.Join(partsOf(s.dir, s.backend.Path), "/")}
	}
	// With no other to compare it with, all of it counts.
	return []string{path.Join(s.backend.Bucket, s.backend.Prefix) + "/"}
}

func partsOfBackend(backend project.Backend) []string {
	return strings.Split(path.Join(backend.Bucket, strings.TrimSuffix(backend.Prefix, ".tfstate")), "/")
}

// varFileNames tell the chosen files of values from their alternatives.
func varFileNames(s *root0) (names []string) {
	parts := func(file string) []string {
		return partsOf(s.Top, strings.TrimSuffix(strings.TrimSuffix(file, ".json"), ".tfvars"))
	}
	chosen := slices.DeleteFunc(s.varFiles(), isAnswersFile)
	for _, file := range slices.Sorted(slices.Values(chosen)) {
		var alternatives [][]string
		for _, other := range s.module.VarFiles(s.proj.valueFiles()) {
			if !isAnswersFile(other) && !slices.Contains(chosen, other) && project.AreAlternatives(file, other) {
				alternatives = append(alternatives, parts(other))
			}
		}
		names = append(names, namesAmong(parts(file), alternatives)...)
	}
	return names
}

func partsOf(top, path string) []string {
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
