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
func (s *stack) refuseHeld(ctx context.Context, t *runner.Task, objects []existing) error {
	states := s.otherStates(ctx, t)
	var held []holding
	for _, object := range objects {
		given, _ := options.ValueFor(object.address, s.opts.Imports)
		if found, isHeld := holderOf(terraform.TypeOf(object.address), []string{given, object.id}, s.defaults(), states); isHeld {
			held = append(held, found)
		}
	}
	if len(held) == 0 {
		return nil
	}
	return s.heldElsewhere(held)
}

func (s *stack) heldElsewhere(held []holding) *runner.Failure {
	var objects, addresses []string
	for _, h := range held {
		if h.state == held[0].state {
			objects, addresses = append(objects, h.object), append(addresses, h.address)
		}
	}
	return &runner.Failure{
		ID: s.terms().AlreadyExists, NeedsInput: true,
		Summary: "This run names " + prose.Some(objects) + ", which the state of " + held[0].state + " holds. It will not be taken into " + s.shownState() + " too.",
		Fix: "If you mean that environment, its state is elsewhere than this run looks: use its workspace and backend.\n" +
			"If you mean another, give values that name other resources.\n" +
			"If this state is to take over, first run this against that one: " + s.binary.Command() + " " + prose.Command(append([]string{"state", "rm"}, addresses...)...),
	}
}

// unrecordedWorkloads are those that the files name and the cloud has, but the state lacks.
func (s *stack) unrecordedWorkloads(ctx context.Context, named []project.Workload, state terraform.State) []project.Workload {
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

func (s *stack) holdersOf(ctx context.Context, t *runner.Task, workloads []project.Workload) (held []holding) {
	if len(workloads) == 0 {
		return nil
	}
	for _, state := range s.otherStates(ctx, t) {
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
func (s *stack) checkWorkloadsAreFree(ctx context.Context, t *runner.Task) *runner.Failure {
	if s.takesDown || s.seen.stateErr != nil {
		return nil //nolint:nilerr // a state that only Terraform reads is looked at before its import
	}
	own := slices.DeleteFunc(s.namedWorkloads(), isOutsideWorkload)
	if held := s.holdersOf(ctx, t, s.unrecordedWorkloads(ctx, own, s.seen.state.State)); len(held) > 0 {
		return s.heldElsewhere(held)
	}
	return nil
}

// checkAllIsRecorded stops a teardown that would end well and leave the workload running.
func (d *down) checkAllIsRecorded(ctx context.Context, t *runner.Task) error {
	isEmpty := !slices.ContainsFunc(d.removals, func(r *removal) bool { return r.plan != nil || r.protected != nil })
	for _, r := range d.removals {
		// ecspresso's service is in no state, and goes with what it rests on.
		named := slices.DeleteFunc(r.namedWorkloads(), func(w project.Workload) bool { return isOutsideWorkload(w) && !isEmpty })
		left := r.unrecordedWorkloads(ctx, named, r.state)
		held := r.holdersOf(ctx, t, left)
		if !isEmpty {
			// What a deploy made before it met another state's workload may go.
			left = slices.DeleteFunc(left, func(w project.Workload) bool {
				return slices.ContainsFunc(held, func(h holding) bool { return h.object == w.Name })
			})
		}
		if len(left) == 0 {
			continue
		}
		failure := &runner.Failure{
			ID: "down-not-recorded", NeedsInput: true,
			Summary: "The " + string(left[0].Kind) + " " + left[0].Name + " exists, and the state in " + r.shownState() + " does not record it. Nothing was destroyed.",
			Fix:     "Name the workspace and the backend with which it was deployed.\nIf no state records it, delete it yourself, or run tfhatch, which offers to import it. Then run this again.",
		}
		if i := slices.IndexFunc(held, func(h holding) bool { return h.object == left[0].Name }); i >= 0 {
			failure.Fix = "The state of " + held[i].state + " holds it. To destroy that environment, name its workspace and backend."
		}
		return failure
	}
	return nil
}

// checkNoOtherRootsState stops a root whose state's place another root of the checkout names too, and has filled.
func (s *stack) checkNoOtherRootsState() *runner.Failure {
	recorded := s.recordedIn(s.seen.state.State)
	if s.store == nil || len(recorded) == 0 {
		return nil
	}
	for _, other := range s.otherRoots() {
		if other.backend.StateAddress(s.workspace.Text) != s.backend.StateAddress(s.workspace.Text) || s.module.HasUnreadParts() {
			continue
		}
		if theirs := project.OnlyOthers(s.module.Objects(), other.module.Objects(), recorded); len(theirs) > 0 {
			return &runner.Failure{
				ID: "shared-state", Where: s.Where(s.backend.Place), NeedsInput: true,
				Summary: s.Shown(other.dir) + " keeps its state where " + s.Shown(s.dir) + " does, in " + s.shownState() + ", and this run would destroy its " + prose.Some(theirs) + ".",
				Fix: "Give " + s.Shown(s.dir) + " a " + s.backend.PlaceSetting() + " of its own. If " + s.Shown(other.dir) +
					" is only an earlier copy of it, delete that folder or change its backend.",
			}
		}
	}
	return nil
}
