package teardown

import (
	"slices"

	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// CheckReach keeps a run that looks in the wrong place from forgetting what is still there, or from destroying its namesake.
// Some providers take what they cannot see for deleted.
func (r *Removal) CheckReach() error {
	if !r.Terms().HasAccounts {
		return nil
	}
	for _, resource := range r.recorded.Resources {
		object := resources.Locate(resource.Values)
		if slices.Contains(r.Retained, resource.Address) || r.isInReach(object) {
			continue
		}
		summary, fix := "", "Use the region and the profile with which it was deployed."
		switch i := slices.IndexFunc(r.Plan.Changes, func(change terraform.Change) bool { return change.Address == resource.Address }); {
		case r.Plan.Unrefreshed:
			summary = resource.Address + " lies elsewhere than this run looks, and the refresh that would have found it has failed."
			fix += " If another provider block reaches it, run this in " + r.Shown(r.Dir) + ", with that root's variables: " +
				r.TerraformCommand() + " " + prose.Command("destroy", "-refresh=false", "-target="+resource.Address)
		case i >= 0 && !resources.Locate(r.Plan.Changes[i].Before).LiesWith(object):
			summary = "In place of " + resource.Address + ", this run has found another of the same name."
		case i < 0 && !r.hasFoundNeighbourOf(object):
			summary = resource.Address + " was not found, but it lies elsewhere than this run looks, so it may still be there."
			fix += " If it is really gone, run this in " + r.Shown(r.Dir) + ": " + r.TerraformCommand() + " " + prose.Command("state", "rm", resource.Address)
		default:
			continue
		}
		return &runner.Failure{
			ID: "down-out-of-reach", Summary: summary + " Nothing was destroyed.", Fix: fix, NeedsInput: true,
			Detail: "It is " + object.ARN + ".\nThis run acts in account " + r.Provider.Project + " and " + r.Account.Home().Region + ".",
		}
	}
	return nil
}

func (r *Removal) isInReach(object resources.Located) bool {
	account, region := object.Place()
	// Since its version 6, the provider looks in the region that it has recorded.
	return (account == "" || r.Provider.Project == "" || account == r.Provider.Project) && (region == "" || region == r.Account.Home().Region || region == object.Region)
}

// hasFoundNeighbourOf shows that another provider block reaches there.
func (r *Removal) hasFoundNeighbourOf(object resources.Located) bool {
	return slices.ContainsFunc(r.Plan.Prior.Resources, func(found terraform.Resource) bool {
		return !slices.Contains(r.Retained, found.Address) && resources.Locate(found.Values).LiesWith(object)
	})
}
