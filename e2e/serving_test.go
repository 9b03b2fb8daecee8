//go:build linux

package e2e

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/sandbox"
	"github.com/tfhatch/tfhatch/runner"
)

// What serves changes only by an approval of that very change.

const serviceURL = "https://run.googleapis.com/v2/projects/PROJECT_ID/locations/us-central1/services/sample-app"

// deployPastTerraform puts an image on the sample service, as a pipeline does.
func (p *project) deployPastTerraform(image string) {
	p.t.Helper()
	service, _ := p.cloud.Service(region, "sample-app")
	service.Template.Containers[0].Image = p.own(image)
	body, err := json.Marshal(service)
	must(p.t, err)
	if status, answer := p.request(http.MethodPatch, serviceURL, p.cloud.Token, string(body)); status != http.StatusOK {
		p.t.Fatalf("%d %s", status, answer)
	}
	p.await("the pipeline's revision", func() bool {
		now, _ := p.cloud.Service(region, "sample-app")
		return !now.Reconciling && now.LatestReadyRevision != service.LatestReadyRevision
	})
}

func (p *project) byDigest() string {
	digest, _ := p.cloud.ImageDigest("api", "sample_app", "latest")
	return "us-central1-docker.pkg.dev/PROJECT_ID/api/sample_app@" + digest
}

func grantOn(label, service string) string {
	return `
resource "google_cloud_run_v2_service_iam_member" "` + label + `" {
  name     = ` + service + `
  location = var.region
  role     = "roles/run.invoker"
  member   = "allUsers"
}`
}

const secondService = `
resource "google_cloud_run_v2_service" "second" {
  name     = "second"
  location = var.region
  template {
    containers { image = "us-central1-docker.pkg.dev/PROJECT_ID/api/sample_app:latest" }
  }
}`

func TestAnApprovalCoversOnlyTheChangesThatWereShown(t *testing.T) {
	p := newQuickProject(t)

	// A first deploy stops after its push, and is resumed with other source: in another clone, and then in the same.
	p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `/services\?`, Status: 400, Times: 2})
	runnerOfCI := p.teammate()
	runnerOfCI.write("greeting.txt", "an old commit")
	runnerOfCI.up(1).wantSteps(runner.Done, push)
	p.write("greeting.txt", "an experiment")
	p.up(1).wantSteps(runner.Done, push)
	p.write("greeting.txt", "hello from PROJECT_ID")
	p.up(0).wantSteps(runner.Done, build, push)
	p.wantLive()

	p.replace("infra/service.tf", "containers {", "containers {\n      args = [\"approved\"]")
	p.cloud.Inject(sandbox.Fault{Method: "PATCH", Path: `/services/sample-app`, Status: 400, Times: 1})
	p.up(1, "--apply-changes")
	p.unchanged(func() {
		p.replace("infra/service.tf", `"approved"`, `"never-approved"`)
		p.up(2).wantFailure("approval-needed")
		p.replace("infra/service.tf", `"never-approved"`, `"approved"`)
		p.write("infra/more.tf", `resource "terraform_data" "more" {}`)
		p.up(2).wantFailure("approval-needed")
		p.remove("infra/more.tf")
	})
	wantList(t, p.up(0).proposed("apply"), "update google_cloud_run_v2_service.app")

	// A branch that adds a service may not open the live one on the way.
	p.write("infra/second.tf", secondService+grantOn("live", "google_cloud_run_v2_service.app.name"))
	p.unchanged(func() { wantContains(t, p.up(2).stdout.String(), "alters what is already there") })
}

func TestABranchMayAddAServiceWithItsOwnGrant(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.up(0)
	p.write("infra/second.tf", secondService+grantOn("second", "google_cloud_run_v2_service.second.name"))
	p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `second:setIamPolicy`, Status: 400, Times: 1})
	p.up(1)
	wantList(t, p.up(0).proposed("apply"), "create google_cloud_run_v2_service_iam_member.second")
}

func TestAPipelinesImageEndsAnUnfinishedRun(t *testing.T) {
	p := newQuickProject(t)
	p.write("infra/last.tf", "resource \"google_storage_bucket\" \"last\" {\n name = \"PROJECT_ID-last\"\n location = \"EU\"\n depends_on = [google_cloud_run_v2_service.app]\n}")
	p.createBucket()
	p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `/storage/v1/b\?`, Status: 400, Times: 1})
	p.up(1)
	p.deployPastTerraform(p.byDigest())
	p.unchanged(func() { p.up(2).wantFailure("approval-needed") })
}

func TestAResumedFirstDeployReplacesItsOwnEarlierBuild(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.write("greeting.txt", "an experiment")
	p.write("infra/iam.tf", grantOn("public", "google_cloud_run_v2_service.app.name"))
	p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `:setIamPolicy`, Status: 400, Times: 1})
	p.up(1)
	p.wantGreeting("an experiment")
	p.write("greeting.txt", "hello from PROJECT_ID")
	p.up(0)
	p.wantLive()

	// Now it is live. A mended source does not follow a failed --rebuild under --yes alone.
	p.remove("greeting.txt")
	p.up(1, "--rebuild")
	p.write("greeting.txt", "another branch")
	p.unchanged(func() { p.up(2).wantFailure("approval-needed") })
	p.up(0, "--rebuild")
	p.wantGreeting("another branch")
}

func TestAnotherCheckoutsPlaceholderTakesAFlag(t *testing.T) {
	variation(t)
	parallel(t)
	for flag, edit := range map[string][2]string{
		"--rebuild":       {"var.image", "template {"},
		"--apply-changes": {hello, ignoresImage},
	} {
		t.Run(flag, func(t *testing.T) {
			p := newQuickProject(t)
			other := p.teammate()
			for _, checkout := range []*project{p, other} {
				checkout.replace("infra/service.tf", sampleImage, edit[0])
				checkout.replace("infra/service.tf", "template {", edit[1])
				checkout.write("infra/image.tf", `variable "image" { default = `+hello+` }`)
			}
			p.up(0, "--keep-placeholders")
			other.unchanged(func() { other.up(2).wantFailure("approval-needed") })
			other.up(0, flag)
			p.wantLive()
		})
	}
}

func TestAnotherStatesImageIsKnownByItsLabel(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.remove("infra/registry.tf")
	p.createRepository()
	p.write("infra/backend.tf", "terraform {\n backend \"gcs\" {}\n}\nvariable \"name\" {}")
	p.replace("infra/service.tf", `"sample-app"`, "var.name")
	p.up(0, "--backend-config", p.own("bucket=PROJECT_ID-one"), "--var", "name=one")
	p.unchanged(func() {
		p.up(2, "--backend-config", p.own("bucket=PROJECT_ID-two"), "--var", "name=two").wantFailure("shared-tag")
	})
}

func TestASourceThatOnlyHasNewDatesIsNotBuiltAgain(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `/services\?`, Status: 400, Times: 2})
	p.up(1)
	p.teammate().up(1).wantSteps(runner.AlreadyDone, build, push)
	p.write("greeting.txt", p.read("greeting.txt"))
	wantList(t, p.up(0).wantSteps(runner.AlreadyDone, build, push).undone())
}

func TestAPlaceholderIsACheckoutsOwnOnlyUntilItIsReplaced(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.replace("infra/service.tf", sampleImage, hello)
	p.write("infra/second.tf", secondService) // which has the image pushed
	p.up(0, "--keep-placeholders")
	p.deployPastTerraform(p.byDigest())
	p.write("infra/job.tf", job(sampleImage))
	p.unchanged(func() { wantContains(t, p.up(2, "--keep-placeholders").stdout.String(), "puts the placeholder back") })

	p.replace("infra/service.tf", "template {", ignoresImage)
	wantList(t, p.up(0).proposed("apply"), "create google_cloud_run_v2_job.migrate")
	if service, _ := p.cloud.Service(region, "sample-app"); service.Template.Containers[0].Image != p.own(p.byDigest()) {
		t.Errorf("the service runs %s", service.Template.Containers[0].Image)
	}
}

// asTheFirstReleaseLeftIt takes from a checkpoint what that release did not write, and the guard that it lifted at an approval.
func (p *project) asTheFirstReleaseLeftIt() {
	for name, text := range p.ownFiles() {
		if strings.HasSuffix(name, "checkpoint.json") {
			p.write("infra/.tfhatch/"+name, regexp.MustCompile(`"(approvals|guarded)"`).ReplaceAllString(text, `"no $1"`))
		}
	}
}

func TestTheFirstReleasesCheckpointResumesOnlyAFirstDeploy(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.write("infra/iam.tf", grantOn("public", "google_cloud_run_v2_service.app.name"))
	p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `:setIamPolicy`, Status: 400, Times: 1})
	p.up(1)
	p.asTheFirstReleaseLeftIt()
	p.up(0)

	p.replace("infra/service.tf", "containers {", "containers {\n      args = [\"approved\"]")
	p.cloud.Inject(sandbox.Fault{Method: "PATCH", Path: `/services/sample-app`, Status: 400, Times: 1})
	p.up(1, "--apply-changes")
	p.asTheFirstReleaseLeftIt()
	p.replace("infra/service.tf", `"approved"`, `"never-approved"`)
	p.unchanged(func() { p.up(2).wantFailure("approval-needed") })
}

func TestAnApprovalOutlastsAKill(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.up(0)
	p.replace("infra/service.tf", "containers {", "containers {\n      args = [\"approved\"]")
	p.write("infra/iam.tf", grantOn("public", "google_cloud_run_v2_service.app.name"))
	held := p.cloud.Inject(sandbox.Fault{Method: "PATCH", Path: `/services/sample-app`, Hold: true, Times: 1})
	run := p.start("--yes", "--json", "--apply-changes")
	run.awaitHit(held.Hit())
	run.crash()
	held.Release()

	p.replace("infra/iam.tf", "allUsers", "allAuthenticatedUsers")
	p.up(2).wantFailure("approval-needed")
	p.replace("infra/iam.tf", "allAuthenticatedUsers", "allUsers")
	wantContains(t, p.up(0).allProposed(), "create google_cloud_run_v2_service_iam_member.public")
}

func TestAColleagueOvertakesARunWhoseStateOnlyTerraformReads(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	port := freePort(t)
	p.startPostgreSQL(port, "secret-of-the-state")("postgres", "CREATE DATABASE overtaken")
	colleague := p.teammate()
	for _, checkout := range []*project{p, colleague} {
		checkout.useBackend(`backend "pg" {}`)
		checkout.setenv("PG_CONN_STR", "postgres://terraform:secret-of-the-state@127.0.0.1:"+port+"/overtaken?sslmode=disable")
	}
	p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `/services\?`, Status: 400, Times: 1})
	p.up(1)
	colleague.up(0)
	p.write("greeting.txt", "another branch")
	p.replace("infra/service.tf", "containers {", "containers {\n      args = [\"mine\"]")
	p.unchanged(func() { p.up(2).wantFailure("approval-needed") })

	p.cloud.Inject(sandbox.Fault{Method: "PATCH", Path: `/services/sample-app`, Status: 400, Times: 1})
	p.up(1, "--apply-changes")
	p.write("infra/more.tf", `resource "terraform_data" "more" {}`)
	p.up(2).wantFailure("approval-needed")
	p.remove("infra/more.tf")
	p.up(0)
	p.wantLive()
}

func TestAColleagueMendsAServiceWhoseStateOnlyTerraformReads(t *testing.T) {
	p := newQuickProject(t)
	port := freePort(t)
	p.startPostgreSQL(port, "secret-of-the-state")("postgres", "CREATE DATABASE mended")
	colleague := p.teammate()
	for _, checkout := range []*project{p, colleague} {
		checkout.useBackend(`backend "pg" {}`)
		checkout.setenv("PG_CONN_STR", "postgres://terraform:secret-of-the-state@127.0.0.1:"+port+"/mended?sslmode=disable")
		checkout.write("infra/iam.tf", grantOn("public", "google_cloud_run_v2_service.app.name"))
	}
	p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `:setIamPolicy`, Status: 400, Times: 2})
	p.up(1)
	p.up(1) // its own writes are nobody else's
	colleague.replace("infra/service.tf", "containers {", "containers {\n      args = [\"theirs\"]")
	colleague.up(0, "--apply-changes")
	p.unchanged(func() {
		p.up(2).wantFailure("overtaken")
		p.up(2).wantFailure("approval-needed")
	})
}

func TestANewRootMayNotAlterWhatAnotherServes(t *testing.T) {
	p := newQuickProject(t)
	p.write("infra/uploads.tf", "resource \"google_storage_bucket\" \"uploads\" {\n name = \"PROJECT_ID-uploads\"\n location = \"EU\"\n}")
	p.up(0)
	access := p.teammate()
	access.remove("infra/service.tf", "infra/registry.tf")
	access.replace("infra/backend.tf", `"app"`, `"access"`)
	p.enable("secretmanager.googleapis.com")
	p.post("https://secretmanager.googleapis.com/v1/projects/PROJECT_ID/secrets?secretId=db", `{"replication":{"automatic":{}}}`)
	p.post("https://secretmanager.googleapis.com/v1/projects/PROJECT_ID/secrets/db:addVersion", `{"payload":{"data":"b2xk"}}`)
	access.write("infra/iam.tf", "resource \"google_secret_manager_secret_version\" \"db\" {\n secret = \"projects/PROJECT_ID/secrets/db\"\n secret_data = \"new\"\n}")
	wantContains(t, access.up(2).stdout.String(), "alters what is already there")
	denied := p.cloud.Inject(sandbox.Fault{Method: "GET", Path: `/secrets/db`, Status: http.StatusForbidden, Message: "denied"})
	wantContains(t, access.up(2).stdout.String(), "alters what is already there")
	denied.Release()
	access.write("infra/iam.tf", "resource \"google_storage_bucket_iam_member\" \"open\" {\n bucket = \"PROJECT_ID-uploads\"\n role = \"roles/storage.objectViewer\"\n member = \"allUsers\"\n}")
	wantContains(t, access.up(2).stdout.String(), "alters what is already there")
	access.write("infra/iam.tf", grantOn("public", `"sample-app"`))
	wantContains(t, access.up(2).stdout.String(), "alters what is already there")
	p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `:setIamPolicy`, Status: 400, Times: 1})
	access.up(1, "--apply-changes")
	access.up(0)
}
