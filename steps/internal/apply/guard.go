package apply

import (
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// guard decides which changes of a plan touch what serves, and so take more than --yes.
type guard struct {
	// live is set when every workload serves. Otherwise only some do, and what is new may be added beside them.
	live bool
	// first is set when none does, and only what is others' needs guarding.
	first    bool
	approved terraform.Approval
	// These are addresses.
	foreign  []string // the creations that alter what others have deployed
	serving  []string // the workloads that serve
	created  []string // what the unfinished deploy has added
	adopted  []string // what this run has imported, of which the deploy created it
	imported []string // all that this run has imported

	there, fresh []resources.Object // what the deploy has found, and what it adds
}

func (g guard) stops(change terraform.Change) bool {
	switch {
	case g.approved.Covers(change), change.Action == terraform.Update && slices.Contains(g.adopted, change.Address):
		return false
	case g.live, slices.Contains(g.foreign, change.Address):
		return true
	case g.first:
		return false
	case (change.Action == terraform.Create || change.Action == terraform.Replace) && g.creationAlters(change):
		return true
	case change.Action != terraform.Update && change.Action != terraform.Forget && !change.Destroys(), slices.Contains(g.created, change.Address):
		return false
	case slices.Contains(g.serving, change.Address):
		return true
	}
	// Mending what has never worked is a part of the setup.
	return !project.IsWorkload(change.Type) && !change.Tainted && !slices.Contains(g.imported, change.Address)
}

// creationAlters counts in a provisioner, which may do anything. A workload only uses what it names.
func (g guard) creationAlters(change terraform.Change) bool {
	if len(g.there) == 0 || project.IsWorkload(change.Type) || change.Type == resources.TaskDefinition {
		return false
	}
	return change.Provisioned || resources.Alters(objectOf(change), g.there, g.fresh)
}

func objectOf(change terraform.Change) resources.Object {
	return resources.Object{Type: change.Type, Values: change.After, Awaited: change.Awaited}
}
