package teardown

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// A repository does not go while a state that stays runs an image from it.

// lookForPullers is nil for a change that deletes no repository.
func (r *Removal) lookForPullers(ctx context.Context, t *runner.Task, change terraform.Change, others func() []states.OtherState) *runner.Failure {
	repository, isRepository := project.RecordedRepository(change.Type, change.Before)
	if !isRepository {
		return nil
	}
	var pullers, holders, unknown []states.OtherState
	var uses []string
	for _, o := range others() {
		if o.Err != nil {
			if r.mayPull(ctx, o, change) {
				unknown = append(unknown, o)
			} else {
				t.Log("Not searched for users of " + repository.ID + ": " + o.Name + ": " + prose.FirstLine(o.Err.Error()))
			}
			continue
		}
		isCopy := o.Root == nil && o.Lineage == r.recorded.Lineage // as init -migrate-state leaves behind
		if !isCopy && slices.ContainsFunc(o.Resources, func(held terraform.Resource) bool {
			recorded, ok := project.RecordedRepository(held.Type, held.Values)
			return ok && recorded == repository
		}) {
			holders = append(holders, o)
		}
		found := states.ImageMentions(o.Resources, r.recorded.Resources, repository)
		if len(found) == 0 && o.Root != nil {
			found = runningFrom(ctx, r.Session, o.State, repository)
		}
		if len(found) > 0 {
			pullers, uses = append(pullers, o), append(uses, o.Name+": "+found[0].By+" names "+found[0].Ref)
		}
	}

	failure := &runner.Failure{ID: "down-in-use", Where: declaredAt(r.Session, change), Detail: strings.Join(uses, "\n")}
	switch name := "The repository " + repository.ID; {
	case len(holders) > 0:
		// Taking the other down first would meet this one.
		failure.Summary = name + " is also recorded by " + prose.Some(states.NamesOfStates(holders)) + ", which is deployed and would stay."
	case len(pullers) > 0:
		failure.Summary, failure.Fix = name+" is used by "+prose.Some(states.NamesOfStates(pullers))+", which is deployed and would stay.", takeDownFirst(r.Run, pullers[0])+"\n"
	case len(unknown) > 0:
		failure.ID, failure.Detail, failure.Fix = "down-unknown", unknown[0].Err.Error(), howToRead(unknown[0])+"\n"
		failure.Summary = name + " may be used by " + unknown[0].Name + ", whose state cannot be read."
	default:
		return nil
	}
	failure.Fix += "To keep the repository and take down the rest, run this in " + r.Shown(r.Dir) + ", and then tfhatch down again:\n" +
		r.TerraformCommand() + " " + prose.Command(append([]string{"state", "rm"}, withItsSettings(change, Deletions(r.Plan))...)...)
	return failure
}

// mayPull goes by the files of a state that cannot be read. Of a stranger's, nothing says that it does.
func (r *Removal) mayPull(ctx context.Context, o states.OtherState, repository terraform.Change) bool {
	switch {
	case o.Root == nil:
		return false
	case o.Root.Dir == r.Dir:
		return mayBeSwitchedOff(repository.Address, o.Backend.Bucket == r.Backend.Bucket)
	}
	return len(discover.UsersAmong(r.Session.Root, []*discover.Root{o.Root})) > 0 && len(o.Root.Module.Images)+len(o.Root.Module.SelfPushed)+len(o.Root.Module.Others) > 0 && states.MayBeDeployed(ctx, r.Session, o)
}

// mayBeSwitchedOff is false where each environment of a root creates a repository of its own. A count is the usual switch.
// A for_each usually lists services, and is suspect only among environments so close that they share the state bucket.
func mayBeSwitchedOff(address string, sharesBucket bool) bool {
	return strings.Contains(address, "[0]") || (sharesBucket && strings.Contains(address, "["))
}

// runningFrom asks the cloud, since a pipeline or ecspresso may have deployed what the state does not record. Where it cannot say, the state has.
func runningFrom(ctx context.Context, s *tfroot.Session, state terraform.State, repository project.Repository) (uses []states.ImageMention) {
	workloads, _ := s.WorkloadsIn(state)
	for _, resource := range state.Resources {
		cluster := resources.Locate(resource.Values)
		if account, region := cluster.Place(); resources.IsCluster(resource.Type) && s.ClustersIn(account) != nil {
			names, _ := s.ClustersIn(account).Services(ctx, region, cluster.Name)
			for _, name := range names {
				workloads = append(workloads, project.ServiceName{Cluster: cluster.Name, Name: name}.Workload(region))
			}
		}
	}
	for _, w := range workloads {
		images, _ := s.Account.Images(ctx, w)
		running, _ := json.Marshal(struct{ Images []string }{images})
		for _, ref := range repository.ImagesIn(running) {
			uses = append(uses, states.ImageMention{By: "the " + string(w.Kind) + " " + w.Name, Ref: ref})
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
