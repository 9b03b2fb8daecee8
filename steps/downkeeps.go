package steps

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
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
	if !slices.ContainsFunc(stored.Resources, isAboutKey) {
		return nil, nil
	}
	asked := map[string]bool{"": true}
	for _, place := range r.statePlaces() {
		// Only the run's own roots have signed in.
		s, backend, store := place.root, place.backend, place.root.store
		isOwn := store != nil && backend.Bucket == s.backend.Bucket
		if !isOwn {
			store = r.cloud.storeAt(backend)
		}
		if store == nil || asked[backend.Bucket] {
			continue
		}
		asked[backend.Bucket] = true
		switch key, err := store.defaultKey(ctx); {
		case err != nil && isOwn:
			return nil, &runner.Failure{
				ID: "down-unknown", Summary: r.shortName() + " has KMS keys, and it is not known whether " + bucketURL(backend) + " encrypts the state with one. Nothing was destroyed.",
				Detail: err.Error(), Fix: "Allow " + mayReadBucketKey(backend) + " on that bucket.", NeedsInput: true,
			}
		case err != nil:
			t.Warn("The KMS keys of %s stay, since one may encrypt %s, which holds the state of %s: %s", r.shortName(), bucketURL(backend), r.shown(s.dir), firstLine(err.Error()))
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
		if isKey(r) {
			backend.KMSKey = terraform.ID(r.Values)
			keyed = append(keyed, backend)
		}
	}
	return keyed
}

func isKey(r terraform.Resource) bool {
	return r.Type == "aws_kms_key" || r.Type == "google_kms_crypto_key"
}

func mayReadBucketKey(backend project.Backend) string {
	if backend.Type == "s3" {
		return "s3:GetEncryptionConfiguration"
	}
	return "storage.buckets.get"
}

// stateRestsOn lists the resources without which one of the backends could no longer be read and written:
// its bucket and lock table, their settings, grants and keys, and all that these depend on.
// The resources of other roots may name a key in this one.
func stateRestsOn(stored terraform.Snapshot, backends []project.Backend, elsewhere []terraform.Resource) (addresses []string) {
	isStore := func(r terraform.Resource) bool {
		return slices.ContainsFunc(backends, func(backend project.Backend) bool { return isPartOfStore(r, backend) })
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

func isPartOfStore(r terraform.Resource, backend project.Backend) bool {
	var v struct {
		Name, ID, ARN, Role string
		HashKey             string `json:"hash_key"`
	}
	_ = json.Unmarshal(r.Values, &v) // an attribute of another type names nothing
	switch {
	case r.Type == "aws_dynamodb_table":
		// By its key, it may lock the state of a root that is not in this checkout.
		return v.HashKey == "LockID" || (backend.LockTable != "" && slices.Contains([]string{v.Name, v.ARN}, backend.LockTable))
	case backend.Bucket == "":
		return false
	case bucketName(r.Type, r.Values) != "":
		return bucketName(r.Type, r.Values) == backend.Bucket
	case isSettingOf(r, backend.Bucket):
		return true
	case r.Type == "google_project":
		return backend.Type == "gcs" // the bucket may lie in it
	case backend.KMSKey == "":
		return false
	case strings.HasPrefix(r.Type, "google_project_iam_"):
		return v.Role == "roles/cloudkms.cryptoKeyEncrypterDecrypter" // which Cloud Storage needs on the key
	}
	// The key, its ring and its alias are a part of its name, and a grant has all of that.
	return isAboutKey(r) && ((v.ID != "" && strings.Contains(backend.KMSKey, v.ID)) || bytes.Contains(r.Values, []byte(backend.KMSKey)))
}

func isSettingOf(r terraform.Resource, bucket string) bool {
	isSetting := (strings.HasPrefix(r.Type, "aws_s3_bucket_") || strings.HasPrefix(r.Type, "google_storage_bucket_")) && !strings.HasSuffix(r.Type, "_object")
	return isSetting && bucket != "" && strings.TrimPrefix(doomedBy(r.Values).Bucket, "b/") == bucket
}

// isNeededBy also takes in a key that is named by a string, a key's grants and aliases, and a bucket's settings, which depend on it and not it on them.
// A state names no instance among dependencies, so the siblings of a state bucket stay, and must not lose their public access block.
func isNeededBy(r, kept terraform.Resource, stored terraform.Snapshot) bool {
	dependsOn := func(user, used terraform.Resource) bool {
		return slices.Contains(stored.Dependencies[user.Address], terraform.ConfigAddress(used.Address))
	}
	if dependsOn(kept, r) || isSettingOf(r, bucketName(kept.Type, kept.Values)) {
		return true
	}
	id := terraform.ID(r.Values)
	return isAboutKey(r) && ((id != "" && bytes.Contains(kept.Values, []byte(id))) || (isKey(kept) && dependsOn(r, kept)))
}

func isAboutKey(r terraform.Resource) bool {
	return strings.HasPrefix(r.Type, "aws_kms_") || strings.HasPrefix(r.Type, "google_kms_")
}
