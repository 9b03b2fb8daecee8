package teardown

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// What a teardown spares, so that every state of the checkout can still be read and written.

// Divide notes what of a state is spared, and returns the addresses of the rest.
func (r *Removal) Divide(stored terraform.Snapshot, bucketKeys []project.Backend) (going []string) {
	var elsewhere []terraform.Resource
	for _, s := range r.Run.Sessions {
		if s != r.Session {
			elsewhere = append(elsewhere, s.Observed.State.Resources...)
		}
	}
	r.recorded, r.Targets = stored, nil
	r.Retained = discover.StateRestsOn(stored, append(discover.EveryBackend(r.Run.Project), bucketKeys...), elsewhere)
	for _, resource := range stored.Resources {
		if !slices.Contains(r.Retained, resource.Address) {
			going = append(going, resource.Address)
		}
	}
	if len(r.Retained) > 0 {
		r.Targets = going
	}
	return going
}

// BucketKeys returns the backends whose buckets encrypt by default, each with that key.
// Only the cloud can tell: the bucket may be in no state that this run reads.
func (r *Removal) BucketKeys(ctx context.Context, t *runner.Task, stored terraform.Snapshot) (keyed []project.Backend, _ error) {
	if !slices.ContainsFunc(stored.Resources, func(r terraform.Resource) bool { return resources.IsAboutKey(r.Type) }) {
		return nil, nil
	}
	asked := map[string]bool{"": true}
	for _, place := range discover.StatePlaces(r.Session.Root) {
		// Only the run's own roots have signed in.
		root, backend := place.Root, place.Backend
		var store cloud.StateStore
		if own := r.Run.Of(root); own != nil {
			store = own.Store
		}
		isOwn := store != nil && backend.Bucket == root.Backend.Bucket
		if !isOwn {
			store = r.Account.StateStore(backend)
		}
		if store == nil || asked[backend.Bucket] {
			continue
		}
		asked[backend.Bucket] = true
		switch key, err := store.DefaultKey(ctx); {
		case err != nil && isOwn:
			return nil, &runner.Failure{
				ID: "down-unknown", Summary: r.ShortName() + " has KMS keys, and it is not known whether " + backend.BucketURL() + " encrypts the state with one. Nothing was destroyed.",
				Detail: err.Error(), Fix: "Allow " + root.Terms().MayReadBucketKey + " on that bucket.", NeedsInput: true,
			}
		case err != nil:
			t.Warn("The KMS keys of %s stay, since one may encrypt %s, which holds the state of %s: %s", r.ShortName(), backend.BucketURL(), r.Shown(root.Dir), prose.FirstLine(err.Error()))
			keyed = append(keyed, withEachKey(backend, stored)...)
		case key != "":
			backend.KMSKey = key
			keyed = append(keyed, backend)
		}
	}
	return keyed, nil
}

// withEachKey has the backend once for each key that a state records, as if that encrypted it.
func withEachKey(backend project.Backend, stored terraform.Snapshot) (keyed []project.Backend) {
	for _, r := range stored.Resources {
		if resources.IsKey(r.Type) {
			backend.KMSKey = terraform.ID(r.Values)
			keyed = append(keyed, backend)
		}
	}
	return keyed
}
