package steps

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// lookForSupplies looks in the cloud for what the other roots need of feeder.
func lookForSupplies(ctx context.Context, t *runner.Task, u *proj, feeder *root0) error {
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
			absent, err := lacks(ctx, feeder, g, s, n)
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
func lacks(ctx context.Context, s *root0, g cloud.Account, user *root0, n need) (bool, error) {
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
		return err == nil && isUnapplied(s, stored), nil
	case s.backend.Bucket != "" && g.StateStore(s.backend) != nil:
		workspaces, err := g.StateStore(s.backend).Workspaces(ctx)
		if err != nil || !slices.Contains(workspaces, s.workspace.Text) {
			return err == nil, err
		}
		stored, err := g.StateStore(s.backend).State(ctx, s.workspace.Text)
		return err == nil && isUnapplied(s, stored), nil
	}
	return false, nil
}

// isUnapplied holds for a state as a teardown leaves it too: with only what state rests on, of a root that declares more.
func isUnapplied(s *root0, stored terraform.Snapshot) bool {
	return !stored.HasContent || (!recordsWhatWouldGo(s.proj, stored) && slices.ContainsFunc(s.module.Resources(), func(declared project.Resource) bool {
		isRecorded := func(r terraform.Resource) bool { return terraform.ConfigAddress(r.Address) == declared.Address }
		return declared.Certain && !declared.Data && !slices.ContainsFunc(stored.Resources, isRecorded)
	}))
}
