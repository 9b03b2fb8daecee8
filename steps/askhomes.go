package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
)

// lookForHomes reports whether it has learnt anything. Missing credentials are for the check to report, beside whatever else is missing.
func lookForHomes(ctx context.Context, t *runner.Task, u *proj, stacks []*root0) (learnt bool) {
	for _, s := range stacks {
		home, known := u.homes[s.dir]
		finder, ok := s.cloud().(cloud.HomeFinder)
		if !ok || (known && (home.account != "" || home.hasFailed)) {
			continue
		}
		if s.isUnit() && !known {
			home.caller, home.callerErr = finder.FindCaller(ctx, t, s.forCloud())
		}
		// A role's name may be made of the caller's account.
		if isSettled := !s.provider.Unsettled && (!s.isUnit() || (known && !s.module.Unit.Unsettled)); isSettled {
			found, err := finder.FindHome(ctx, t, s.forCloud())
			if home.hasFailed = err != nil; err == nil {
				home.account, home.region = found.Account, found.Region
			}
		}
		learnt = learnt || (!known && s.isUnit()) || home.account != "" || home.region != u.homes[s.dir].region
		u.homes[s.dir] = home
	}
	return learnt
}
