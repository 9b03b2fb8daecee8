package teardown

import (
	"slices"

	"github.com/tfhatch/tfhatch/internal/terraform"
)

// Reading a destroy plan: what leaves the state, and what of that leaves the cloud.

// Losses are what a plan takes out of the state.
func Losses(plan *terraform.Plan) []terraform.Change {
	if plan == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(plan.Changes), func(change terraform.Change) bool { return !change.Destroys() })
}

// Deletions are those losses that leave the cloud too.
func Deletions(plan *terraform.Plan) []terraform.Change {
	return slices.DeleteFunc(Losses(plan), StaysInCloud)
}

func StaysInCloud(change terraform.Change) bool {
	deletion := deletionOf(change)
	return deletion.Leaves || deletion.DisablesAPI // see leaveAPIsOn
}

func (d *Down) allDeletions() (changes []terraform.Change) {
	for _, r := range d.Removals {
		changes = append(changes, Deletions(r.Plan)...)
	}
	return changes
}

// vanished lists what the state records, and the plan's refresh has not found.
func (r *Removal) vanished() []terraform.Resource {
	if r.Plan == nil {
		return nil
	}
	planned := AddressesOf(r.Plan.Changes)
	return slices.DeleteFunc(slices.Clone(r.recorded.Resources), func(resource terraform.Resource) bool {
		return slices.Contains(r.Retained, resource.Address) || slices.Contains(planned, resource.Address)
	})
}

func AddressesOf(changes []terraform.Change) (addresses []string) {
	for _, change := range changes {
		addresses = append(addresses, change.Address)
	}
	return addresses
}
