package ask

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
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// lookUpstream looks in the cloud for what the other roots need of feeder.
func lookUpstream(ctx context.Context, t *runner.Task, p *discover.Project, feeder *discover.Root) error {
	// Missing credentials are for the check to report, beside whatever else is missing.
	looker := p.MainRoot
	if looker.CloudKind() == project.Other {
		looker = feeder
	}
	g, unknown := looker.SignIn(ctx, t, looker.Backend)
	isSignedIn := unknown == nil
	found := discover.UpstreamThere
	for _, r := range p.Roots {
		for _, n := range r.Dependencies {
			if n.Dir != feeder.Dir || !isSignedIn {
				continue
			}
			absent, err := lacks(ctx, feeder, g, r, n)
			if unknown = cmp.Or(unknown, err); absent {
				found = discover.UpstreamMissing
			}
		}
	}
	switch {
	case found == discover.UpstreamThere && unknown != nil:
		found = discover.UpstreamUnknown
		t.Log("It is not known whether " + p.Shown(feeder.Dir) + " has been applied: " + prose.FirstLine(unknown.Error()))
	case found == discover.UpstreamMissing && feeder.IsRivalOf(p.MainRoot):
		return &runner.Failure{
			ID: "other-environment-first", NeedsInput: true,
			Summary: p.Shown(p.MainRoot.Dir) + " needs " + p.Shown(feeder.Dir) + ", which looks like another environment and has not been applied.",
			Fix:     "Deploy that first, with --root " + shellescape.Quote(p.Shown(feeder.Dir)),
		}
	}
	p.UpstreamStatuses[feeder.Dir] = found
	return ctx.Err()
}

// lacks reports whether what user needs of this root is known to be absent.
func lacks(ctx context.Context, r *discover.Root, g cloud.Account, user *discover.Root, n discover.RootDependency) (bool, error) {
	switch {
	case n.Kind == project.UsesRepository && n.Repository == (project.Repository{}):
		return false, errors.New("its repository's name depends on variables that have no value")
	case n.Kind == project.UsesRepository:
		return g.LacksRepository(ctx, n.Repository)
	case n.Kind == project.UsesBucket && g.StateStore(user.Backend) != nil:
		exists, err := g.StateStore(user.Backend).Exists(ctx)
		return !exists && err == nil, err
	case r.Backend.Type == "local":
		stored, err := terraform.ReadSnapshot(r.LocalState())
		return err == nil && isUnapplied(r, stored), nil
	case r.Backend.Bucket != "" && g.StateStore(r.Backend) != nil:
		workspaces, err := g.StateStore(r.Backend).Workspaces(ctx)
		if err != nil || !slices.Contains(workspaces, r.Workspace.Text) {
			return err == nil, err
		}
		stored, err := g.StateStore(r.Backend).State(ctx, r.Workspace.Text)
		return err == nil && isUnapplied(r, stored), nil
	}
	return false, nil
}

// isUnapplied holds for a state as a teardown leaves it too: with only what state rests on, of a root that declares more.
func isUnapplied(root *discover.Root, stored terraform.Snapshot) bool {
	return !stored.HasContent || (!discover.RecordsWhatWouldGo(root.Project, stored) && slices.ContainsFunc(root.Module.Resources(), func(declared project.Resource) bool {
		isRecorded := func(r terraform.Resource) bool { return terraform.ConfigAddress(r.Address) == declared.Address }
		return declared.Certain && !declared.Data && !slices.ContainsFunc(stored.Resources, isRecorded)
	}))
}
