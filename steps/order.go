package steps

import "slices"

// What waits for what, where that shows only as the run goes: a remote module
// may turn out to run an image, or to scale the service that ecspresso creates.

func (u *up) pushOf(img *image) push {
	for _, s := range u.stacks {
		if address := s.module.RepositoryFor(img.Image); address != "" {
			return push{img.pushID(), s.order, s.module.Defers(address)}
		}
	}
	return push{id: img.pushID()}
}

// noteWaits comes after each change to the root's images, or to what it holds back.
func (s *stack) noteWaits() {
	now := waits{stores: s.module.HasRepositories(), isUnread: s.module.HasUnreadParts() && !s.initialised && !s.isLeftAsItIs}
	if s.isUnit() {
		makers, seeks := s.makersOfNamedServices()
		now.seeks = seeks
		for _, maker := range makers {
			if order := s.run.of(maker).order; !order.comesAfter(s.order) {
				now.follows = append(now.follows, order)
			}
		}
	}
	for _, img := range s.images {
		if s.owns(img) {
			now.pushes = append(now.pushes, s.run.pushOf(img))
		}
		if !img.outside {
			now.steps = append(now.steps, img.pushID())
		}
	}
	for _, g := range s.run.gates {
		switch {
		// The graph has been made to wait for it, even if a remote module turns out not to.
		case !slices.Contains(s.module.Gates, g.id) && !slices.Contains(s.order.waits().steps, g.id):
		case g.isStep():
			now.steps = append(now.steps, g.id)
		default: // Terraform runs it, once its images are there
			for _, img := range s.run.serviceOf(g).images() {
				now.steps = append(now.steps, img.pushID())
			}
		}
	}
	for _, g := range s.run.gates {
		// The service comes with the apply of the root that runs ecspresso.
		if d := g.deployer; d != nil && d.byRoot != nil && s.isUnit() && slices.Contains(s.module.Gates, g.id) && !s.run.of(d.byRoot).order.comesAfter(s.order) {
			now.follows = append(now.follows, s.run.of(d.byRoot).order)
		}
	}
	s.order.note(now)
}

func (u *up) graph() (all graph) {
	for _, s := range u.stacks {
		all = append(all, s.order)
	}
	return all
}
