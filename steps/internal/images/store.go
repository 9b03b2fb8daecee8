package images

import (
	"slices"
	"sync"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
)

// Store has the run's images, and what builds them. Each step has one of its own, with copies as they were when it began.
type Store struct {
	*discover.Project
	Artifacts []*Artifact
	Engine    tools.Builder
	Builder   *docker.Builder // nil unless one is named

	shelf *Shelf
}

func (s *Store) NeedsBuild(a *Artifact) bool { return s.Opts.Rebuild || a.Rebuild || !a.FoundAtStart }

func (s *Store) ImageKeys() (keys []string) {
	for _, a := range s.Artifacts {
		keys = append(keys, a.Key)
	}
	return keys
}

// Shelf is what the stores of a run share. Its zero value is empty.
type Shelf struct {
	mu        sync.Mutex
	artifacts []Artifact
	engine    tools.Builder
	builder   *docker.Builder
}

// Open gives a step its store.
func (h *Shelf) Open(p *discover.Project) *Store {
	h.mu.Lock()
	defer h.mu.Unlock()
	s := &Store{Project: p, Engine: h.engine, Builder: h.builder, shelf: h}
	for _, a := range h.artifacts {
		s.Artifacts = append(s.Artifacts, &a)
	}
	return s
}

func (s *Store) share(change func(*Shelf)) {
	s.shelf.mu.Lock()
	defer s.shelf.mu.Unlock()
	change(s.shelf)
}

// Get returns the step's copy of an artifact, which another step may have added since this one began.
func (s *Store) Get(a *Artifact) *Artifact {
	if i := slices.IndexFunc(s.Artifacts, func(own *Artifact) bool { return own.Key == a.Key }); i >= 0 {
		return s.Artifacts[i]
	}
	s.Artifacts = append(s.Artifacts, new(*a))
	return s.Artifacts[len(s.Artifacts)-1]
}

// Add gives an artifact its key, and returns it. If the run has one for the same destination, it returns that.
func (s *Store) Add(a *Artifact) *Artifact {
	s.share(func(h *Shelf) {
		var keys []string
		for _, known := range h.artifacts {
			if keys = append(keys, known.Key); known.Destination == a.Destination {
				a = &known
				return
			}
		}
		a.Key = discover.UniqueKey(a.Spec.Name, keys)
		h.artifacts = append(h.artifacts, *a)
	})
	return s.Get(a)
}

// Put has later steps see an artifact as this one has changed it. Only one step at a time works on an artifact.
func (s *Store) Put(a *Artifact) {
	s.share(func(h *Shelf) {
		if i := slices.IndexFunc(h.artifacts, func(known Artifact) bool { return known.Key == a.Key }); i >= 0 {
			h.artifacts[i] = *a
		}
	})
}

// Drop takes artifacts out of the run.
func (s *Store) Drop(isDropped func(*Artifact) bool) {
	s.Artifacts = slices.DeleteFunc(s.Artifacts, isDropped)
	s.share(func(h *Shelf) {
		h.artifacts = slices.DeleteFunc(h.artifacts, func(a Artifact) bool { return isDropped(&a) })
	})
}
