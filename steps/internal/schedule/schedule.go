// Package schedule decides what waits for what. It only computes.
package schedule

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/runner"
)

// The IDs of the steps. A build or push has its image's name after a colon, and
// a step of a root other than the chosen one has that root's path after an @.
const (
	ReadID      = "read"
	CheckID     = "check"
	APIsID      = "apis"
	BucketID    = "bucket"
	InitID      = "init"
	ImportID    = "import"
	InfraID     = "infrastructure"
	PlanID      = "plan"
	ApplyID     = "apply"
	RolloutID   = "rollout"
	VerifyID    = "verify"
	MoveStateID = "move-state"
)

// Root is a root, as far as the order goes.
type Root struct {
	InfraID, ApplyID string // of its steps
	IsSplit          bool   // it has a step for its infrastructure, as every root but a unit has
	// After lists the units that this one depends on, and Upstream every root that comes before it.
	After, Upstream []*Root
	noted           atomic.Pointer[Waits]
}

// Waits is a root's part in the order. Each version is written whole, since the runner reads it between steps.
type Waits struct {
	Steps  []string // the pushes and external steps that its full apply waits for
	Pushes []Push   // those that it makes
	// A unit may name by a string a service that another makes. Follows has those that are known to, and
	// Seeks is set while a name has no maker, which a unit that is still unread may turn out to be.
	Follows         []*Root
	Seeks, IsUnread bool
	Stores          bool // it may create a repository
}

// Push is an image's step, and the root that creates its repository, if that is known.
type Push struct {
	ID     string
	Store  *Root
	IsHeld bool // the repository is among what that root holds back
}

// Ended reports whether a step has ended well.
type Ended = func(id string) bool

// Note replaces what the root waits for.
func (r *Root) Note(now Waits) { r.noted.Store(&now) }

func (r *Root) Waits() Waits {
	if known := r.noted.Load(); known != nil {
		return *known
	}
	return Waits{}
}

func (r *Root) ComesAfter(other *Root) bool {
	return r == other || slices.ContainsFunc(slices.Concat(r.After, r.Waits().Follows), func(earlier *Root) bool { return earlier.ComesAfter(other) })
}

// WaitsFor reports whether the root's full apply waits for one of the chosen steps.
func (r *Root) WaitsFor(chosen func(id string) bool) bool {
	return slices.ContainsFunc(r.Waits().Steps, chosen) ||
		slices.ContainsFunc(r.Waits().Follows, func(maker *Root) bool { return maker.WaitsFor(chosen) || maker.isBehind(chosen) })
}

// isBehind reports whether a root that comes before this one waits for one of the chosen steps.
func (r *Root) isBehind(chosen func(id string) bool) bool {
	return slices.ContainsFunc(r.Upstream, func(earlier *Root) bool { return earlier.WaitsFor(chosen) })
}

// hasGoneAsFarAs reports whether all of the root that does not wait for the chosen steps is applied.
func (r *Root) hasGoneAsFarAs(chosen func(id string) bool, hasEnded Ended) bool {
	if r.WaitsFor(chosen) {
		return !r.IsSplit || hasEnded(r.InfraID)
	}
	return hasEnded(r.ApplyID)
}

func AnyStep(string) bool { return true }

// Graph has the roots of a run.
type Graph []*Root

// MayApply is the condition of a full apply.
func (g Graph) MayApply(id string, hasEnded Ended) bool {
	r := g[slices.IndexFunc(g, func(r *Root) bool { return r.ApplyID == id })]
	own := r.Waits()
	mayBeMaker := func(other *Root) bool {
		// One that cannot be read before this unit is applied is not waited for.
		return other.Waits().IsUnread && !hasEnded(other.InfraID) && !other.ComesAfter(r) && !other.isBehind(AnyStep) &&
			!slices.ContainsFunc(other.Upstream, func(earlier *Root) bool { return earlier.Waits().Seeks })
	}
	return all(own.Steps, hasEnded) && (!own.Seeks || !slices.ContainsFunc(g, mayBeMaker)) &&
		!slices.ContainsFunc(own.Follows, func(maker *Root) bool { return !hasEnded(maker.ApplyID) })
}

// MayPush holds once the image's repository is there or, where that is not known, every one that can be.
func (g Graph) MayPush(p Push) func(Ended) bool {
	return func(hasEnded Ended) bool {
		switch {
		case p.IsHeld:
			return hasEnded(p.Store.ApplyID)
		case p.Store != nil:
			return p.Store.hasGoneAsFarAs(AnyStep, hasEnded)
		}
		return !slices.ContainsFunc(g, func(r *Root) bool {
			return r.Waits().Stores && !r.isBehind(AnyStep) && !r.hasGoneAsFarAs(AnyStep, hasEnded)
		})
	}
}

// MayPass holds once everything is applied and pushed that waits neither for an external step nor for a later one.
// It takes the IDs of these.
func (g Graph) MayPass(later []string) func(Ended) bool {
	isLater := func(id string) bool { return slices.Contains(later, id) }
	return func(hasEnded Ended) bool {
		isDue := func(p Push) bool {
			return !hasEnded(p.ID) && (p.Store == nil || (!p.Store.isBehind(isLater) && (!p.IsHeld || !p.Store.WaitsFor(isLater))))
		}
		return !slices.ContainsFunc(g, func(r *Root) bool {
			return !r.isBehind(isLater) && (!r.hasGoneAsFarAs(isLater, hasEnded) || slices.ContainsFunc(r.Waits().Pushes, isDue))
		})
	}
}

func all(ids []string, hasEnded Ended) bool {
	return !slices.ContainsFunc(ids, func(id string) bool { return !hasEnded(id) })
}

// InOrder puts steps into an order in which they could run once the first has ended. It fails if some never could.
func InOrder(first string, pending []runner.Step) (ordered []runner.Step, err error) {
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
			titles := lists.Map(pending, func(step runner.Step) string { return step.Title })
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
