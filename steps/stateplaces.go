package steps

import (
	"os"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// Where the checkout keeps states, and what else in those buckets looks like one.

// statePlace is a backend, with each of its workspaces.
type statePlace struct {
	root        *root0 // nil where no root of the checkout is known to keep its state there
	backend     project.Backend
	backendFile string // that leads the root there, or ""
}

// statePlaces has the backends of the checkout's roots, and those that tfhatch.yaml and backend files can give them. This root's comes first, and those of more come last.
func statePlaces(s *root0, more ...*root0) (places []statePlace) {
	add := func(place statePlace) {
		isSame := func(known statePlace) bool {
			a, b := known.backend, place.backend
			return a.Identity == b.Identity && a.WorkspacePrefix == b.WorkspacePrefix && a.Path == b.Path && (a.IsComplete() || known.root == place.root)
		}
		if !slices.ContainsFunc(places, isSame) {
			places = append(places, place)
		}
	}
	for _, root := range slices.Concat([]*root0{s}, s.proj.leftAlone, s.proj.everyRoot(), more) {
		own := append([]statePlace{{root: root, backend: root.backend}}, otherBackends(root)...)
		hasComplete := slices.ContainsFunc(own, func(place statePlace) bool { return place.backend.IsComplete() })
		for _, place := range own {
			if place.backend.IsComplete() || !hasComplete {
				add(place)
			}
		}
	}
	return places
}

// unitsLeftOut are those that the run's environment excludes. They may have been applied before that.
func unitsLeftOut(u *proj) (units []*root0) {
	if !u.hasUnits() {
		return nil
	}
	for _, excluded := range project.ExcludedUnits(u.environmentDir, project.Inputs{LookupEnv: os.LookupEnv, Cache: u.cache}) {
		unit := u.prepare(excluded.Dir, false, rootSettings{})
		if unit.inputs.CallerAccount = u.main.inputs.CallerAccount; unit.readFiles(u.cache) == nil {
			units = append(units, unit)
		}
	}
	return units
}

func otherBackends(s *root0) (places []statePlace) {
	if s.isUnit() {
		return nil
	}
	add := func(file string, args []project.VarArg) {
		// Settings that cannot be read have led no init anywhere.
		if backend, err := s.module.BackendWith(args); err == nil {
			places = append(places, statePlace{s, backend, file})
		}
	}
	for _, file := range s.module.BackendFiles(s.proj.valueFiles()) {
		add(file, append(slices.Clone(s.backendConfig), project.VarArg{File: file}))
	}
	for _, entry := range s.entries() {
		add("", s.proj.savedSettings(&entry).backendConfig)
	}
	return places
}

func (u *proj) everyRoot() []*root0 { return slices.Concat(u.stacks, u.otherRoots()) }

// everyBackend takes in those of the environments that differ only by a backend's settings.
func everyBackend(u *proj) (backends []project.Backend) {
	for _, place := range statePlaces(u.main) {
		backends = append(backends, place.backend)
	}
	return backends
}

// checkStatesApart stops two roots from taking each other's resources for their own.
func checkStatesApart(u *proj) error {
	if !u.offline && slices.ContainsFunc(u.stacks, (*root0).hasStore) {
		u.otherRoots() // read now, since the checks that need them run side by side
	}
	for _, s := range u.stacks {
		for _, other := range slices.Concat(u.stacks, u.leftAlone) {
			if other != s && s.backend.Bucket != "" && !s.lacksPlace() && s.backend.Identity == other.backend.Identity && s.workspace.Text == other.workspace.Text {
				return &runner.Failure{
					ID: "shared-state", Where: u.Where(s.backend.Place), NeedsInput: true,
					Summary: u.Shown(s.dir) + " and " + u.Shown(other.dir) + " would keep their state in the same place, " + s.backend.Identity + ".",
					Fix:     "Give each a " + s.backend.PlaceSetting() + " of its own, in its backend block or in tfhatch.yaml.",
				}
			}
		}
	}
	return nil
}
