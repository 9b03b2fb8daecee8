package steps

import (
	"os"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
)

// Where the checkout keeps states, and what else in those buckets looks like one.

// statePlace is a backend, with each of its workspaces.
type statePlace struct {
	root        *stack // nil where no root of the checkout is known to keep its state there
	backend     project.Backend
	backendFile string // that leads the root there, or ""
}

// statePlaces has the backends of the checkout's roots, and those that tfhatch.yaml and backend files can give them. This root's comes first, and those of more come last.
func (s *stack) statePlaces(more ...*stack) (places []statePlace) {
	add := func(place statePlace) {
		isSame := func(known statePlace) bool {
			a, b := known.backend, place.backend
			return a.Identity == b.Identity && a.WorkspacePrefix == b.WorkspacePrefix && a.Path == b.Path && (a.IsComplete() || known.root == place.root)
		}
		if !slices.ContainsFunc(places, isSame) {
			places = append(places, place)
		}
	}
	for _, root := range slices.Concat([]*stack{s}, s.leftAlone, s.everyRoot(), more) {
		own := append([]statePlace{{root: root, backend: root.backend}}, root.otherBackends()...)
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
func (u *up) unitsLeftOut() (units []*stack) {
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

func (s *stack) otherBackends() (places []statePlace) {
	if s.isUnit() {
		return nil
	}
	add := func(file string, args []project.VarArg) {
		// Settings that cannot be read have led no init anywhere.
		if backend, err := s.module.BackendWith(args); err == nil {
			places = append(places, statePlace{s, backend, file})
		}
	}
	for _, file := range s.module.BackendFiles(s.valueFiles()) {
		add(file, append(slices.Clone(s.backendConfig), project.VarArg{File: file}))
	}
	for _, entry := range s.entries() {
		add("", s.savedSettings(&entry).backendConfig)
	}
	return places
}
