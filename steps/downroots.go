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
	if environment, isPart := d.isPartOfEnvironment(); isPart {
		return cannotTakeDown("tfhatch takes down whole environments, and "+d.Shown(d.rootDir())+" is a part of one.", "",
			"For all of it, pass "+prose.Command("--root", d.Shown(environment))+". For one unit, run this in its folder: terragrunt destroy")
	}
	for _, s := range d.stacks {
		if s.backend.Type != "local" && !s.backend.InBucket() && !s.isOutside {
			return cannotTakeDown("tfhatch cannot tell which resources the "+s.backend.Type+" backend rests on, and so cannot keep them.", s.Where(s.backend.Place),
				s.byHand([]string{"destroy"}))
		}
	}
	return nil
}

// chooseRoots goes from the last root to the first, since what a root that stays needs has to stay too.
func (d *down) chooseRoots(ctx context.Context) {
	d.removals, d.reasons, d.staying = nil, nil, slices.Clone(d.otherRoots())
	stay := func(s *stack, why string) { d.reasons = append(d.reasons, d.Shown(s.dir)+" stays: "+why+".") }
	for _, s := range d.leftAlone {
		stay(s, "it only feeds "+d.Shown(d.main.dir))
	}
	for _, s := range slices.Backward(d.stacks) {
		if why := s.whyItStays(ctx, d.staying); why != "" {
			d.staying = append(d.staying, s)
			stay(s, why)
		} else {
			d.removals = slices.Insert(d.removals, 0, &removal{stack: s})
		}
	}
}

// whyItStays is "" for a root that goes.
func (s *stack) whyItStays(ctx context.Context, staying []*stack) string {
	switch {
	case s.isOutside:
		return "it lies outside " + s.Shown(s.environmentDir)
	case s.isUnit() || s.isMain:
		return ""
	case s.isFollower() && s.otherWorkspaceRead() != "":
		return "it reads the workspace " + s.otherWorkspaceRead()
	case s.isFollower() && s.workspace.Text == s.main.workspace.Text:
		// It reads the very state that goes, and could not be planned afterwards.
	case s.supplies[s.dir] != notLookedFor || s.rootWasNamed() || s.isRivalOf(s.main) || (s.mayDeploy() && s.shape().isCopyOf(s.main.shape())):
		return "it only feeds " + s.Shown(s.main.dir)
	case s.mayServeTwins(ctx):
		return "other environments of " + s.Shown(s.main.dir) + " may use it too"
	case slices.ContainsFunc(staying, func(other *stack) bool {
		return !other.isUnit() && other.isRivalOf(s.main) && !s.liesNearerTo(s.main, other)
	}):
		return "it is of no one environment, and " + s.Shown(s.main.dir) + " is not the only one"
	}
	if users := s.usersAmong(staying); len(users) > 0 {
		return "it is used by " + prose.Some(foldersOf(users))
	}
	return ""
}

// liesNearerTo goes by the words that the folders' paths share.
func (s *stack) liesNearerTo(one, another *stack) bool {
	words := func(s *stack) []string { return checkout.Words(s.Top, s.dir) }
	isEquallyDeep := len(partsOf(s.Top, one.dir)) == len(partsOf(s.Top, another.dir))
	return isEquallyDeep && leansTo(words(s), words(one), words(another))
}

func (s *stack) isFollower() bool { return slices.Index(s.stacks, s) > slices.Index(s.stacks, s.main) }

// otherWorkspaceRead is one that the root reads of another, and that is not this run's.
func (s *stack) otherWorkspaceRead() string {
	for _, n := range s.needs {
		if n.Workspace != "" && slices.ContainsFunc(s.stacks, func(read *stack) bool { return read.dir == n.dir && read.workspace.Text != n.Workspace }) {
			return n.Workspace
		}
	}
	return ""
}

// mayServeTwins holds unless the root is the chosen one's alone.
func (s *stack) mayServeTwins(ctx context.Context) bool {
	if s.workspace.Text != s.main.workspace.Text || s.workspace.Text == "default" {
		return s.main.mayHaveTwins(ctx)
	}
	// A workspace of the same name may be read by the others all the same.
	twins := otherState{statePlace: statePlace{root: s.main, backend: s.main.backend}, store: s.main.store}.workspaces(ctx)
	return slices.ContainsFunc(twins, func(o otherState) bool {
		if o.read(ctx); o.workspace == s.main.workspace.Text || (o.err == nil && !s.recordsWhatWouldGo(o.Snapshot)) {
			return false
		}
		reads, isTold := readsState(o.Snapshot, stateLinks(s.main, s), s.backend, s.workspace.Text)
		return reads || !isTold
	})
}

// mayHaveTwins holds for a root whose files may be deployed more than once, by workspace or by backend.
func (s *stack) mayHaveTwins(ctx context.Context) bool {
	if s.workspace.Text != "default" || s.backend.Partial || s.backend.ExtraConfig != nil {
		return true
	} else if s.store == nil {
		return s.backend.Type != "local" || checkout.KindOf(s.backend.WorkspaceDir) == "folder"
	}
	workspaces, err := s.store.Workspaces(ctx)
	return err != nil || slices.ContainsFunc(workspaces, func(name string) bool { return name != "default" })
}

// refuseUnit is for what Terragrunt would get wrong, since it takes a saved destroy plan for an apply.
func (s *stack) refuseUnit() error {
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
	return s.refuseMocks()
}
