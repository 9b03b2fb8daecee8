package states

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
	"github.com/tfhatch/tfhatch/steps/options"
)

// An object belongs to one state. With two, each apply undoes the other's, and either teardown takes it from both.

// Holding says which other state records an object, and under which address.
type Holding struct{ Object, State, address string }

// HolderOf finds the state that records an object of this type under one of these import IDs.
func HolderOf(resourceType string, ids []string, here resources.Defaults, states []OtherState) (Holding, bool) {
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
					return Holding{id, state.Name, r.Address}, true
				}
			}
		}
	}
	return Holding{}, false
}

// RefuseHeld stops an import of what another state holds.
func RefuseHeld(ctx context.Context, t *runner.Task, s *tfroot.Session, objects []Existing) error {
	states := OtherStates(ctx, t, s)
	var held []Holding
	for _, object := range objects {
		given, _ := options.ValueFor(object.Address, s.Run.Opts.Imports)
		if found, isHeld := HolderOf(terraform.TypeOf(object.Address), []string{given, object.ID}, Defaults(s), states); isHeld {
			held = append(held, found)
		}
	}
	if len(held) == 0 {
		return nil
	}
	return heldElsewhere(s, held)
}

func heldElsewhere(s *tfroot.Session, held []Holding) *runner.Failure {
	var objects, addresses []string
	for _, h := range held {
		if h.State == held[0].State {
			objects, addresses = append(objects, h.Object), append(addresses, h.address)
		}
	}
	return &runner.Failure{
		ID: s.Terms().AlreadyExists, NeedsInput: true,
		Summary: "This run names " + prose.Some(objects) + ", which the state of " + held[0].State + " holds. It will not be taken into " + ShownState(s) + " too.",
		Fix: "If you mean that environment, its state is elsewhere than this run looks: use its workspace and backend.\n" +
			"If you mean another, give values that name other resources.\n" +
			"If this state is to take over, first run this against that one: " + s.Binary.Command() + " " + prose.Command(append([]string{"state", "rm"}, addresses...)...),
	}
}

// UnrecordedWorkloads are those that the files name and the cloud has, but the state lacks.
func UnrecordedWorkloads(ctx context.Context, s *tfroot.Session, named []project.Workload, state terraform.State) []project.Workload {
	recorded, _ := s.WorkloadsIn(state)
	return slices.DeleteFunc(named, func(w project.Workload) bool {
		if slices.ContainsFunc(recorded, func(other project.Workload) bool {
			return other.Address == w.Address || s.Located(other).Is(w)
		}) {
			return true
		}
		images, _ := s.Account.Images(ctx, w)
		return len(images) == 0
	})
}

func HoldersOf(ctx context.Context, t *runner.Task, s *tfroot.Session, workloads []project.Workload) (held []Holding) {
	if len(workloads) == 0 {
		return nil
	}
	for _, state := range OtherStates(ctx, t, s) {
		recorded, _ := s.WorkloadsIn(state.State)
		for _, other := range recorded {
			if slices.ContainsFunc(workloads, func(w project.Workload) bool { return other.Is(w) }) {
				held = append(held, Holding{other.Name, state.Name, other.Address})
			}
		}
	}
	return held
}

// CheckWorkloadsAreFree stops a deploy before it makes anything around a workload that another state holds.
func CheckWorkloadsAreFree(ctx context.Context, t *runner.Task, s *tfroot.Session) *runner.Failure {
	if s.Observed.StateErr != nil {
		return nil //nolint:nilerr // a state that only Terraform reads is looked at before its import
	}
	own := slices.DeleteFunc(s.NamedWorkloads(), discover.IsExternalWorkload)
	if held := HoldersOf(ctx, t, s, UnrecordedWorkloads(ctx, s, own, s.Observed.State.State)); len(held) > 0 {
		return heldElsewhere(s, held)
	}
	return nil
}

// checkNoOtherRootsState stops a root whose state's place another root of the checkout names too, and has filled.
func checkNoOtherRootsState(s *tfroot.Session) *runner.Failure {
	recorded := recordedIn(s, s.Observed.State.State)
	if s.Store == nil || len(recorded) == 0 {
		return nil
	}
	for _, other := range s.Run.OtherRoots() {
		if other.Backend.StateAddress(s.Workspace.Text) != s.Backend.StateAddress(s.Workspace.Text) || s.Module.HasUnreadParts() {
			continue
		}
		if theirs := project.OnlyOthers(s.Module.Objects(), other.Module.Objects(), recorded); len(theirs) > 0 {
			return &runner.Failure{
				ID: "shared-state", Where: s.Where(s.Backend.Place), NeedsInput: true,
				Summary: s.Shown(other.Dir) + " keeps its state where " + s.Shown(s.Dir) + " does, in " + ShownState(s) + ", and this run would destroy its " + prose.Some(theirs) + ".",
				Fix: "Give " + s.Shown(s.Dir) + " a " + s.Backend.PlaceSetting() + " of its own. If " + s.Shown(other.Dir) +
					" is only an earlier copy of it, delete that folder or change its backend.",
			}
		}
	}
	return nil
}

func Defaults(s *tfroot.Session) resources.Defaults {
	return resources.Defaults{Project: s.Provider.Project, Region: s.Provider.Region}
}

type Existing struct{ Address, ID string }
