package apply

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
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

// A creation may alter what another state, or a pipeline, has deployed: by a grant, a policy or a secret's new value.

// altersOthers lists the plan's creations that do so, or of which the cloud cannot say that they do not.
func altersOthers(ctx context.Context, t *runner.Task, s *tfroot.Session, plan *terraform.Plan) (addresses []string) {
	own := ownResources(s, plan)
	objects, live := objectsOf(own), sync.OnceValue(func() []resources.Object { return liveElsewhere(ctx, t, s) })
	for _, change := range plan.Changes {
		// What waits for a command may be about what that has just made, past every state.
		followsCommand := s.Module.Defers(terraform.ConfigAddress(change.Address)) && s.AwaitsStep(func(g *discover.ExternalStep) bool { return g.Command != nil })
		if change.Action == terraform.Create && (resources.IsPartOfAnother(objectOf(change), objects, live) || (!followsCommand && findsInCloud(ctx, s, change, own))) {
			addresses = append(addresses, change.Address)
		}
	}
	return addresses
}

// ownResources are the root's, and those that the first deploy of another root of this run has made.
func ownResources(s *tfroot.Session, plan *terraform.Plan) []terraform.Resource {
	own := slices.Clone(plan.Prior.Resources)
	for _, change := range plan.Changes {
		own = append(own, terraform.Resource{Type: change.Type, Values: change.After})
	}
	for _, other := range s.Run.Sessions {
		if other.Unfinished() && !other.Approvals.Live {
			own = append(own, slices.DeleteFunc(slices.Concat(other.Observed.State.Resources, other.State.Resources), func(r terraform.Resource) bool {
				return other.Observed.Guarded && !slices.Contains(other.Approvals.Created, r.Address)
			})...)
		}
	}
	return own
}

// liveElsewhere has the objects of the other states in which a workload serves.
func liveElsewhere(ctx context.Context, t *runner.Task, s *tfroot.Session) (live []resources.Object) {
	for _, other := range states.OtherStates(ctx, t, s) {
		if workloads, _ := s.WorkloadsIn(other.State); slices.ContainsFunc(workloads, func(w project.Workload) bool { return mayServe(ctx, s, w) }) {
			live = append(live, objectsOf(other.Resources)...)
		}
	}
	return live
}

// findsInCloud looks for the workload or the secret that a creation alters, since that may be in no state.
func findsInCloud(ctx context.Context, s *tfroot.Session, change terraform.Change, recorded []terraform.Resource) bool {
	created, own := project.Recorded{Type: change.Type, Values: change.After}, discover.AsRecorded(recorded)
	if secret := project.VersionOf(created, own); secret.Name != "" && Secrets(s) != nil {
		secret.Project = cmp.Or(secret.Project, s.Provider.Project)
		_, filled, err := Secrets(s).Secret(ctx, secret)
		return filled || err != nil
	}
	w := project.GrantedOn(created, own)
	return w.Kind.Cloud() == s.CloudKind() && s.IsNamed(project.ContainerRef{Workload: w}) && mayServe(ctx, s, s.Located(w))
}

// mayServe holds on unknown too.
func mayServe(ctx context.Context, s *tfroot.Session, w project.Workload) bool {
	if images, err := s.Account.Images(ctx, w); err == nil && len(images) == 0 {
		return false
	}
	status, err := s.Account.Status(ctx, w)
	return status.Served || err != nil
}

func objectsOf(recorded []terraform.Resource) (objects []resources.Object) {
	for _, r := range recorded {
		objects = append(objects, resources.Object{Type: r.Type, Values: r.Values})
	}
	return objects
}
