package google

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/sourcegraph/conc"

	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
)

func (g *account) CheckAccess(ctx context.Context, r preflight.Reporter, look func() (cloud.Observed, error)) {
	var group conc.WaitGroup
	var number string
	var projectErr error
	id := g.root.Provider.Project
	if id != "" {
		group.Go(func() { number, projectErr = g.provider.ProjectNumber(ctx, id) })
	}
	o, bucketErr := look()
	group.Wait()
	if g.projectNumber = number; id != "" {
		g.checkProject(o, r.ForCheck(preflight.ProjectCheck), projectErr)
	}
	g.checkStateBucket(ctx, o, r.ForCheck(preflight.BucketsCheck), bucketErr)
}

func (g *account) Checks(o cloud.Observed) (checks []preflight.Check) {
	if o.Provider.Project == "" {
		return nil
	}
	for name, check := range map[string]func(context.Context, cloud.Observed, preflight.Reporter){
		preflight.CredentialsCheck: g.checkQuotaProject, preflight.BillingCheck: g.checkBilling, preflight.BucketsCheck: g.checkBucketNames,
		preflight.APIsCheck: g.checkAPIs, preflight.PermissionsCheck: g.checkPermissions,
	} {
		checks = append(checks, preflight.Check{Name: name, Run: func(ctx context.Context, r preflight.Reporter) { check(ctx, o, r) }})
	}
	return checks
}

// isYetToBeMade holds for a project that this run will create, of which nothing can be asked.
func (g *account) isYetToBeMade(o cloud.Observed) bool {
	return g.projectNumber == "" && slices.ContainsFunc(o.All, (*project.Root).CreatesProject)
}

// checkProject stops only when the project is needed for the bucket: an account
// may deploy without the right to read the project itself.
func (g *account) checkProject(o cloud.Observed, r preflight.Reporter, err error) {
	wrong := &runner.Failure{
		ID: "gcp-project-wrong", Where: o.Where(o.Provider.Place),
		Summary: fmt.Sprintf("The project %s does not exist, or this account may not use it.", o.Provider.Project),
		Fix: "Check that this is the project's ID and not its name, or create it at https://console.cloud.google.com/projectcreate\n" +
			"If it is your team's, ask an administrator to run:\n" + projectGrant(o.Provider.Project, g.member, "roles/viewer"),
	}
	switch {
	case err == nil:
		r.Pass(o.Provider.Project + ", number " + g.projectNumber)
	case !errors.Is(err, gcp.ErrNoProject):
		r.Unknown("The project "+o.Provider.Project, err)
	case o.Bucket.Missing && o.Bucket.Project.Text == o.Provider.Project:
		wrong.Detail, wrong.NeedsInput = err.Error(), true
		r.Stop(wrong)
	case g.isYetToBeMade(o):
		r.Pass(o.Provider.Project + ", which Terraform will create")
	default:
		wrong.Detail = err.Error()
		r.Warn(wrong)
	}
}

func (g *account) checkBilling(ctx context.Context, o cloud.Observed, r preflight.Reporter) {
	if g.isYetToBeMade(o) {
		return
	}
	linksItself := o.Module.CreatesProject() || slices.ContainsFunc(o.Module.Resources(), func(x project.Resource) bool { return x.Type == "google_billing_project_info" })
	switch enabled, err := g.provider.BillingEnabled(ctx, o.Provider.Project); {
	case err != nil:
		r.Unknown("Billing", err)
	case enabled:
		r.Pass("enabled")
	default:
		r.Add(preflight.Finding{Status: preflight.Problem, Stops: !linksItself && o.MayDeploy, Failure: runner.Failure{
			ID: "gcp-billing-disabled", Summary: "Project " + o.Provider.Project + " has no working billing account.",
			Fix: "Link one at https://console.cloud.google.com/billing/linkedaccount?project=" + o.Provider.Project +
				"\nOr run: gcloud billing projects link " + shellescape.Quote(o.Provider.Project) + " --billing-account ACCOUNT_ID",
		}})
	}
}

// checkStateBucket tells a name that a stranger owns from the team's bucket, to which a role is missing. Both deny a look.
func (g *account) checkStateBucket(ctx context.Context, o cloud.Observed, r preflight.Reporter, err error) {
	if g.backend == nil || cloud.ReportBucket(r, o, err) {
		return
	}
	name, failure := o.Backend.BucketURL(), r.Explain("Looking for the state bucket", err)
	if failure.ID != "gcs-bucket-denied" || o.Bucket.Project.Text == "" {
		cloud.ReportUnknownBucket(r, failure)
		return
	}

	grant := bucketGrant(o.Backend.Bucket, g.backendMember, "roles/storage.objectAdmin")
	rename := "Choose another name in the backend, such as " + o.Provider.Project + "-tfstate-2."
	failure.Where, failure.Cause = o.Where(o.Backend.Place), ""
	switch own, listErr := g.provider.ProjectHasBucket(ctx, o.Bucket.Project.Text, o.Backend.Bucket); {
	case own || o.ServesWithoutState(ctx):
		failure.Summary, failure.Fix = "This account may not use the state in "+name+".", "Ask an administrator to run:\n"+grant
	case listErr == nil:
		failure.Summary = "The name " + name + " is taken: the bucket is not in project " + o.Bucket.Project.Text + ", and someone else owns it."
		failure.Fix = rename + "\nIf it is your team's, in another project, ask an administrator to run:\n" + grant
	default:
		failure.Summary = "This account may not use " + name + ". It is your team's bucket, or someone else owns that name."
		failure.Fix = "If it is your team's, ask an administrator to run:\n" + grant + "\nIf not: " + rename
	}
	r.Stop(failure)
}

// checkBucketNames looks at the buckets that Terraform is to create, whose names the whole world shares.
func (g *account) checkBucketNames(ctx context.Context, o cloud.Observed, r preflight.Reporter) {
	if o.StateErr != nil || o.IsLive {
		return
	}
	all := o.Module.Resources()
	for _, bucket := range o.Module.Buckets() {
		declared := slices.IndexFunc(all, func(x project.Resource) bool { return x.Address == terraform.ConfigAddress(bucket.Address) })
		if declared < 0 || bucket.Name == o.Backend.Bucket || cloud.RecordsBucket(o.State, bucket.Name) {
			continue
		}
		resource := all[declared]
		if _, err := g.provider.BucketExists(ctx, bucket.Name, ""); !gcp.IsDenied(err) || resource.OtherIdentity || resource.Project == "" {
			continue
		}
		if own, err := g.provider.ProjectHasBucket(ctx, resource.Project, bucket.Name); !own && err == nil {
			r.Stop(&runner.Failure{
				ID: "gcs-name-taken", Where: o.Where(bucket.Place), Summary: "Someone else owns the bucket name " + bucket.Name + ".",
				Fix: "Choose another, such as " + o.Provider.Project + "-" + bucket.Name + ".",
			})
		}
	}
}

// checkQuotaProject looks at the project that requests are counted against: the provider's
// billing_project, and for the backend the one in the file of default credentials.
func (g *account) checkQuotaProject(ctx context.Context, o cloud.Observed, r preflight.Reporter) {
	const use = "serviceusage.services.use"
	check := func(account *gcp.Account, quotaProject, otherwise string) {
		if quotaProject == "" {
			return
		}
		missing, err := account.MissingOnProject(ctx, quotaProject, []string{use})
		if len(missing) == 0 && !gcp.IsQuotaProjectDenied(err) && !gcp.IsDenied(err) {
			return
		}
		r.Add(preflight.Finding{Status: preflight.Problem, Stops: gcp.IsQuotaProjectDenied(err), Failure: runner.Failure{
			ID: "gcp-quota-project", Summary: "Requests are counted against the project " + quotaProject + ", which this account may not use for that.",
			Fix: otherwise + "\nOr ask an administrator to run:\n" + projectGrant(quotaProject, account.Member(ctx), "roles/serviceusage.serviceUsageConsumer"),
		}})
	}
	check(g.provider, o.Provider.QuotaProject, "Change the provider's billing_project.")
	if g.backend != nil && g.backend.IsUser() {
		check(g.backend, g.backend.FileQuotaProject(), "Choose another with: gcloud auth application-default set-quota-project "+shellescape.Quote(o.Provider.Project))
	}
}
