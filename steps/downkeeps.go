package steps

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// What a teardown spares, so that every state of the checkout can still be read and written.

// divide notes what of a state is spared, and returns the addresses of the rest.
func (r *removal) divide(stored terraform.Snapshot, bucketKeys []project.Backend) (going []string) {
	var elsewhere []terraform.Resource
	for _, s := range r.run.stacks {
		if s != r.stack {
			elsewhere = append(elsewhere, s.seen.state.Resources...)
		}
	}
	r.recorded, r.targets = stored, nil
	r.spared = stateRestsOn(stored, append(everyBackend(r.run.proj), bucketKeys...), elsewhere)
	for _, resource := range stored.Resources {
		if !slices.Contains(r.spared, resource.Address) {
			going = append(going, resource.Address)
		}
	}
	if len(r.spared) > 0 {
		r.targets = going
	}
	return going
}

// bucketKeys returns the backends whose buckets encrypt by default, each with that key.
// Only the cloud can tell: the bucket may be in no state that this run reads.
func (r *removal) bucketKeys(ctx context.Context, t *runner.Task, stored terraform.Snapshot) (keyed []project.Backend, _ error) {
	if !slices.ContainsFunc(stored.Resources, func(r terraform.Resource) bool { return resources.IsAboutKey(r.Type) }) {
		return nil, nil
	}
	asked := map[string]bool{"": true}
	for _, place := range statePlaces(r.stack.root0) {
		// Only the run's own roots have signed in.
		s, backend := place.root, place.backend
		var store cloud.StateStore
		if own := r.run.of(s); own != nil {
			store = own.store
		}
		isOwn := store != nil && backend.Bucket == s.backend.Bucket
		if !isOwn {
			store = r.account.StateStore(backend)
		}
		if store == nil || asked[backend.Bucket] {
			continue
		}
		asked[backend.Bucket] = true
		switch key, err := store.DefaultKey(ctx); {
		case err != nil && isOwn:
			return nil, &runner.Failure{
				ID: "down-unknown", Summary: r.shortName() + " has KMS keys, and it is not known whether " + backend.BucketURL() + " encrypts the state with one. Nothing was destroyed.",
				Detail: err.Error(), Fix: "Allow " + s.terms().MayReadBucketKey + " on that bucket.", NeedsInput: true,
			}
		case err != nil:
			t.Warn("The KMS keys of %s stay, since one may encrypt %s, which holds the state of %s: %s", r.shortName(), backend.BucketURL(), r.Shown(s.dir), prose.FirstLine(err.Error()))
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
