package ask

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
)

// Resolve reads and asks in turn, until nothing is open. Any answer may change what the files mean.
func Resolve(ctx context.Context, t *runner.Task, p *discover.Project) error {
	if err := p.RefuseDroppedArgs(); err != nil {
		return err
	}
	p.UpstreamStatuses, p.Homes, p.Rendered = map[string]discover.UpstreamStatus{}, map[string]discover.Home{}, map[string][]byte{}
	for again := true; again; {
		if err := p.Scan(); err != nil {
			return err
		}
		if len(p.Env.Open) > 0 || len(p.Candidates) > 1 {
			if err := askWhatToDeploy(ctx, t, p); err != nil {
				return err
			}
			continue
		}
		if err := p.ReadChain(p.Chosen.Text); err != nil {
			return err
		}
		images.Hide(t, images.EnvironmentSecrets(p))
		for _, r := range slices.Concat(p.Roots, p.LeftAlone) {
			images.HideSecrets(t, r.Module)
		}
		err := p.CheckVariableNames(slices.Concat(p.Roots, p.LeftAlone))
		if err == nil {
			again, err = closeNextGap(ctx, t, p)
		}
		if err != nil {
			return err
		}
	}
	return discover.CheckStatesApart(p)
}

// closeNextGap reports whether anything was open. The chosen root comes first:
// only with its values can the cloud say whether the others are needed at all.
func closeNextGap(ctx context.Context, t *runner.Task, p *discover.Project) (bool, error) {
	var certain, open []*discover.Root
	for i, r := range p.Roots {
		if !r.IsUnit() && i < slices.Index(p.Roots, p.MainRoot) && p.UpstreamStatuses[r.Dir] == discover.NotLookedFor && r.MayBeLeftAlone() {
			open = append(open, r)
		} else {
			certain = append(certain, r)
		}
	}
	for _, r := range slices.Backward(certain) {
		if asked, err := askEnvironment(ctx, t, r); asked || err != nil {
			return true, err
		}
	}
	if slices.ContainsFunc(certain, func(r *discover.Root) bool { return len(r.Module.Missing) > 0 && !canLookWithout(r) }) {
		return true, askVariables(ctx, t, p, certain)
	}
	for _, r := range slices.Backward(certain) {
		if ValuesInDoubt(r) != nil && !p.OnlyLooks {
			return true, askValuesInDoubt(ctx, t, r)
		}
		if len(r.Module.Faults) > 0 {
			return true, r.Module.Faults[0]
		}
	}
	if lookForHomes(ctx, t, p, certain) {
		return true, ctx.Err()
	}
	for _, r := range slices.Backward(certain) {
		switch {
		case r.AwaitsCredentials():
		case needsRendering(r):
			return true, renderUnits(ctx, t, p)
		case r.IsUnit() && (r.Module.Unit.Unsettled || r.LacksPlace()):
			return true, new(unsettledUnit(r))
		case r.HasStore() && r.Backend.Bucket == "":
			return true, askBucket(ctx, t, r)
		case unclearState(r) != "":
			return true, askWhereStateIs(ctx, t, r)
		case r.LacksPlace():
			return true, askKey(ctx, t, r)
		case r.LacksRegion():
			return true, askRegion(ctx, t, r)
		case r.LacksProject():
			return true, askProject(ctx, t, r)
		}
	}
	for _, d := range p.Services() {
		if len(d.MissingVariables()) > 0 && !p.OnlyLooks && (!p.TakesDown || !d.IsNamed()) {
			return true, askEnv(ctx, t, d)
		}
	}
	if image, form := OpenArguments(p); form != nil && !p.OnlyLooks && !p.TakesDown {
		return true, askArguments(ctx, t, p, image, *form)
	}
	if len(open) == 0 {
		return false, nil
	}
	return true, lookUpstream(ctx, t, p, open[len(open)-1])
}

// canLookWithout holds when no missing variable decides which project is looked at, or as whom.
func canLookWithout(r *discover.Root) bool {
	return r.Project.OnlyLooks && !r.LacksProject() && !r.Provider.Unsettled
}
