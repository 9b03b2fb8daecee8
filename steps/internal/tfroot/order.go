package tfroot

import (
	"slices"

	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
)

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
		case !slices.Contains(s.Module.Gates, g.ID) && !slices.Contains(s.Order.Waits().Steps, g.ID):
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
		if d := g.Service; d != nil && d.ByRoot != nil && s.IsUnit() && slices.Contains(s.Module.Gates, g.ID) && !s.Run.Of(d.ByRoot).Order.ComesAfter(s.Order) {
			now.Follows = append(now.Follows, s.Run.Of(d.ByRoot).Order)
		}
	}
	s.Order.Note(now)
}
