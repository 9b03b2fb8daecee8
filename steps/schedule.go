package steps

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tfhatch/tfhatch/runner"
)

// scheduled is a root, as far as the order goes.
type scheduled struct {
	infraID, applyID string // of its steps
	isSplit          bool   // it has a step for its infrastructure, as every root but a unit has
	// after lists the units that this one depends on, and upstream every root that comes before it.
	after, upstream []*scheduled
	noted           atomic.Pointer[waits]
}

// graph has the roots of a run.
type graph []*scheduled

// note replaces what the root waits for.
func (s *scheduled) note(now waits) { s.noted.Store(&now) }

// waits is a root's part in the order. Each version is written whole, since the runner reads it between steps.
type waits struct {
	steps  []string // the pushes and gates that its full apply waits for
	pushes []push   // those that it makes
	// A unit may name by a string a service that another makes. follows has those that are known to, and
	// seeks is set while a name has no maker, which a unit that is still unread may turn out to be.
	follows         []*scheduled
	seeks, isUnread bool
	stores          bool // it may create a repository
}

// push is an image's step, and the root that creates its repository, if that is known.
type push struct {
	id     string
	store  *scheduled
	isHeld bool // the repository is among what that root holds back
}

// ended reports whether a step has ended well.
type ended = func(id string) bool

func all(ids []string, hasEnded ended) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return !hasEnded(id) })
}

func (s *scheduled) waits() waits {
	if known := s.noted.Load(); known != nil {
		return *known
	}
	return waits{}
}

// waitsFor reports whether the root's full apply waits for one of the chosen steps.
func (s *scheduled) waitsFor(chosen func(id string) bool) bool {
	return slices.ContainsFunc(s.waits().steps, chosen) ||
		slices.ContainsFunc(s.waits().follows, func(maker *scheduled) bool { return maker.waitsFor(chosen) || maker.isBehind(chosen) })
}

// isBehind reports whether a root that comes before this one waits for one of the chosen steps.
func (s *scheduled) isBehind(chosen func(id string) bool) bool {
	return slices.ContainsFunc(s.upstream, func(earlier *scheduled) bool { return earlier.waitsFor(chosen) })
}

// hasGoneAsFarAs reports whether all of the root that does not wait for the chosen steps is applied.
func (s *scheduled) hasGoneAsFarAs(chosen func(id string) bool, hasEnded ended) bool {
	if s.waitsFor(chosen) {
		return !s.isSplit || hasEnded(s.infraID)
	}
	return hasEnded(s.applyID)
}

func anyStep(string) bool { return true }

// mayApply is the condition of a full apply.
func (g graph) mayApply(s *scheduled, hasEnded ended) bool {
	own := s.waits()
	mayBeMaker := func(other *scheduled) bool {
		// One that cannot be read before this unit is applied is not waited for.
		return other.waits().isUnread && !hasEnded(other.infraID) && !other.comesAfter(s) && !other.isBehind(anyStep) &&
			!slices.ContainsFunc(other.upstream, func(earlier *scheduled) bool { return earlier.waits().seeks })
	}
	return all(own.steps, hasEnded) && (!own.seeks || !slices.ContainsFunc(g, mayBeMaker)) &&
		!slices.ContainsFunc(own.follows, func(maker *scheduled) bool { return !hasEnded(maker.applyID) })
}

func (s *scheduled) comesAfter(other *scheduled) bool {
	return s == other || slices.ContainsFunc(slices.Concat(s.after, s.waits().follows), func(earlier *scheduled) bool { return earlier.comesAfter(other) })
}

// mayPush holds once the image's repository is there or, where that is not known, every one that can be.
func (g graph) mayPush(p push) func(ended) bool {
	return func(hasEnded ended) bool {
		switch {
		case p.isHeld:
			return hasEnded(p.store.applyID)
		case p.store != nil:
			return p.store.hasGoneAsFarAs(anyStep, hasEnded)
		}
		return !slices.ContainsFunc(g, func(s *scheduled) bool {
			return s.waits().stores && !s.isBehind(anyStep) && !s.hasGoneAsFarAs(anyStep, hasEnded)
		})
	}
}

// mayPass holds once everything is applied and pushed that waits neither for a gate nor for a later one. It takes the IDs of these.
func (g graph) mayPass(later []string) func(ended) bool {
	isLater := func(id string) bool { return slices.Contains(later, id) }
	return func(hasEnded ended) bool {
		isDue := func(p push) bool {
			return !hasEnded(p.id) && (p.store == nil || (!p.store.isBehind(isLater) && (!p.isHeld || !p.store.waitsFor(isLater))))
		}
		return !slices.ContainsFunc(g, func(s *scheduled) bool {
			return !s.isBehind(isLater) && (!s.hasGoneAsFarAs(isLater, hasEnded) || slices.ContainsFunc(s.waits().pushes, isDue))
		})
	}
}

// inOrder puts steps into an order in which they could run once the first has ended. It fails if some never could.
func inOrder(first string, pending []runner.Step) (ordered []runner.Step, err error) {
	pending = slices.Clone(pending)
	for _, step := range pending {
		for i := range pending {
			if slices.Contains(step.Before, pending[i].ID) && !slices.Contains(pending[i].Needs, step.ID) {
				pending[i].Needs = append(slices.Clip(pending[i].Needs), step.ID)
			}
		}
	}
	isDone := map[string]bool{first: true}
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
