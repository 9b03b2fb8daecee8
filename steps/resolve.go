package steps

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/runner"
)

// resolve reads and asks in turn, until nothing is open. Any answer may change what the files mean.
func resolve(ctx context.Context, t *runner.Task, u *proj) error {
	if err := u.refuseDroppedArgs(); err != nil {
		return err
	}
	u.supplies, u.homes, u.rendered = map[string]supply{}, map[string]home{}, map[string][]byte{}
	for again := true; again; {
		if err := u.survey(); err != nil {
			return err
		}
		if len(u.env.open) > 0 || len(u.candidates) > 1 {
			if err := askWhatToDeploy(ctx, t, u); err != nil {
				return err
			}
			continue
		}
		if err := u.readChain(u.chosen.Text); err != nil {
			return err
		}
		hide(t, environmentSecrets(u))
		for _, s := range slices.Concat(u.stacks, u.leftAlone) {
			hideSecrets(t, s.module)
		}
		err := u.checkVariableNames(slices.Concat(u.stacks, u.leftAlone))
		if err == nil {
			again, err = closeNextGap(ctx, t, u)
		}
		if err != nil {
			return err
		}
	}
	return checkStatesApart(u)
}

// closeNextGap reports whether anything was open. The chosen root comes first:
// only with its values can the cloud say whether the others are needed at all.
func closeNextGap(ctx context.Context, t *runner.Task, u *proj) (bool, error) {
	var certain, open []*root0
	for i, s := range u.stacks {
		if !s.isUnit() && i < slices.Index(u.stacks, u.main) && u.supplies[s.dir] == notLookedFor && s.mayBeLeftAlone() {
			open = append(open, s)
		} else {
			certain = append(certain, s)
		}
	}
	for _, s := range slices.Backward(certain) {
		if asked, err := askEnvironment(ctx, t, s); asked || err != nil {
			return true, err
		}
	}
	if slices.ContainsFunc(certain, func(s *root0) bool { return len(s.module.Missing) > 0 && !canLookWithout(s) }) {
		return true, askVariables(ctx, t, u, certain)
	}
	for _, s := range slices.Backward(certain) {
		if valuesInDoubt(s) != nil && !u.onlyLooks {
			return true, askValuesInDoubt(ctx, t, s)
		}
		if len(s.module.Faults) > 0 {
			return true, s.module.Faults[0]
		}
	}
	if lookForHomes(ctx, t, u, certain) {
		return true, ctx.Err()
	}
	for _, s := range slices.Backward(certain) {
		switch {
		case s.awaitsCredentials():
		case needsRendering(s):
			return true, renderUnits(ctx, t, u)
		case s.isUnit() && (s.module.Unit.Unsettled || s.lacksPlace()):
			return true, new(unsettledUnit(s))
		case s.hasStore() && s.backend.Bucket == "":
			return true, askBucket(ctx, t, s)
		case unclearState(s) != "":
			return true, askWhereStateIs(ctx, t, s)
		case s.lacksPlace():
			return true, askKey(ctx, t, s)
		case s.lacksRegion():
			return true, askRegion(ctx, t, s)
		case s.lacksProject():
			return true, askProject(ctx, t, s)
		}
	}
	for _, d := range u.deployers() {
		if len(d.unset()) > 0 && !u.onlyLooks && (!u.takesDown || !d.isNamed()) {
			return true, askEnv(ctx, t, d)
		}
	}
	if image, form := openArguments(u); form != nil && !u.onlyLooks && !u.takesDown {
		return true, askArguments(ctx, t, u, image, *form)
	}
	if len(open) == 0 {
		return false, nil
	}
	return true, lookForSupplies(ctx, t, u, open[len(open)-1])
}

// canLookWithout holds when no missing variable decides which project is looked at, or as whom.
func canLookWithout(s *root0) bool {
	return s.proj.onlyLooks && !s.lacksProject() && !s.provider.Unsettled
}
