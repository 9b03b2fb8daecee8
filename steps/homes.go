package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
)

// In some clouds the files do not name the account, and often not the region. Yet buckets
// and images are named after both, so a root is read again once it has signed in.

// home is what a root's credentials have told. It is zero where they could not.
type home struct {
	account, region string
	caller          string // the account that Terragrunt itself acts in
	callerErr       error
	hasFailed       bool // signing in as the provider
}

// lookForHomes reports whether it has learnt anything. Missing credentials are for the check to report, beside whatever else is missing.
func (u *up) lookForHomes(ctx context.Context, t *runner.Task, stacks []*stack) (learnt bool) {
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
