package steps

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/runner"
)

// resolve reads and asks in turn, until nothing is open. Any answer may change what the files mean.
func (u *proj) resolve(ctx context.Context, t *runner.Task) error {
	if err := u.refuseDroppedArgs(); err != nil {
		return err
	}
	u.supplies, u.homes, u.rendered = map[string]supply{}, map[string]home{}, map[string][]byte{}
	for again := true; again; {
		if err := u.survey(); err != nil {
			return err
		}
		if len(u.env.open) > 0 || len(u.candidates) > 1 {
			if err := u.askWhatToDeploy(ctx, t); err != nil {
				return err
			}
			continue
		}
		if err := u.readChain(u.chosen.Text); err != nil {
			return err
		}
		hide(t, u.environmentSecrets())
		for _, s := range slices.Concat(u.stacks, u.leftAlone) {
			hideSecrets(t, s.module)
		}
		err := u.checkVariableNames(slices.Concat(u.stacks, u.leftAlone))
		if err == nil {
			again, err = u.closeNextGap(ctx, t)
		}
		if err != nil {
			return err
		}
	}
	return u.checkStatesApart()
}

// closeNextGap reports whether anything was open. The chosen root comes first:
// only with its values can the cloud say whether the others are needed at all.
func (u *proj) closeNextGap(ctx context.Context, t *runner.Task) (bool, error) {
	var certain, open []*root0
	for i, s := range u.stacks {
		if !s.isUnit() && i < slices.Index(u.stacks, u.main) && u.supplies[s.dir] == notLookedFor && s.mayBeLeftAlone() {
			open = append(open, s)
		} else {
			certain = append(certain, s)
		}
	}
	for _, s := range slices.Backward(certain) {
		if asked, err := s.askEnvironment(ctx, t); asked || err != nil {
			return true, err
		}
	}
	if slices.ContainsFunc(certain, func(s *root0) bool { return len(s.module.Missing) > 0 && !s.canLookWithout() }) {
		return true, u.askVariables(ctx, t, certain)
	}
	for _, s := range slices.Backward(certain) {
		if s.valuesInDoubt() != nil && !u.onlyLooks {
			return true, s.askValuesInDoubt(ctx, t)
		}
		if len(s.module.Faults) > 0 {
			return true, s.module.Faults[0]
		}
	}
	if u.lookForHomes(ctx, t, certain) {
		return true, ctx.Err()
	}
	for _, s := range slices.Backward(certain) {
		switch {
		case s.awaitsCredentials():
		case s.needsRendering():
			return true, u.renderUnits(ctx, t)
		case s.isUnit() && (s.module.Unit.Unsettled || s.lacksPlace()):
			return true, new(s.unsettledUnit())
		case s.hasStore() && s.backend.Bucket == "":
			return true, s.askBucket(ctx, t)
		case s.unclearState() != "":
			return true, s.askWhereStateIs(ctx, t)
		case s.lacksPlace():
			return true, s.askKey(ctx, t)
		case s.lacksRegion():
			return true, s.askRegion(ctx, t)
		case s.lacksProject():
			return true, s.askProject(ctx, t)
		}
	}
	for _, d := range u.deployers() {
		if len(d.unset()) > 0 && !u.onlyLooks && (!u.takesDown || !d.isNamed()) {
			return true, d.askEnv(ctx, t)
		}
	}
	if image, form := u.openArguments(); form != nil && !u.onlyLooks && !u.takesDown {
		return true, u.askArguments(ctx, t, image, *form)
	}
	if len(open) == 0 {
		return false, nil
	}
	return true, u.lookForSupplies(ctx, t, open[len(open)-1])
}

// canLookWithout holds when no missing variable decides which project is looked at, or as whom.
func (s *root0) canLookWithout() bool {
	return s.proj.onlyLooks && !s.lacksProject() && !s.provider.Unsettled
}
