package steps

import (
	"bytes"
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// What a teardown spares, so that every state of the checkout can still be read and written.

func (u *up) everyRoot() []*stack { return slices.Concat(u.stacks, u.otherRoots()) }

// everyBackend takes in those of the environments that differ only by a backend's settings.
func (u *up) everyBackend() (backends []project.Backend) {
	for _, place := range u.main.statePlaces() {
		backends = append(backends, place.backend)
	}
	return backends
}

// recordsWhatWouldGo is false for a state that is empty, or as a teardown leaves it.
func (u *up) recordsWhatWouldGo(stored terraform.Snapshot) bool {
	return len(stored.Resources) > len(stateRestsOn(stored, u.everyBackend(), nil))
}

// divide notes what of a state is spared, and returns the addresses of the rest.
func (r *removal) divide(stored terraform.Snapshot, bucketKeys []project.Backend) (going []string) {
	var elsewhere []terraform.Resource
	for _, s := range r.stacks {
		if s != r.stack {
			elsewhere = append(elsewhere, s.seen.state.Resources...)
		}
	}
	r.recorded, r.targets = stored, nil
	r.spared = stateRestsOn(stored, append(r.everyBackend(), bucketKeys...), elsewhere)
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
	for _, place := range r.statePlaces() {
		// Only the run's own roots have signed in.
		s, backend, store := place.root, place.backend, place.root.store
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

// stateRestsOn lists the resources without which one of the backends could no longer be read and written:
// its bucket and lock table, their settings, grants and keys, and all that these depend on.
// The resources of other roots may name a key in this one.
func stateRestsOn(stored terraform.Snapshot, backends []project.Backend, elsewhere []terraform.Resource) (addresses []string) {
	isStore := func(r terraform.Resource) bool {
		return slices.ContainsFunc(backends, func(b project.Backend) bool {
			return resources.Store{Type: b.Type, Bucket: b.Bucket, LockTable: b.LockTable, KMSKey: b.KMSKey}.HasPart(r.Type, r.Values)
		})
	}
	kept := slices.DeleteFunc(slices.Clone(elsewhere), func(r terraform.Resource) bool { return !isStore(r) })
	for grown := true; grown; {
		grown = false
		for _, r := range stored.Resources {
			if !slices.Contains(addresses, r.Address) && (isStore(r) ||
				slices.ContainsFunc(kept, func(other terraform.Resource) bool { return isNeededBy(r, other, stored) })) {
				kept, addresses, grown = append(kept, r), append(addresses, r.Address), true
			}
		}
	}
	slices.Sort(addresses)
	return addresses
}

// isNeededBy also takes in a key that is named by a string, a key's grants and aliases, and a bucket's settings, which depend on it and not it on them.
// A state names no instance among dependencies, so the siblings of a state bucket stay, and must not lose their public access block.
func isNeededBy(r, kept terraform.Resource, stored terraform.Snapshot) bool {
	dependsOn := func(user, used terraform.Resource) bool {
		return slices.Contains(stored.Dependencies[user.Address], terraform.ConfigAddress(used.Address))
	}
	if dependsOn(kept, r) || resources.IsSettingOf(resources.BucketName(kept.Type, kept.Values), r.Type, r.Values) {
		return true
	}
	id := terraform.ID(r.Values)
	return resources.IsAboutKey(r.Type) && ((id != "" && bytes.Contains(kept.Values, []byte(id))) || (resources.IsKey(kept.Type) && dependsOn(r, kept)))
}
