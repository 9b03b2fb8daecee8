package ask

import (
	"context"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
)

// lookForHomes reports whether it has learnt anything. Missing credentials are for the check to report, beside whatever else is missing.
func lookForHomes(ctx context.Context, t *runner.Task, p *discover.Project, stacks []*discover.Root) (learnt bool) {
	for _, r := range stacks {
		home, known := p.Homes[r.Dir]
		finder, ok := r.Cloud().(cloud.HomeFinder)
		if !ok || (known && (home.Account != "" || home.HasFailed)) {
			continue
		}
		if r.IsUnit() && !known {
			home.Caller, home.CallerErr = finder.FindCaller(ctx, t, r.ForCloud())
		}
		// A role's name may be made of the caller's account.
		if isSettled := !r.Provider.Unsettled && (!r.IsUnit() || (known && !r.Module.Unit.Unsettled)); isSettled {
			found, err := finder.FindHome(ctx, t, r.ForCloud())
			if home.HasFailed = err != nil; err == nil {
				home.Account, home.Region = found.Account, found.Region
			}
		}
		learnt = learnt || (!known && r.IsUnit()) || home.Account != "" || home.Region != p.Homes[r.Dir].Region
		p.Homes[r.Dir] = home
	}
	return learnt
}
