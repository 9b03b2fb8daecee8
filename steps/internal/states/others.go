package states

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// The deployed states that a run can reach, other than a root's own.

// These bound the work on a bucket that a whole company shares. The states of the checkout's roots are read whatever their number.
const (
	mostObjectsListed = 20_000
	mostStatesRead    = 1000
	statesAtOnce      = 16
)

var ErrStateElsewhere = errors.New("tfhatch cannot find its state from here")

// OtherState is a state that records something, or of which that is unknown.
type OtherState struct {
	discover.StatePlace
	Name      string // for a sentence, such as "infra (workspace prod)" or the object's URL
	Workspace string // "" where not even the workspaces are known
	terraform.Snapshot
	Err error // why it is unknown

	Store cloud.StateStore // nil for a local one
}

func (o OtherState) address() string { return o.Backend.StateAddress(o.Workspace) }

func (o OtherState) IsOf(s *tfroot.Session) bool {
	return o.address() == s.Backend.StateAddress(s.Workspace.Text) || (o.Workspace == "" && o.Root == s.Root && isAsWritten(o.StatePlace))
}

// isAsWritten holds for the backend that the root has in this run.
func isAsWritten(p discover.StatePlace) bool {
	return p.Root != nil && p.Backend.Identity == p.Root.Backend.Identity
}

func NamesOfStates(states []OtherState) (names []string) {
	for _, o := range states {
		names = append(names, o.Name)
	}
	return names
}

// OtherStates reads every workspace of every backend that the checkout names, and the other states in those buckets.
// It needs the root to have signed in, and asks the cloud anew each time.
func OtherStates(ctx context.Context, t *runner.Task, s *tfroot.Session) []OtherState {
	var named, found []OtherState
	clouds := map[string]cloud.Account{} // by bucket
	for _, place := range discover.StatePlaces(s.Root, discover.UnitsLeftOut(s.Run.Project)...) {
		state := OtherState{StatePlace: place}
		if bucket := place.Backend.BucketURL(); place.Backend.IsComplete() && place.Backend.Type != "local" {
			if _, isListed := clouds[bucket]; !isListed {
				var inBucket []OtherState
				clouds[bucket], inBucket = listBucket(ctx, t, s, place)
				found = append(found, inBucket...)
			}
			if clouds[bucket] != nil {
				state.Store = clouds[bucket].StateStore(place.Backend)
			}
		}
		named = append(named, state)
	}
	byWorkspace := iter.Mapper[OtherState, []OtherState]{MaxGoroutines: statesAtOnce}.Map(named, func(o *OtherState) []OtherState { return o.Workspaces(ctx) })

	seen := map[string]bool{s.Backend.StateAddress(s.Workspace.Text): true}
	states := slices.DeleteFunc(append(slices.Concat(byWorkspace...), found...), func(o OtherState) bool {
		if o.Err != nil {
			return o.Root == s.Root && !o.Backend.IsComplete()
		}
		isSeen := seen[o.address()]
		seen[o.address()] = true
		return isSeen
	})
	iter.Iterator[OtherState]{MaxGoroutines: statesAtOnce}.ForEach(states, func(o *OtherState) {
		o.Name = nameOfState(s, *o)
		o.Read(ctx)
	})
	return slices.DeleteFunc(states, func(o OtherState) bool { return o.Err == nil && len(o.Resources) == 0 })
}

func (o *OtherState) Read(ctx context.Context) {
	if o.Err == nil && o.Store != nil {
		o.Snapshot, o.Err = o.Store.State(ctx, o.Workspace)
	} else if o.Err == nil {
		o.Snapshot, o.Err = terraform.ReadSnapshot(o.address())
	}
}

// Workspaces has one state for each, not yet read.
func (o OtherState) Workspaces(ctx context.Context) (states []OtherState) {
	var names []string
	switch {
	case o.Store != nil:
		names, o.Err = o.Store.Workspaces(ctx)
	case o.Backend.Type == "local":
		names = o.Backend.LocalWorkspaces()
	}
	if o.Store == nil && len(names) == 0 {
		o.Err = ErrStateElsewhere // a local one may lie on somebody else's machine
	}
	if o.Err != nil {
		return []OtherState{o}
	}
	for _, o.Workspace = range names {
		states = append(states, o)
	}
	return states
}

// listBucket returns the cloud through which a bucket is read, or nil, and the states in it. It acts as this run does and,
// where that fails, as the backend in question would: that may name another region, profile or role.
func listBucket(ctx context.Context, t *runner.Task, s *tfroot.Session, place discover.StatePlace) (reader cloud.Account, states []OtherState) {
	backend, objects, isCutShort, err := place.Backend, []string(nil), false, cloud.ErrNotSignedIn
	try := func(c cloud.Account) {
		if store := c.StateStore(backend); store != nil {
			reader = c
			objects, isCutShort, err = store.Objects(ctx, mostObjectsListed)
		}
	}
	try(s.Account)
	signsInAlike := backend.Type == s.Backend.Type && backend.ActsAs().Equal(s.Backend.ActsAs())
	if err != nil && (!signsInAlike || place.Root.IsUnit()) && backend.Type == place.Root.Terms().Backend {
		if own, signInErr := place.Root.SignIn(ctx, t, backend); signInErr == nil {
			try(own)
		}
	}

	objects = backend.StatesAmong(objects)
	if isCutShort || len(objects) > mostStatesRead {
		err = fmt.Errorf("tfhatch reads at most %d states among the first %d objects of a bucket", mostStatesRead, mostObjectsListed)
	}
	for _, object := range objects[:min(len(objects), mostStatesRead)] {
		var state OtherState
		state.Backend, state.Workspace = backend.OfObject(object)
		state.Store = reader.StateStore(state.Backend)
		states = append(states, state)
	}
	if err != nil {
		states = append(states, OtherState{StatePlace: discover.StatePlace{Backend: backend}, Err: err})
	}
	return reader, states
}

func nameOfState(s *tfroot.Session, o OtherState) string {
	switch {
	case o.Root == nil && o.Workspace == "":
		return "the rest of " + o.Backend.BucketURL()
	case o.Root == nil:
		return o.address()
	}
	name := o.Root.ShownName()
	switch {
	case !isAsWritten(o.StatePlace) && o.Workspace == "":
		return name + " (" + o.Backend.Identity + ")"
	case !isAsWritten(o.StatePlace):
		return name + " (" + o.address() + ")"
	case o.Workspace != "" && (o.Workspace != "default" || o.Root.Workspace.Text != "default"):
		return name + " (workspace " + o.Workspace + ")"
	}
	return name
}

// MayBeDeployed is for a state that cannot be read. The cloud may know all the same whether its workloads exist.
func MayBeDeployed(ctx context.Context, s *tfroot.Session, o OtherState) bool {
	if workloads := o.Root.NamedWorkloads(); len(workloads) > 0 && isAsWritten(o.StatePlace) && o.Root.CloudKind() == s.CloudKind() {
		return slices.ContainsFunc(workloads, func(w project.Workload) bool {
			images, err := s.Account.Images(ctx, w)
			return len(images) > 0 || err != nil
		})
	}
	// Nothing shows that a root without a state file was ever applied. One without a bucket would be in the one that has been searched.
	return !errors.Is(o.Err, ErrStateElsewhere) || !slices.Contains([]string{"local", s.Backend.Type}, o.Backend.Type)
}

// ImageMention is an image, and what names it.
type ImageMention struct{ By, Ref string }

// ImageMentions finds the repository's images among another state's values. What this state records too is no other's.
func ImageMentions(others, own []terraform.Resource, repository project.Repository) (uses []ImageMention) {
	for _, r := range others {
		refs := repository.ImagesIn(r.Values)
		if len(refs) == 0 || resources.IsAboutRepository(r.Type) || slices.ContainsFunc(own, func(same terraform.Resource) bool {
			return same.Type == r.Type && terraform.ID(r.Values) != "" && terraform.ID(same.Values) == terraform.ID(r.Values) && resources.Locate(same.Values).ARN == resources.Locate(r.Values).ARN
		}) {
			continue
		}
		for _, ref := range refs {
			uses = append(uses, ImageMention{r.Address, ref})
		}
	}
	return uses
}
