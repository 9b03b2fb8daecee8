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

// What waits for what, where that shows only as the run goes: a remote module
// may turn out to run an image, or to scale the service that ecspresso creates.

func (run *Run) PushOf(img *images.Image) schedule.Push {
	for _, s := range run.Sessions {
		if address := s.Module.RepositoryFor(img.Image); address != "" {
			return schedule.Push{ID: img.PushID(), Store: s.Order, IsHeld: s.Module.Defers(address)}
		}
	}
	return schedule.Push{ID: img.PushID()}
}

// NoteWaits comes after each change to a root's images, or to what it holds back. The step's own roots
// go last: the others wait for them to be read, and may now have to wait for what they make.
func (run *Run) NoteWaits() {
	run.mu.Lock()
	defer run.mu.Unlock()
	run.exchange()
	for _, isOwn := range []bool{false, true} {
		for _, s := range run.Sessions {
			if run.Owns(s) == isOwn {
				s.noteWaits()
			}
		}
	}
}

func (s *Session) noteWaits() {
	now := schedule.Waits{Stores: s.Module.HasRepositories(), IsUnread: s.Module.HasUnreadParts() && !s.Initialised && !s.IsLeftAsItIs}
	if s.IsUnit() {
		makers, seeks := s.MakersOfNamedServices()
		now.Seeks = seeks
		for _, maker := range makers {
			if order := s.Run.Of(maker).Order; !order.ComesAfter(s.Order) {
				now.Follows = append(now.Follows, order)
			}
		}
	}
	for _, img := range s.Images {
		if s.Owns(img) {
			now.Pushes = append(now.Pushes, s.Run.PushOf(img))
		}
		if !img.IsExternal {
			now.Steps = append(now.Steps, img.PushID())
		}
	}
	for _, g := range s.Run.ExternalSteps {
		switch {
		// The graph has been made to wait for it, even if a remote module turns out not to.
		case !slices.Contains(s.Module.ExternalSteps, g.ID) && !slices.Contains(s.Order.Waits().Steps, g.ID):
		case g.IsStep():
			now.Steps = append(now.Steps, g.ID)
		default: // Terraform runs it, once its images are there
			for _, img := range s.Run.ServiceOf(g).Images() {
				now.Steps = append(now.Steps, img.PushID())
			}
		}
	}
	for _, g := range s.Run.ExternalSteps {
		// The service comes with the apply of the root that runs ecspresso.
		if d := g.Service; d != nil && d.ByRoot != nil && s.IsUnit() && slices.Contains(s.Module.ExternalSteps, g.ID) && !s.Run.Of(d.ByRoot).Order.ComesAfter(s.Order) {
			now.Follows = append(now.Follows, s.Run.Of(d.ByRoot).Order)
		}
	}
	s.Order.Note(now)
}
