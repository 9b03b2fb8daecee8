package steps

import (
	"slices"

	"github.com/tfhatch/tfhatch/internal/terraform"
)

// Reading a destroy plan: what leaves the state, and what of that leaves the cloud.

// losses are what a plan takes out of the state.
func losses(plan *terraform.Plan) []terraform.Change {
	if plan == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(plan.Changes), func(change terraform.Change) bool { return !change.Destroys() })
}

// deletions are those losses that leave the cloud too.
func deletions(plan *terraform.Plan) []terraform.Change {
	return slices.DeleteFunc(losses(plan), staysInCloud)
}

func staysInCloud(change terraform.Change) bool {
	deletion := deletionOf(change)
	return deletion.Leaves || deletion.DisablesAPI // see leaveAPIsOn
}

func (d *down) allDeletions() (changes []terraform.Change) {
	for _, r := range d.removals {
		changes = append(changes, deletions(r.plan)...)
	}
	return changes
}

// vanished lists what the state records, and the plan's refresh has not found.
func (r *removal) vanished() []terraform.Resource {
	if r.plan == nil {
		return nil
	}
	planned := addressesOf(r.plan.Changes)
	return slices.DeleteFunc(slices.Clone(r.recorded.Resources), func(resource terraform.Resource) bool {
		return slices.Contains(r.spared, resource.Address) || slices.Contains(planned, resource.Address)
	})
}

func addressesOf(changes []terraform.Change) (addresses []string) {
	for _, change := range changes {
		addresses = append(addresses, change.Address)
	}
	return addresses
}
