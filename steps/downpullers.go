package steps

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// A repository does not go while a state that stays runs an image from it.

// lookForPullers is nil for a change that deletes no repository.
func (r *removal) lookForPullers(ctx context.Context, t *runner.Task, change terraform.Change, states func() []otherState) *runner.Failure {
	repository, isRepository := project.RecordedRepository(change.Type, change.Before)
	if !isRepository {
		return nil
	}
	var pullers, holders, unknown []otherState
	var uses []string
	for _, o := range states() {
		if o.err != nil {
			if r.mayPull(ctx, o, change) {
				unknown = append(unknown, o)
			} else {
				t.Log("Not searched for users of " + repository.ID + ": " + o.name + ": " + prose.FirstLine(o.err.Error()))
			}
			continue
		}
		isCopy := o.root == nil && o.Lineage == r.recorded.Lineage // as init -migrate-state leaves behind
		if !isCopy && slices.ContainsFunc(o.Resources, func(held terraform.Resource) bool {
			recorded, ok := project.RecordedRepository(held.Type, held.Values)
			return ok && recorded == repository
		}) {
			holders = append(holders, o)
		}
		found := imageMentions(o.Resources, r.recorded.Resources, repository)
		if len(found) == 0 && o.root != nil {
			found = runningFrom(ctx, r.stack, o.State, repository)
		}
		if len(found) > 0 {
			pullers, uses = append(pullers, o), append(uses, o.name+": "+found[0].by+" names "+found[0].ref)
		}
	}

	failure := &runner.Failure{ID: "down-in-use", Where: declaredAt(r.stack, change), Detail: strings.Join(uses, "\n")}
	switch name := "The repository " + repository.ID; {
	case len(holders) > 0:
		// Taking the other down first would meet this one.
		failure.Summary = name + " is also recorded by " + prose.Some(namesOfStates(holders)) + ", which is deployed and would stay."
	case len(pullers) > 0:
		failure.Summary, failure.Fix = name+" is used by "+prose.Some(namesOfStates(pullers))+", which is deployed and would stay.", takeDownFirst(r.run, pullers[0])+"\n"
	case len(unknown) > 0:
		failure.ID, failure.Detail, failure.Fix = "down-unknown", unknown[0].err.Error(), howToRead(unknown[0])+"\n"
		failure.Summary = name + " may be used by " + unknown[0].name + ", whose state cannot be read."
	default:
		return nil
	}
	failure.Fix += "To keep the repository and take down the rest, run this in " + r.Shown(r.dir) + ", and then tfhatch down again:\n" +
		r.terraformCommand() + " " + prose.Command(append([]string{"state", "rm"}, withItsSettings(change, deletions(r.plan))...)...)
	return failure
}

// mayPull goes by the files of a state that cannot be read. Of a stranger's, nothing says that it does.
func (r *removal) mayPull(ctx context.Context, o otherState, repository terraform.Change) bool {
	switch {
	case o.root == nil:
		return false
	case o.root.dir == r.dir:
		return mayBeSwitchedOff(repository.Address, o.backend.Bucket == r.backend.Bucket)
	}
	return len(usersAmong(r.stack.root0, []*root0{o.root})) > 0 && len(o.root.module.Images)+len(o.root.module.SelfPushed)+len(o.root.module.Others) > 0 && mayBeDeployed(ctx, r.stack, o)
}

// mayBeSwitchedOff is false where each environment of a root creates a repository of its own. A count is the usual switch.
// A for_each usually lists services, and is suspect only among environments so close that they share the state bucket.
func mayBeSwitchedOff(address string, sharesBucket bool) bool {
	return strings.Contains(address, "[0]") || (sharesBucket && strings.Contains(address, "["))
}

// runningFrom asks the cloud, since a pipeline or ecspresso may have deployed what the state does not record. Where it cannot say, the state has.
func runningFrom(ctx context.Context, s *stack, state terraform.State, repository project.Repository) (uses []imageMention) {
	workloads, _ := s.workloadsIn(state)
	for _, resource := range state.Resources {
		cluster := resources.Locate(resource.Values)
		if account, region := cluster.Place(); resources.IsCluster(resource.Type) && s.clustersIn(account) != nil {
			names, _ := s.clustersIn(account).Services(ctx, region, cluster.Name)
			for _, name := range names {
				workloads = append(workloads, project.ServiceName{Cluster: cluster.Name, Name: name}.Workload(region))
			}
		}
	}
	for _, w := range workloads {
		images, _ := s.account.Images(ctx, w)
		running, _ := json.Marshal(struct{ Images []string }{images})
		for _, ref := range repository.ImagesIn(running) {
			uses = append(uses, imageMention{"the " + string(w.Kind) + " " + w.Name, ref})
		}
	}
	return uses
}

// withItsSettings lists a repository with its grants and policies, without which another project could no longer pull from it.
func withItsSettings(repository terraform.Change, deleted []terraform.Change) []string {
	addresses, name := []string{repository.Address}, resources.Locate(repository.Before).Name
	for _, change := range deleted {
		var setting struct{ Repository string }
		_ = json.Unmarshal(change.Before, &setting) // an attribute of another type names none
		if resources.IsAboutRepository(change.Type) && (setting.Repository == name || strings.HasSuffix(setting.Repository, "/repositories/"+name)) {
			addresses = append(addresses, change.Address)
		}
	}
	return addresses
}
