package teardown

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// Looking into the repositories, buckets and clusters that are to go.

// repositoryContents are the images that keep a repository from being deleted.
type repositoryContents struct {
	project.Repository
	address string
	digests []string
	emptier cloud.RepositoryEmptier
}

func (r *Removal) lookIntoRepository(ctx context.Context, change terraform.Change) *runner.Failure {
	if deletionOf(change).TakesContents {
		return nil
	}
	contents, err := repositoryContents{address: change.Address}, cloud.ErrNotSignedIn
	contents.Repository, _ = project.RecordedRepository(change.Type, change.Before)
	if emptier, ok := r.Account.(cloud.RepositoryEmptier); ok {
		contents.emptier = emptier
		contents.digests, err = emptier.ImageDigests(ctx, contents.Repository)
	}
	if err != nil {
		return &runner.Failure{
			ID: "down-not-empty", Summary: "It is not known whether the repository " + contents.ID + " holds images.", Where: declaredAt(r.Session, change), Detail: err.Error(),
			Fix: "Allow " + r.Run.TermsOf(contents.Cloud()).MayEmptyRepository + " on it. Or set force_delete = true" + liftByApplying,
		}
	}
	if len(contents.digests) > 0 {
		r.contents = append(r.contents, contents)
	}
	return nil
}

// lookIntoBucket leaves emptying to the user: unlike an image, an object cannot be built again.
func (d *Down) lookIntoBucket(ctx context.Context, t *runner.Task, r *Removal, change terraform.Change) *runner.Failure {
	name, isForced := resources.BucketName(change.Type, change.Before), deletionOf(change).TakesContents
	own := objectsThatGo(change, d.allDeletions())
	// Where Terraform would empty it, only state is in the way, and all of it has to be searched.
	isInTheWay := func(key string) bool { return !own[key] && (!isForced || project.IsStateFile(key)) }
	key, err := r.Account.FindObject(ctx, change.Type, resources.Locate(change.Before), isInTheWay)

	keep := "To keep the bucket, run this in " + r.Shown(r.Dir) + ", and take its settings out likewise: " + r.TerraformCommand() + " " + prose.Command("state", "rm", change.Address)
	switch {
	case err != nil && isForced:
		return &runner.Failure{
			ID: "down-unknown", Summary: "The bucket " + name + " would go with all that it holds, and it is not known whether that includes Terraform state.",
			Where: declaredAt(r.Session, change), Detail: err.Error(),
			Fix: "Allow listing its objects and their versions. Or empty it yourself, set force_destroy = false" + liftByApplying + "\n" + keep,
		}
	case err != nil:
		t.Warn("It is not known what the bucket %s holds, so it may stop the teardown half-way: %s", name, prose.FirstLine(err.Error()))
	case project.IsStateFile(key):
		return &runner.Failure{ID: "state-bucket-destroyed", Summary: "The bucket " + name + " holds Terraform state, such as " + key + ".", Where: declaredAt(r.Session, change), Fix: keep}
	case key != "":
		return &runner.Failure{
			ID: "down-not-empty", Summary: "The bucket " + name + " would not be empty: it holds " + key + ", for one.", Where: declaredAt(r.Session, change),
			Fix: "Empty it, old versions included. Or set force_destroy = true" + liftByApplying,
		}
	}
	return nil
}

// objectsThatGo has the names of those that Terraform itself takes out of a bucket.
func objectsThatGo(bucket terraform.Change, deleted []terraform.Change) map[string]bool {
	names := map[string]bool{}
	if resources.KeepsOldVersions(bucket.Type, bucket.Before) {
		return names
	}
	name := resources.BucketName(bucket.Type, bucket.Before)
	for _, change := range deleted {
		if object := resources.Locate(change.Before); strings.HasSuffix(change.Type, "_object") && object.Bucket == name {
			names[strings.TrimLeft(cmp.Or(object.Key, object.Name), "/")] = true
		}
	}
	return names
}

func (d *Down) lookIntoCluster(ctx context.Context, r *Removal, change terraform.Change) *runner.Failure {
	cluster := resources.Locate(change.Before)
	account, region := cluster.Place()
	var names []string
	err := cloud.ErrNotSignedIn
	if clusters := r.ClustersIn(account); clusters != nil {
		names, err = clusters.Services(ctx, region, cluster.Name)
	}
	if err != nil {
		// The cloud would keep the cluster, but not what a service in it depends on.
		return &runner.Failure{
			ID: "down-unknown", Summary: "It is not known whether the cluster " + cluster.Name + " runs a service that is to stay.", Where: declaredAt(r.Session, change), Detail: err.Error(),
			Fix: "Allow " + r.Run.TermsOf(project.CloudOf(change.Type)).MayListServices + " in its account. Or, once you have seen that it runs none, destroy it yourself. " + r.ByHand([]string{"destroy", "-target=" + change.Address}),
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return d.deletesService(project.ServiceName{Cluster: cluster.Name, Name: name})
	})
	if len(names) == 0 {
		return nil
	}
	return &runner.Failure{
		ID: "down-not-empty", Summary: "The cluster " + cluster.Name + " runs " + prose.Some(names) + ", which this project does not deploy.", Where: declaredAt(r.Session, change),
		Fix: "If ecspresso deploys it, pass --ecspresso PATH. Otherwise delete it first:\n" +
			prose.Command(project.ServiceName{Cluster: cluster.Name, Name: names[0]}.Workload(region).DeleteCommand()...),
	}
}

func (d *Down) deletesService(name project.ServiceName) bool {
	return slices.ContainsFunc(d.deleted, func(own *tfroot.Service) bool { return own.Workload.IsService(name) }) ||
		slices.ContainsFunc(d.allDeletions(), func(change terraform.Change) bool {
			return change.Type == resources.ClusterService && resources.Locate(change.Before).Name == name.Name
		})
}
