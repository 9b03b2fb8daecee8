//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/runner"
)

// The ways in which projects are laid out: modules, jobs, several roots.

const sampleImage = `"${var.region}-docker.pkg.dev/${var.project}/api/sample_app:latest"`

func (p *project) wantServes(name, file, want string) {
	p.t.Helper()
	service, ok := p.cloud.Service(region, name)
	if !ok {
		p.t.Fatalf("there is no service %s", name)
	}
	if status, got := p.request(http.MethodGet, service.Uri+"/"+file, p.cloud.Token, ""); strings.TrimSpace(got) != want {
		p.t.Errorf("%s answers %d %q, want %q", name, status, got, want)
	}
}

func TestTwoServicesFromOneModule(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.remove("Dockerfile", "infra/service.tf")
	for _, name := range []string{"orders", "web"} {
		p.write("services/"+name+"/Dockerfile", "FROM scratch\nCOPY app /app\nCOPY services/"+name+"/greeting.txt /src/\nENTRYPOINT [\"/app\"]\n")
		p.write("services/"+name+"/Dockerfile.dev", "FROM nowhere\n")
		p.write("services/"+name+"/greeting.txt", "this is "+name)
	}
	p.write("infra/services.tf", `
module "service" {
  source   = "./modules/service"
  for_each = toset(["orders", "web"])
  name     = "shop-${each.key}"
  image    = format("%s/%s:v1", google_artifact_registry_repository.api.registry_uri, each.key)
}
locals {
  hooks = [for service in module.service : "${service.url}/hook"]
}
resource "terraform_data" "hooks" {
  input = local.hooks
}`)
	p.write("infra/modules/service/main.tf", `
variable "name" {}
variable "image" {}
resource "terraform_data" "early" {
  input = var.name
}
resource "google_cloud_run_v2_service" "this" {
  name     = var.name
  location = "us-central1"
  template {
    containers {
      image = var.image
    }
  }
}
output "url" {
  value = google_cloud_run_v2_service.this.uri
}`)

	run := p.up(0).wantSteps(runner.Done, "build:orders", "push:orders", "build:web", "push:web")

	wantList(t, run.proposed("infrastructure"), "create google_artifact_registry_repository.api",
		`create module.service["orders"].terraform_data.early`, `create module.service["web"].terraform_data.early`)
	wantList(t, run.proposed("apply"), "create terraform_data.hooks",
		`create module.service["orders"].google_cloud_run_v2_service.this`, `create module.service["web"].google_cloud_run_v2_service.this`)
	p.wantServes("shop-orders", "greeting.txt", "this is orders")
	p.wantServes("shop-web", "greeting.txt", "this is web")
	p.wantEmptyPlan("terraform")
}

func job(image string) string {
	return `
resource "google_cloud_run_v2_job" "migrate" {
  name     = "migrate"
  location = var.region
  template {
    template {
      containers {
        image = ` + image + `
      }
    }
  }
}
`
}

func TestJobThatSharesTheServicesImage(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.write("infra/job.tf", job(sampleImage))

	run := p.up(0)

	if n := p.changesTo("PUT", "/manifests/"); n != 1 {
		t.Errorf("the image was pushed %d times", n)
	}
	migrate := run.summary().Workloads[0]
	if migrate.Name != "migrate" || migrate.URL != nil || !strings.Contains(migrate.Usage, "gcloud run jobs execute migrate") {
		t.Errorf("the job is %+v", migrate)
	}
	p.wantLive()
	p.wantEmptyPlan("terraform")
}

// splitOffRegistry moves the repository into a root of its own, with state in the same bucket.
func (p *project) splitOffRegistry() {
	p.write("shared/main.tf", p.read("infra/main.tf"))
	p.write("shared/backend.tf", strings.Replace(p.read("infra/backend.tf"), `"app"`, `"shared"`, 1))
	p.write("shared/registry.tf", p.read("infra/registry.tf"))
	p.remove("infra/registry.tf")
}

func TestRegistryAndServiceInTwoRoots(t *testing.T) {
	p := newQuickProject(t)
	p.splitOffRegistry()
	p.write("shared/outputs.tf", "variable \"team\" {}\noutput \"registry\" { value = google_artifact_registry_repository.api.registry_uri }")
	readsState := func(prefix string) string {
		return "data \"terraform_remote_state\" \"other\" {\nbackend = \"gcs\"\nconfig = { bucket = \"PROJECT_ID-tfstate\", prefix = \"" + prefix + "\" }\n}\n"
	}
	p.write("infra/shared.tf", readsState("shared"))
	p.replace("infra/service.tf", sampleImage, `"${data.terraform_remote_state.other.outputs.registry}/sample_app:latest"`)
	p.write("dns/backend.tf", "terraform {\n  backend \"local\" {}\n}\n")
	p.write("dns/main.tf", readsState("app")+`resource "terraform_data" "record" { input = data.terraform_remote_state.other.outputs.url }`)

	run := p.up(0, "--var", "team=shop").wantSteps(runner.Done, "bucket@shared", "apply@shared", push, "apply", "apply@dns", "verify")

	wantList(t, run.proposed("check"), "create state bucket gs://"+p.bucket(), "push (registry_uri of api)/sample_app:latest")
	if run.position(runner.StepStarted, build) > run.position(runner.StepEnded, "apply@shared") {
		t.Error("the build waited for the first root")
	}
	p.wantLive()
	p.wantEmptyPlan("terraform")
	p.mustRun("terraform", "-chdir=shared", "plan", "-input=false", "-detailed-exitcode", "-var", "team=shop")
	wantContains(t, p.mustRun("terraform", "-chdir=dns", "show"), ".run.app")

	// The last root's state is local, so a fresh clone lacks it.
	p.remove("dns/terraform.tfstate", "dns/.tfhatch")
	wantContains(t, p.up(2, "--var", "team=shop").wantFailure("approval-needed").Summary, "already live")

	// A teammate who names the service's root needs nothing of the other's.
	p.write("shared/drift.tf", `resource "terraform_data" "in_progress" {}`)
	p.unchanged(func() {
		again := p.up(0, "--root", "infra")
		if slices.ContainsFunc(again.summary().Steps, func(step runner.StepReport) bool { return strings.Contains(step.ID, "@") }) {
			t.Errorf("other roots were run: %+v", again.summary().Steps)
		}
	})
}

func TestRootsThatOnlyShareNames(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.splitOffRegistry()
	p.write("bootstrap/main.tf", p.read("infra/main.tf")+`
resource "google_storage_bucket" "state" {
  name     = "${var.project}-tfstate"
  location = "EU"
}`)

	p.up(0, "--root", "infra").wantSteps(runner.Done, "apply@bootstrap", "apply@shared", "apply").wantSteps(runner.AlreadyDone, "bucket@shared", "bucket")

	p.wantLive()
	// The bootstrap's state is local, so a fresh clone lacks it, and must not create the bucket again.
	p.remove("bootstrap/terraform.tfstate", "bootstrap/.tfhatch")
	p.unchanged(func() { p.up(0).wantSteps(runner.AlreadyDone, "apply@shared", "apply") })
}

func TestTwoThousandTargets(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	var many strings.Builder
	for i := range 2000 {
		// Few have an instance, since it is the command line that is tested.
		fmt.Fprintf(&many, "resource \"terraform_data\" \"r%d\" { count = %d }\n", i, max(0, 1-i%100))
	}
	p.write("infra/many.tf", many.String())

	run := p.up(0)

	const windowsLimit = 32_767
	commands := 0
	for _, event := range run.events(runner.Logged) {
		if strings.Contains(event.Text, "-target=") {
			if commands++; len(event.Text) > windowsLimit {
				t.Errorf("a command is %d characters long", len(event.Text))
			}
		}
	}
	if commands < 2 {
		t.Errorf("%d commands had targets", commands)
	}
	wantList(t, run.proposed("apply"), "create google_cloud_run_v2_service.app")
	p.wantLive()
}
