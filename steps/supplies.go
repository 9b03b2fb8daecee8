package steps

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// Whether a root that feeds the chosen one has to be applied at all.

// supply is what the cloud has said of the things that a root supplies to others.
type supply int

const (
	notLookedFor supply = iota
	supplyMissing
	supplyThere
	supplyUnknown
)

// isLeftAlone holds on unknown too, on which nothing is created.
func (s *stack) isLeftAlone() bool {
	return s.supplies[s.dir] == supplyThere || s.supplies[s.dir] == supplyUnknown
}

// mayBeLeftAlone holds for a root that is applied only for want of what it
// supplies: the user did not ask for it, or its state is on somebody else's machine.
func (s *stack) mayBeLeftAlone() bool {
	if s.isRivalOf(s.main) {
		return true
	}
	// Without its variables, there is no telling what to look for.
	if !s.rootWasNamed() && len(s.module.Missing) > 0 && slices.ContainsFunc(s.main.needs, func(n need) bool {
		return n.dir == s.dir && n.Kind == project.UsesRepository && n.Repository == project.Repository{}
	}) {
		return false
	}
	_, err := os.Stat(s.localState())
	return !s.scope().Unfinished() && (s.rootWasNamed() || (s.backend.Type == "local" && err != nil))
}

// lookForSupplies looks in the cloud for what the other roots need of feeder.
func (u *up) lookForSupplies(ctx context.Context, t *runner.Task, feeder *stack) error {
	// Missing credentials are for the check to report, beside whatever else is missing.
	looker := u.main
	if looker.cloudKind() == project.Other {
		looker = feeder
	}
	g, unknown := looker.signIn(ctx, t, looker.backend)
	isSignedIn := unknown == nil
	found := supplyThere
	for _, s := range u.stacks {
		for _, n := range s.needs {
			if n.dir != feeder.dir || !isSignedIn {
				continue
			}
			absent, err := feeder.lacks(ctx, g, s, n)
			if unknown = cmp.Or(unknown, err); absent {
				found = supplyMissing
			}
		}
	}
	switch {
	case found == supplyThere && unknown != nil:
		found = supplyUnknown
		t.Log("It is not known whether " + u.Shown(feeder.dir) + " has been applied: " + prose.FirstLine(unknown.Error()))
	case found == supplyMissing && feeder.isRivalOf(u.main):
		return &runner.Failure{
			ID: "other-environment-first", NeedsInput: true,
			Summary: u.Shown(u.main.dir) + " needs " + u.Shown(feeder.dir) + ", which looks like another environment and has not been applied.",
			Fix:     "Deploy that first, with --root " + shellescape.Quote(u.Shown(feeder.dir)),
		}
	}
	u.supplies[feeder.dir] = found
	return ctx.Err()
}

// lacks reports whether what user needs of this root is known to be absent.
func (s *stack) lacks(ctx context.Context, g cloud.Account, user *stack, n need) (bool, error) {
	switch {
	case n.Kind == project.UsesRepository && n.Repository == (project.Repository{}):
		return false, errors.New("its repository's name depends on variables that have no value")
	case n.Kind == project.UsesRepository:
		return g.LacksRepository(ctx, n.Repository)
	case n.Kind == project.UsesBucket && g.StateStore(user.backend) != nil:
		exists, err := g.StateStore(user.backend).Exists(ctx)
		return !exists && err == nil, err
	case s.backend.Type == "local":
		stored, err := terraform.ReadSnapshot(s.localState())
		return err == nil && s.isUnapplied(stored), nil
	case s.backend.Bucket != "" && g.StateStore(s.backend) != nil:
		workspaces, err := g.StateStore(s.backend).Workspaces(ctx)
		if err != nil || !slices.Contains(workspaces, s.workspace.Text) {
			return err == nil, err
		}
		stored, err := g.StateStore(s.backend).State(ctx, s.workspace.Text)
		return err == nil && s.isUnapplied(stored), nil
	}
	return false, nil
}

// isUnapplied holds for a state as a teardown leaves it too: with only what state rests on, of a root that declares more.
func (s *stack) isUnapplied(stored terraform.Snapshot) bool {
	return !stored.HasContent || (!s.recordsWhatWouldGo(stored) && slices.ContainsFunc(s.module.Resources(), func(declared project.Resource) bool {
		isRecorded := func(r terraform.Resource) bool { return terraform.ConfigAddress(r.Address) == declared.Address }
		return declared.Certain && !declared.Data && !slices.ContainsFunc(stored.Resources, isRecorded)
	}))
}
