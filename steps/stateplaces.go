package steps

import (
	"os"
	"path"
	"slices"
	"strings"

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
			return a.Identity == b.Identity && a.WorkspacePrefix == b.WorkspacePrefix && a.Path == b.Path && (isComplete(a) || known.root == place.root)
		}
		if !slices.ContainsFunc(places, isSame) {
			places = append(places, place)
		}
	}
	for _, root := range slices.Concat([]*stack{s}, s.leftAlone, s.everyRoot(), more) {
		own := append([]statePlace{{root: root, backend: root.backend}}, root.otherBackends()...)
		hasComplete := slices.ContainsFunc(own, func(place statePlace) bool { return isComplete(place.backend) })
		for _, place := range own {
			if isComplete(place.backend) || !hasComplete {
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
		if backend, err := s.root.BackendWith(args); err == nil {
			places = append(places, statePlace{s, backend, file})
		}
	}
	for _, file := range s.root.BackendFiles(s.valueFiles()) {
		add(file, append(slices.Clone(s.backendConfig), project.VarArg{File: file}))
	}
	for _, entry := range s.entries() {
		add("", s.savedSettings(&entry).backendConfig)
	}
	return places
}

// isComplete holds for a backend whose states tfhatch can find by itself.
func isComplete(backend project.Backend) bool {
	return backend.Type == "local" || (backend.Bucket != "" && (backend.Type == "gcs" || backend.Prefix != ""))
}

// stateAddress is the file, or the object's URL, in which a backend keeps a workspace's state.
func stateAddress(backend project.Backend, workspace string) string {
	switch {
	case backend.Type == "local":
		return backend.LocalState(workspace)
	case backend.Type == "gcs":
		return "gs://" + path.Join(backend.Bucket, backend.Prefix, workspace+".tfstate")
	case backend.Type == "s3" && workspace == "default":
		return "s3://" + path.Join(backend.Bucket, backend.Prefix)
	case backend.Type == "s3":
		return "s3://" + path.Join(backend.Bucket, backend.WorkspacePrefix, workspace, backend.Prefix)
	}
	return backend.Identity
}

// statesAmong picks the objects that may be states. Those that lie nearest to the backend's own come first.
func statesAmong(objects []string, backend project.Backend) []string {
	states := slices.DeleteFunc(slices.Clone(objects), func(name string) bool {
		// An s3 key may end in anything, and a team names its keys alike.
		isNamedAlike := backend.Type == "s3" && path.Ext(name) == path.Ext(backend.Prefix) && !strings.HasSuffix(name, "/")
		return !isStateFile(name) && !isNamedAlike
	})
	own := strings.Split(backend.Prefix, "/")
	nearness := func(name string) int {
		return len(slices.DeleteFunc(strings.Split(name, "/"), func(part string) bool { return !slices.Contains(own, part) }))
	}
	slices.SortStableFunc(states, func(a, b string) int { return nearness(b) - nearness(a) })
	return states
}

// backendOfObject gives the backend and the workspace whose state an object of the same bucket is.
func backendOfObject(backend project.Backend, object string) (project.Backend, string) {
	if backend.Type == "s3" {
		backend.Prefix, backend.Identity = object, bucketURL(backend)+"/"+object
		return backend, "default"
	}
	folder, file := path.Split(object)
	backend.Prefix = strings.TrimSuffix(folder, "/")
	backend.Identity = strings.TrimSuffix(bucketURL(backend)+"/"+backend.Prefix, "/")
	return backend, strings.TrimSuffix(file, ".tfstate")
}
