package tfroot

import (
	"maps"
	"slices"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
)

// Run is one step's view of the run. It has the sessions that the step owns, and snapshots of the others.
type Run struct {
	*discover.Project
	*Board
	Images            *images.Store
	Main              *Session   // of the chosen root
	Sessions          []*Session // one for each root that is applied, in order
	EcspressoServices []*Service

	owns Owner
}

// Restart begins afresh with a project that has just been read. The step must own all.
func (run *Run) Restart(p *discover.Project) {
	run.mu.Lock()
	defer run.mu.Unlock()
	run.project, run.sessions, run.snapshots = p, nil, make([]Session, len(p.Roots))
	for _, root := range p.Roots {
		run.sessions = append(run.sessions, run.NewSession(root))
	}
	run.Images.Drop(func(*images.Artifact) bool { return true })
	run.takeSessions()
	for _, s := range run.Sessions {
		for _, earlier := range s.Upstream {
			s.Order.Upstream = append(s.Order.Upstream, run.Of(earlier).Order)
			if slices.Contains(s.After, earlier) {
				s.Order.After = append(s.Order.After, run.Of(earlier).Order)
			}
		}
	}
	run.exchange()
}

// NewSession has seen nothing yet.
func (run *Run) NewSession(root *discover.Root) *Session {
	s := &Session{Root: root, Run: run, Approved: map[string]*terraform.Plan{}, Kept: map[string]string{}}
	s.Order = &schedule.Root{InfraID: s.ID(schedule.InfraID), ApplyID: s.ID(schedule.ApplyID), IsSplit: !s.IsUnit()}
	return s
}

func (run *Run) takeSessions() {
	run.Sessions, run.EcspressoServices = slices.Clone(run.sessions), nil
	for i, root := range run.project.Roots {
		if !run.owns(root) {
			run.Sessions[i] = &Session{}
		}
	}
	if len(run.Sessions) > 0 {
		for range run.project.Services() {
			run.EcspressoServices = append(run.EcspressoServices, &Service{})
		}
	}
	run.refresh()
}

// Sync puts the step's sessions on the board, and brings its view of the others up to date.
func (run *Run) Sync() {
	run.mu.Lock()
	defer run.mu.Unlock()
	run.exchange()
}

// Update replaces the project by one with something that has shown since it was read.
func (run *Run) Update(change func(*discover.Project)) {
	run.mu.Lock()
	defer run.mu.Unlock()
	run.project = run.project.With(change)
	run.exchange()
}

func (run *Run) exchange() {
	for i, s := range run.Sessions {
		if run.Owns(s) {
			run.snapshots[i] = s.snapshot()
		}
	}
	run.refresh()
}

// refresh changes the sessions and services in place, since the step holds pointers to them.
func (run *Run) refresh() {
	run.Project, run.Images.Project = run.project, run.project
	for i, s := range run.Sessions {
		if !run.owns(run.Roots[i]) {
			*s = run.snapshots[i].snapshot()
		}
		s.Root, s.Run = run.Roots[i], run
		for _, img := range s.Images {
			img.Artifact = run.Images.Get(img.Artifact)
		}
	}
	if run.Main = run.Of(run.MainRoot); run.Main == nil {
		run.Main = run.NewSession(run.MainRoot) // it could not be read
	}
	for i, d := range run.EcspressoServices {
		d.EcspressoService = run.Services()[i]
		d.Session = run.Of(d.Home)
	}
}

// snapshot shares with the session only what is replaced whole, and never edited.
func (s *Session) snapshot() Session {
	copied := *s
	copied.Kept, copied.Approved, copied.Images = maps.Clone(s.Kept), maps.Clone(s.Approved), nil
	for _, img := range s.Images {
		own := *img
		own.Artifact = new(*img.Artifact)
		copied.Images = append(copied.Images, &own)
	}
	return copied
}

// Owns reports whether what the step changes in a session lasts.
func (run *Run) Owns(s *Session) bool { return run.owns(s.Root) }

// Of is nil for a root that is not in the run.
func (run *Run) Of(root *discover.Root) *Session {
	if i := slices.IndexFunc(run.Sessions, func(s *Session) bool { return s.Dir == root.Dir }); i >= 0 {
		return run.Sessions[i]
	}
	return nil
}

// ServiceOf is nil for a command.
func (run *Run) ServiceOf(step *discover.ExternalStep) *Service {
	if i := slices.IndexFunc(run.EcspressoServices, func(d *Service) bool { return d.ID() == step.ID }); i >= 0 {
		return run.EcspressoServices[i]
	}
	return nil
}
