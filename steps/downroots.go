package steps

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// Which roots a teardown takes in, and the layouts that it refuses.

func cannotTakeDown(summary, where, fix string) *runner.Failure {
	return &runner.Failure{ID: "down-unsupported", Summary: summary + " Nothing was destroyed.", Where: where, Fix: fix, NeedsInput: true}
}

func (d *down) refuseLayout() error {
	if environment, isPart := d.run.isPartOfEnvironment(); isPart {
		return cannotTakeDown("tfhatch takes down whole environments, and "+d.run.Shown(d.run.rootDir())+" is a part of one.", "",
			"For all of it, pass "+prose.Command("--root", d.run.Shown(environment))+". For one unit, run this in its folder: terragrunt destroy")
	}
	for _, s := range d.run.stacks {
		if s.backend.Type != "local" && !s.backend.InBucket() && !s.isOutside {
			return cannotTakeDown("tfhatch cannot tell which resources the "+s.backend.Type+" backend rests on, and so cannot keep them.", s.Where(s.backend.Place),
				s.byHand([]string{"destroy"}))
		}
	}
	return nil
}

// chooseRoots goes from the last root to the first, since what a root that stays needs has to stay too.
func (d *down) chooseRoots(ctx context.Context) {
	d.removals, d.reasons, d.staying = nil, nil, slices.Clone(d.run.otherRoots())
	stay := func(s *root0, why string) { d.reasons = append(d.reasons, d.run.Shown(s.dir)+" stays: "+why+".") }
	for _, s := range d.run.leftAlone {
		stay(s, "it only feeds "+d.run.Shown(d.run.main.dir))
	}
	for _, s := range slices.Backward(d.run.stacks) {
		if why := whyItStays(ctx, s, d.staying); why != "" {
			d.staying = append(d.staying, s.root0)
			stay(s.root0, why)
		} else {
			d.removals = slices.Insert(d.removals, 0, &removal{stack: s})
		}
	}
}

// whyItStays is "" for a root that goes.
func whyItStays(ctx context.Context, s *stack, staying []*root0) string {
	switch {
	case s.isOutside:
		return "it lies outside " + s.Shown(s.run.environmentDir)
	case s.isUnit() || s.isMain:
		return ""
	case s.isFollower() && otherWorkspaceRead(s.root0) != "":
		return "it reads the workspace " + otherWorkspaceRead(s.root0)
	case s.isFollower() && s.workspace.Text == s.run.main.workspace.Text:
		// It reads the very state that goes, and could not be planned afterwards.
	case s.run.supplies[s.dir] != notLookedFor || s.run.rootWasNamed() || s.isRivalOf(s.run.main.root0) || (s.mayDeploy() && s.shape().isCopyOf(s.run.main.shape())):
		return "it only feeds " + s.Shown(s.run.main.dir)
	case mayServeTwins(ctx, s):
		return "other environments of " + s.Shown(s.run.main.dir) + " may use it too"
	case slices.ContainsFunc(staying, func(other *root0) bool {
		return !other.isUnit() && other.isRivalOf(s.run.main.root0) && !liesNearerTo(s.root0, s.run.main.root0, other)
	}):
		return "it is of no one environment, and " + s.Shown(s.run.main.dir) + " is not the only one"
	}
	if users := usersAmong(s.root0, staying); len(users) > 0 {
		return "it is used by " + prose.Some(foldersOf(users))
	}
	return ""
}

// mayServeTwins holds unless the root is the chosen one's alone.
func mayServeTwins(ctx context.Context, s *stack) bool {
	if s.workspace.Text != s.run.main.workspace.Text || s.workspace.Text == "default" {
		return mayHaveTwins(ctx, s.run.main)
	}
	// A workspace of the same name may be read by the others all the same.
	twins := otherState{statePlace: statePlace{root: s.run.main.root0, backend: s.run.main.backend}, store: s.run.main.store}.workspaces(ctx)
	return slices.ContainsFunc(twins, func(o otherState) bool {
		if o.read(ctx); o.workspace == s.run.main.workspace.Text || (o.err == nil && !recordsWhatWouldGo(s.run.proj, o.Snapshot)) {
			return false
		}
		reads, isTold := readsState(o.Snapshot, stateLinks(s.run.main.root0, s.root0), s.backend, s.workspace.Text)
		return reads || !isTold
	})
}

// mayHaveTwins holds for a root whose files may be deployed more than once, by workspace or by backend.
func mayHaveTwins(ctx context.Context, s *stack) bool {
	if s.workspace.Text != "default" || s.backend.Partial || s.backend.ExtraConfig != nil {
		return true
	} else if s.store == nil {
		return s.backend.Type != "local" || checkout.KindOf(s.backend.WorkspaceDir) == "folder"
	}
	workspaces, err := s.store.Workspaces(ctx)
	return err != nil || slices.ContainsFunc(workspaces, func(name string) bool { return name != "default" })
}

// refuseUnit is for what Terragrunt would get wrong, since it takes a saved destroy plan for an apply.
func refuseUnit(s *stack) error {
	const byHand = "or destroy that unit first, with terragrunt destroy in its folder."
	switch unit := s.module.Unit; {
	case unit == nil:
		return nil
	case unit.DestroyExclusion.File != "":
		return cannotTakeDown(s.unitName()+" is excluded from destroy, and the other units may be needed by it.", s.Where(unit.DestroyExclusion), "Lift the exclusion, "+byHand)
	case unit.ApplyOrDestroyHook.File != "":
		return cannotTakeDown("For a saved destroy plan, Terragrunt would run the apply hooks of "+s.unitName()+", and not its destroy hooks.", s.Where(unit.ApplyOrDestroyHook),
			"Switch the hook off for this run with if = false, "+byHand)
	}
	return refuseMocks(s)
}
