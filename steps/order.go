package steps

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// What waits for what, where that shows only as the run goes: a remote module
// may turn out to run an image, or to scale the service that ecspresso creates.

// waits is a root's part in the order. Each version is written whole, since the runner reads it between steps.
type waits struct {
	steps  []string // the pushes and gates that its full apply waits for
	pushes []push   // those that it makes
	// A unit may name by a string a service that another makes. follows has those that are known to, and
	// seeks is set while a name has no maker, which a unit that is still unread may turn out to be.
	follows         []*stack
	seeks, isUnread bool
	stores          bool // it may create a repository
}

// push is an image's step, and the root that creates its repository, if that is known.
type push struct {
	id     string
	store  *stack
	isHeld bool // the repository is among what that root holds back
}

func (u *up) pushOf(img *image) push {
	for _, s := range u.stacks {
		if address := s.module.RepositoryFor(img.Image); address != "" {
			return push{img.pushID(), s, s.module.Defers(address)}
		}
	}
	return push{id: img.pushID()}
}

// ended reports whether a step has ended well.
type ended = func(id string) bool

func all(ids []string, hasEnded ended) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return !hasEnded(id) })
}

func (s *stack) waits() waits {
	if known := s.noted.Load(); known != nil {
		return *known
	}
	return waits{}
}

// noteWaits comes after each change to the root's images, or to what it holds back.
func (s *stack) noteWaits() {
	now := waits{stores: s.module.HasRepositories(), isUnread: s.module.HasUnreadParts() && !s.initialised && !s.isLeftAsItIs}
	if s.isUnit() {
		now.follows, now.seeks = s.makersOfNamedServices()
	}
	for _, img := range s.images {
		if img.owner == s {
			now.pushes = append(now.pushes, s.pushOf(img))
		}
		if !img.outside {
			now.steps = append(now.steps, img.pushID())
		}
	}
	for _, g := range s.gates {
		switch {
		// The graph has been made to wait for it, even if a remote module turns out not to.
		case !slices.Contains(s.module.Gates, g.id) && !slices.Contains(s.waits().steps, g.id):
		case g.isStep():
			now.steps = append(now.steps, g.id)
		default: // Terraform runs it, once its images are there
			for _, img := range g.deployer.images() {
				now.steps = append(now.steps, img.pushID())
			}
		}
	}
	for _, g := range s.gates {
		// The service comes with the apply of the root that runs ecspresso.
		if d := g.deployer; d != nil && d.byRoot != nil && s.isUnit() && slices.Contains(s.module.Gates, g.id) && !d.byRoot.comesAfter(s) {
			now.follows = append(now.follows, d.byRoot)
		}
	}
	s.noted.Store(&now)
}

// waitsFor reports whether the root's full apply waits for one of the chosen steps.
func (s *stack) waitsFor(chosen func(id string) bool) bool {
	return slices.ContainsFunc(s.waits().steps, chosen) ||
		slices.ContainsFunc(s.waits().follows, func(maker *stack) bool { return maker.waitsFor(chosen) || maker.isBehind(chosen) })
}

// isBehind reports whether a root that comes before this one waits for one of the chosen steps.
func (s *stack) isBehind(chosen func(id string) bool) bool {
	return slices.ContainsFunc(s.upstream, func(earlier *stack) bool { return earlier.waitsFor(chosen) })
}

// hasGoneAsFarAs reports whether all of the root that does not wait for the chosen steps is applied.
func (s *stack) hasGoneAsFarAs(chosen func(id string) bool, hasEnded ended) bool {
	if s.waitsFor(chosen) {
		return !s.split || hasEnded(s.id(infraID))
	}
	return hasEnded(s.id(applyID))
}

func anyStep(string) bool { return true }

// mayApply is the condition of a full apply.
func (s *stack) mayApply(hasEnded ended) bool {
	own := s.waits()
	mayBeMaker := func(other *stack) bool {
		// One that cannot be read before this unit is applied is not waited for.
		return other.waits().isUnread && !hasEnded(other.id(infraID)) && !other.comesAfter(s) && !other.isBehind(anyStep) &&
			!slices.ContainsFunc(other.upstream, func(earlier *stack) bool { return earlier.waits().seeks })
	}
	return all(own.steps, hasEnded) && (!own.seeks || !slices.ContainsFunc(s.stacks, mayBeMaker)) &&
		!slices.ContainsFunc(own.follows, func(maker *stack) bool { return !hasEnded(maker.id(applyID)) })
}

func (s *stack) comesAfter(other *stack) bool {
	return s == other || slices.ContainsFunc(slices.Concat(s.after, s.waits().follows), func(earlier *stack) bool { return earlier.comesAfter(other) })
}

// makersOfNamedServices lists the units whose services this one names without depending on them.
func (s *stack) makersOfNamedServices() (makers []*stack, lacksOne bool) {
	for _, named := range s.module.NamedServices() {
		switch maker := s.makerOf(named); {
		case maker == nil:
			lacksOne = lacksOne || !s.isDeployed(named)
		case !maker.comesAfter(s) && !slices.Contains(s.upstream, maker):
			makers = append(makers, maker)
		}
	}
	return makers, lacksOne
}

func (u *up) makerOf(service project.ServiceName) *stack {
	for _, s := range u.stacks {
		if slices.ContainsFunc(s.module.Workloads, func(w project.Workload) bool { return w.IsService(service) }) {
			return s
		}
	}
	return nil
}

// isDeployed holds for a service that ecspresso deploys, or may.
func (u *up) isDeployed(service project.ServiceName) bool {
	return slices.ContainsFunc(u.deployers(), func(d *deployer) bool { return d.workload.Name == "" || d.workload.IsService(service) })
}

// mayPush holds once the image's repository is there or, where that is not known, every one that can be.
func (u *up) mayPush(p push) func(ended) bool {
	return func(hasEnded ended) bool {
		switch {
		case p.isHeld:
			return hasEnded(p.store.id(applyID))
		case p.store != nil:
			return p.store.hasGoneAsFarAs(anyStep, hasEnded)
		}
		return !slices.ContainsFunc(u.stacks, func(s *stack) bool {
			return s.waits().stores && !s.isBehind(anyStep) && !s.hasGoneAsFarAs(anyStep, hasEnded)
		})
	}
}

// mayPass holds once everything is applied and pushed that waits neither for a gate nor for a later one.
func (u *up) mayPass(g *gate) func(ended) bool {
	later := u.gates[slices.Index(u.gates, g):]
	isLater := func(id string) bool { return slices.ContainsFunc(later, func(g *gate) bool { return g.id == id }) }
	return func(hasEnded ended) bool {
		isDue := func(p push) bool {
			return !hasEnded(p.id) && (p.store == nil || (!p.store.isBehind(isLater) && (!p.isHeld || !p.store.waitsFor(isLater))))
		}
		return !slices.ContainsFunc(u.stacks, func(s *stack) bool {
			return !s.isBehind(isLater) && (!s.hasGoneAsFarAs(isLater, hasEnded) || slices.ContainsFunc(s.waits().pushes, isDue))
		})
	}
}

// checkStepsCanRun finds, before anything is created, the steps that could never start.
func (u *up) checkStepsCanRun() error {
	var steps []runner.Step
	if !u.hasUnits() && len(u.gates) == 0 {
		return nil
	} else if !u.hasUnits() {
		steps = u.main.terraformSteps(checkID)
	}
	_, err := inOrder(append(steps, u.laterSteps(false)...))
	return err
}

// inOrder puts steps into an order in which they could run once the check has ended. It fails if some never could.
func inOrder(pending []runner.Step) (ordered []runner.Step, err error) {
	pending = slices.Clone(pending)
	for _, step := range pending {
		for i := range pending {
			if slices.Contains(step.Before, pending[i].ID) && !slices.Contains(pending[i].Needs, step.ID) {
				pending[i].Needs = append(slices.Clip(pending[i].Needs), step.ID)
			}
		}
	}
	isDone := map[string]bool{checkID: true}
	hasEnded := func(id string) bool { return isDone[id] }
	for len(pending) > 0 {
		i := slices.IndexFunc(pending, func(step runner.Step) bool {
			return all(step.Needs, hasEnded) && (step.When == nil || step.When(hasEnded))
		})
		if i < 0 {
			var titles []string
			for _, step := range pending {
				titles = append(titles, step.Title)
			}
			return append(ordered, pending...), &runner.Failure{
				ID: "steps-in-a-circle", Summary: "These steps wait for each other, so none of them could start.", Detail: strings.Join(titles, "\n"), NeedsInput: true,
				Fix: "An image's repository must wait neither for that image nor for a step that needs it. If a hook of its unit runs ecspresso,\n" +
					"move the repository to another unit, or take the hook out and let tfhatch run ecspresso.",
			}
		}
		ordered, isDone[pending[i].ID] = append(ordered, pending[i]), true
		pending = slices.Delete(pending, i, i+1)
	}
	return ordered, nil
}

// follow makes a root come after another, and after all that comes before that one.
func (s *stack) follow(earlier *stack) {
	for _, other := range append(slices.Clone(earlier.upstream), earlier) {
		if !slices.Contains(s.upstream, other) {
			s.upstream = append(s.upstream, other)
		}
	}
}
