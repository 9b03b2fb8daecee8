package steps

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/options"
)

// An object belongs to one state. With two, each apply undoes the other's, and either teardown takes it from both.

// holding says which other state records an object, and under which address.
type holding struct{ object, state, address string }

// holderOf finds the state that records an object of this type under one of these import IDs.
func holderOf(resourceType string, ids []string, here resources.Defaults, states []otherState) (holding, bool) {
	for _, state := range states {
		for _, r := range state.Resources {
			if r.Type != resourceType {
				continue
			}
			// Some IDs are bare names, which another account or region may have too.
			account, region := resources.Locate(r.Values).Place()
			if (account != "" && here.Project != "" && account != here.Project) || (region != "" && region != here.Region && resources.Locate(r.Values).Region == "") {
				continue
			}
			byName, _ := resources.ImportID(r.Type, r.Values, here)
			for _, id := range ids {
				if id != "" && (id == byName || (id == terraform.ID(r.Values) && (region == "" || region == here.Region))) {
					return holding{id, state.name, r.Address}, true
				}
			}
		}
	}
	return holding{}, false
}

// refuseHeld stops an import of what another state holds.
func refuseHeld(ctx context.Context, t *runner.Task, s *stack, objects []existing) error {
	states := otherStates(ctx, t, s)
	var held []holding
	for _, object := range objects {
		given, _ := options.ValueFor(object.address, s.run.opts.Imports)
		if found, isHeld := holderOf(terraform.TypeOf(object.address), []string{given, object.id}, defaults(s), states); isHeld {
			held = append(held, found)
		}
	}
	if len(held) == 0 {
		return nil
	}
	return heldElsewhere(s, held)
}

func heldElsewhere(s *stack, held []holding) *runner.Failure {
	var objects, addresses []string
	for _, h := range held {
		if h.state == held[0].state {
			objects, addresses = append(objects, h.object), append(addresses, h.address)
		}
	}
	return &runner.Failure{
		ID: s.terms().AlreadyExists, NeedsInput: true,
		Summary: "This run names " + prose.Some(objects) + ", which the state of " + held[0].state + " holds. It will not be taken into " + shownState(s) + " too.",
		Fix: "If you mean that environment, its state is elsewhere than this run looks: use its workspace and backend.\n" +
			"If you mean another, give values that name other resources.\n" +
			"If this state is to take over, first run this against that one: " + s.binary.Command() + " " + prose.Command(append([]string{"state", "rm"}, addresses...)...),
	}
}

// unrecordedWorkloads are those that the files name and the cloud has, but the state lacks.
func unrecordedWorkloads(ctx context.Context, s *stack, named []project.Workload, state terraform.State) []project.Workload {
	recorded, _ := s.workloadsIn(state)
	return slices.DeleteFunc(named, func(w project.Workload) bool {
		if slices.ContainsFunc(recorded, func(other project.Workload) bool {
			return other.Address == w.Address || s.located(other).Is(w)
		}) {
			return true
		}
		images, _ := s.account.Images(ctx, w)
		return len(images) == 0
	})
}

func holdersOf(ctx context.Context, t *runner.Task, s *stack, workloads []project.Workload) (held []holding) {
	if len(workloads) == 0 {
		return nil
	}
	for _, state := range otherStates(ctx, t, s) {
		recorded, _ := s.workloadsIn(state.State)
		for _, other := range recorded {
			if slices.ContainsFunc(workloads, func(w project.Workload) bool { return other.Is(w) }) {
				held = append(held, holding{other.Name, state.name, other.Address})
			}
		}
	}
	return held
}

// checkWorkloadsAreFree stops a deploy before it makes anything around a workload that another state holds.
func checkWorkloadsAreFree(ctx context.Context, t *runner.Task, s *stack) *runner.Failure {
	if s.run.takesDown || s.seen.stateErr != nil {
		return nil //nolint:nilerr // a state that only Terraform reads is looked at before its import
	}
	own := slices.DeleteFunc(s.namedWorkloads(), isOutsideWorkload)
	if held := holdersOf(ctx, t, s, unrecordedWorkloads(ctx, s, own, s.seen.state.State)); len(held) > 0 {
		return heldElsewhere(s, held)
	}
	return nil
}

// checkNoOtherRootsState stops a root whose state's place another root of the checkout names too, and has filled.
func checkNoOtherRootsState(s *stack) *runner.Failure {
	recorded := recordedIn(s, s.seen.state.State)
	if s.store == nil || len(recorded) == 0 {
		return nil
	}
	for _, other := range s.run.otherRoots() {
		if other.backend.StateAddress(s.workspace.Text) != s.backend.StateAddress(s.workspace.Text) || s.module.HasUnreadParts() {
			continue
		}
		if theirs := project.OnlyOthers(s.module.Objects(), other.module.Objects(), recorded); len(theirs) > 0 {
			return &runner.Failure{
				ID: "shared-state", Where: s.Where(s.backend.Place), NeedsInput: true,
				Summary: s.Shown(other.dir) + " keeps its state where " + s.Shown(s.dir) + " does, in " + shownState(s) + ", and this run would destroy its " + prose.Some(theirs) + ".",
				Fix: "Give " + s.Shown(s.dir) + " a " + s.backend.PlaceSetting() + " of its own. If " + s.Shown(other.dir) +
					" is only an earlier copy of it, delete that folder or change its backend.",
			}
		}
	}
	return nil
}

func defaults(s *stack) resources.Defaults {
	return resources.Defaults{Project: s.provider.Project, Region: s.provider.Region}
}

type existing struct{ address, id string }
