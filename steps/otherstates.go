package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
)

// The deployed states that a run can reach, other than a root's own.

// These bound the work on a bucket that a whole company shares. The states of the checkout's roots are read whatever their number.
const (
	mostObjectsListed = 20_000
	mostStatesRead    = 1000
	statesAtOnce      = 16
)

var errStateElsewhere = errors.New("tfhatch cannot find its state from here")

// otherState is a state that records something, or of which that is unknown.
type otherState struct {
	statePlace
	name      string // for a sentence, such as "infra (workspace prod)" or the object's URL
	workspace string // "" where not even the workspaces are known
	terraform.Snapshot
	err error // why it is unknown

	store cloud.StateStore // nil for a local one
}

func (o otherState) address() string { return o.backend.StateAddress(o.workspace) }

func (o otherState) isOf(s *stack) bool {
	return o.address() == s.backend.StateAddress(s.workspace.Text) || (o.workspace == "" && o.root == s.root0 && isAsWritten(o.statePlace))
}

// isAsWritten holds for the backend that the root has in this run.
func isAsWritten(p statePlace) bool {
	return p.root != nil && p.backend.Identity == p.root.backend.Identity
}

func namesOfStates(states []otherState) (names []string) {
	for _, o := range states {
		names = append(names, o.name)
	}
	return names
}

// otherStates reads every workspace of every backend that the checkout names, and the other states in those buckets.
// It needs the root to have signed in, and asks the cloud anew each time.
func otherStates(ctx context.Context, t *runner.Task, s *stack) []otherState {
	var named, found []otherState
	clouds := map[string]cloud.Account{} // by bucket
	for _, place := range statePlaces(s.root0, unitsLeftOut(s.run.proj)...) {
		state := otherState{statePlace: place}
		if bucket := place.backend.BucketURL(); place.backend.IsComplete() && place.backend.Type != "local" {
			if _, isListed := clouds[bucket]; !isListed {
				var inBucket []otherState
				clouds[bucket], inBucket = listBucket(ctx, t, s, place)
				found = append(found, inBucket...)
			}
			if clouds[bucket] != nil {
				state.store = clouds[bucket].StateStore(place.backend)
			}
		}
		named = append(named, state)
	}
	byWorkspace := iter.Mapper[otherState, []otherState]{MaxGoroutines: statesAtOnce}.Map(named, func(o *otherState) []otherState { return o.workspaces(ctx) })

	seen := map[string]bool{s.backend.StateAddress(s.workspace.Text): true}
	states := slices.DeleteFunc(append(slices.Concat(byWorkspace...), found...), func(o otherState) bool {
		if o.err != nil {
			return o.root == s.root0 && !o.backend.IsComplete()
		}
		isSeen := seen[o.address()]
		seen[o.address()] = true
		return isSeen
	})
	iter.Iterator[otherState]{MaxGoroutines: statesAtOnce}.ForEach(states, func(o *otherState) {
		o.name = nameOfState(s, *o)
		o.read(ctx)
	})
	return slices.DeleteFunc(states, func(o otherState) bool { return o.err == nil && len(o.Resources) == 0 })
}

func (o *otherState) read(ctx context.Context) {
	if o.err == nil && o.store != nil {
		o.Snapshot, o.err = o.store.State(ctx, o.workspace)
	} else if o.err == nil {
		o.Snapshot, o.err = terraform.ReadSnapshot(o.address())
	}
}

// workspaces has one state for each, not yet read.
func (o otherState) workspaces(ctx context.Context) (states []otherState) {
	var names []string
	switch {
	case o.store != nil:
		names, o.err = o.store.Workspaces(ctx)
	case o.backend.Type == "local":
		names = o.backend.LocalWorkspaces()
	}
	if o.store == nil && len(names) == 0 {
		o.err = errStateElsewhere // a local one may lie on somebody else's machine
	}
	if o.err != nil {
		return []otherState{o}
	}
	for _, o.workspace = range names {
		states = append(states, o)
	}
	return states
}

// listBucket returns the cloud through which a bucket is read, or nil, and the states in it. It acts as this run does and,
// where that fails, as the backend in question would: that may name another region, profile or role.
func listBucket(ctx context.Context, t *runner.Task, s *stack, place statePlace) (reader cloud.Account, states []otherState) {
	backend, objects, isCutShort, err := place.backend, []string(nil), false, cloud.ErrNotSignedIn
	try := func(c cloud.Account) {
		if store := c.StateStore(backend); store != nil {
			reader = c
			objects, isCutShort, err = store.Objects(ctx, mostObjectsListed)
		}
	}
	try(s.account)
	signsInAlike := backend.Type == s.backend.Type && backend.ActsAs().Equal(s.backend.ActsAs())
	if err != nil && (!signsInAlike || place.root.isUnit()) && backend.Type == place.root.terms().Backend {
		if own, signInErr := place.root.signIn(ctx, t, backend); signInErr == nil {
			try(own)
		}
	}

	objects = backend.StatesAmong(objects)
	if isCutShort || len(objects) > mostStatesRead {
		err = fmt.Errorf("tfhatch reads at most %d states among the first %d objects of a bucket", mostStatesRead, mostObjectsListed)
	}
	for _, object := range objects[:min(len(objects), mostStatesRead)] {
		var state otherState
		state.backend, state.workspace = backend.OfObject(object)
		state.store = reader.StateStore(state.backend)
		states = append(states, state)
	}
	if err != nil {
		states = append(states, otherState{statePlace: statePlace{backend: backend}, err: err})
	}
	return reader, states
}

func nameOfState(s *stack, o otherState) string {
	switch {
	case o.root == nil && o.workspace == "":
		return "the rest of " + o.backend.BucketURL()
	case o.root == nil:
		return o.address()
	}
	name := o.root.shownName()
	switch {
	case !isAsWritten(o.statePlace) && o.workspace == "":
		return name + " (" + o.backend.Identity + ")"
	case !isAsWritten(o.statePlace):
		return name + " (" + o.address() + ")"
	case o.workspace != "" && (o.workspace != "default" || o.root.workspace.Text != "default"):
		return name + " (workspace " + o.workspace + ")"
	}
	return name
}

// mayBeDeployed is for a state that cannot be read. The cloud may know all the same whether its workloads exist.
func mayBeDeployed(ctx context.Context, s *stack, o otherState) bool {
	if workloads := o.root.namedWorkloads(); len(workloads) > 0 && isAsWritten(o.statePlace) && o.root.cloudKind() == s.cloudKind() {
		return slices.ContainsFunc(workloads, func(w project.Workload) bool {
			images, err := s.account.Images(ctx, w)
			return len(images) > 0 || err != nil
		})
	}
	// Nothing shows that a root without a state file was ever applied. One without a bucket would be in the one that has been searched.
	return !errors.Is(o.err, errStateElsewhere) || !slices.Contains([]string{"local", s.backend.Type}, o.backend.Type)
}
