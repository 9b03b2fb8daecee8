package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// The checks of the project, its billing and its buckets' names.

// isYetToBeMade holds for a project that this run will create, of which nothing can be asked.
func (s *stack) isYetToBeMade() bool {
	return s.seen.projectNumber == "" && slices.ContainsFunc(s.stacks, func(other *stack) bool { return other.root.CreatesProject() })
}

// checkProject stops only when the project is needed for the bucket: an account
// may deploy without the right to read the project itself.
func (s *stack) checkProject(ctx context.Context, r reporter, err error) {
	wrong := &runner.Failure{
		ID: "gcp-project-wrong", Where: s.where(s.provider.Place),
		Summary: fmt.Sprintf("The project %s does not exist, or this account may not use it.", s.provider.Project),
		Fix: "Check that this is the project's ID and not its name, or create it at https://console.cloud.google.com/projectcreate\n" +
			"If it is your team's, ask an administrator to run:\n" + projectGrant(s.provider.Project, s.seen.member, "roles/viewer"),
	}
	switch {
	case err == nil:
		r.pass(s.provider.Project + ", number " + s.seen.projectNumber)
	case !errors.Is(err, gcp.ErrNoProject):
		r.unknown("The project "+s.provider.Project, err)
	case s.bucket.missing && s.bucket.project.value == s.provider.Project:
		wrong.Detail, wrong.NeedsInput = err.Error(), true
		r.stop(wrong)
	case s.isYetToBeMade():
		r.pass(s.provider.Project + ", which Terraform will create")
	default:
		wrong.Detail = err.Error()
		r.warn(wrong)
	}
}

func (s *stack) checkBilling(ctx context.Context, g *google, r reporter) {
	if s.isYetToBeMade() {
		return
	}
	linksItself := s.root.CreatesProject() || slices.ContainsFunc(s.root.Resources(), func(x project.Resource) bool { return x.Type == "google_billing_project_info" })
	switch enabled, err := g.provider.BillingEnabled(ctx, s.provider.Project); {
	case err != nil:
		r.unknown("Billing", err)
	case enabled:
		r.pass("enabled")
	default:
		r.add(Finding{Status: Problem, stops: !linksItself && s.mayDeploy(), Failure: runner.Failure{
			ID: "gcp-billing-disabled", Summary: "Project " + s.provider.Project + " has no working billing account.",
			Fix: "Link one at https://console.cloud.google.com/billing/linkedaccount?project=" + s.provider.Project +
				"\nOr run: gcloud billing projects link " + shellescape.Quote(s.provider.Project) + " --billing-account ACCOUNT_ID",
		}})
	}
}

// reportBucket is false when the look at the state bucket has failed.
func (s *stack) reportBucket(r reporter, err error) bool {
	switch {
	case s.store == nil:
	case err != nil:
		return false
	case s.bucket.missing:
		r.pass(s.backend.BucketURL() + " is free, and will be created")
	default:
		r.pass(s.backend.BucketURL() + " exists")
	}
	return true
}

// reportUnknownBucket stops a deploy although nothing may be wrong, since nothing is created on unknown.
func reportUnknownBucket(r reporter, failure *runner.Failure) {
	verdict := Warning
	if diagnose.IsAboutCredentials(failure.ID) || (failure.ID != "" && failure.Patience == 0) {
		verdict = Problem
	}
	r.add(Finding{Status: verdict, Failure: *failure, stops: true})
}

// checkStateBucket tells a name that a stranger owns from the team's bucket, to which a role is missing. Both deny a look.
func (s *stack) checkStateBucket(ctx context.Context, g *google, r reporter, err error) {
	if s.reportBucket(r, err) {
		return
	}
	name, failure := s.backend.BucketURL(), s.explain(ctx, "Looking for the state bucket", err)
	if failure.ID != "gcs-bucket-denied" || s.bucket.project.value == "" {
		reportUnknownBucket(r, failure)
		return
	}

	grant := bucketGrant(s.backend.Bucket, s.seen.backendMember, "roles/storage.objectAdmin")
	rename := "Choose another name in the backend, such as " + s.provider.Project + "-tfstate-2."
	failure.Where, failure.Cause = s.where(s.backend.Place), ""
	switch own, listErr := g.provider.ProjectHasBucket(ctx, s.bucket.project.value, s.backend.Bucket); {
	case own || s.servesWithoutState(ctx):
		failure.Summary, failure.Fix = "This account may not use the state in "+name+".", "Ask an administrator to run:\n"+grant
	case listErr == nil:
		failure.Summary = "The name " + name + " is taken: the bucket is not in project " + s.bucket.project.value + ", and someone else owns it."
		failure.Fix = rename + "\nIf it is your team's, in another project, ask an administrator to run:\n" + grant
	default:
		failure.Summary = "This account may not use " + name + ". It is your team's bucket, or someone else owns that name."
		failure.Fix = "If it is your team's, ask an administrator to run:\n" + grant + "\nIf not: " + rename
	}
	r.stop(failure)
}

// checkBucketNames looks at the buckets that Terraform is to create, whose names the whole world shares.
func (s *stack) checkBucketNames(ctx context.Context, g *google, r reporter) {
	if s.seen.stateErr != nil || s.seen.live {
		return
	}
	all := s.root.Resources()
	for _, bucket := range s.root.Buckets() {
		declared := slices.IndexFunc(all, func(x project.Resource) bool { return x.Address == terraform.ConfigAddress(bucket.Address) })
		if declared < 0 || bucket.Name == s.backend.Bucket || recordsBucket(s.seen.state.State, bucket.Name) {
			continue
		}
		resource := all[declared]
		if _, err := g.provider.BucketExists(ctx, bucket.Name, ""); !gcp.IsDenied(err) || resource.OtherIdentity || resource.Project == "" {
			continue
		}
		if own, err := g.provider.ProjectHasBucket(ctx, resource.Project, bucket.Name); !own && err == nil {
			r.stop(&runner.Failure{
				ID: "gcs-name-taken", Where: s.where(bucket.Place), Summary: "Someone else owns the bucket name " + bucket.Name + ".",
				Fix: "Choose another, such as " + s.provider.Project + "-" + bucket.Name + ".",
			})
		}
	}
}
