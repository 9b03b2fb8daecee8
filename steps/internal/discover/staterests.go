package discover

import (
	"bytes"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// RecordsWhatWouldGo is false for a state that is empty, or as a teardown leaves it.
func RecordsWhatWouldGo(p *Project, stored terraform.Snapshot) bool {
	return len(stored.Resources) > len(StateRestsOn(stored, EveryBackend(p), nil))
}

// StateRestsOn lists the resources without which one of the backends could no longer be read and written:
// its bucket and lock table, their settings, grants and keys, and all that these depend on.
// The resources of other roots may name a key in this one.
func StateRestsOn(stored terraform.Snapshot, backends []project.Backend, elsewhere []terraform.Resource) (addresses []string) {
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
