//go:build linux

package e2e

import (
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/runner"
)

// Projects that do not spell out their image: placeholders, variables, data sources, pushes of their own.

const (
	hello        = `"us-docker.pkg.dev/cloudrun/container/hello"`
	ignoresImage = "lifecycle { ignore_changes = [template[0].containers[0].image] }\n  template {"
	chosenImage  = "us-central1-docker.pkg.dev/PROJECT_ID/api/sample-app:latest"
)

func TestPlaceholderIsReplaced(t *testing.T) {
	p := newQuickProject(t)
	p.replace("infra/service.tf", sampleImage, hello)
	p.replace("infra/service.tf", "template {", ignoresImage)

	kept := p.up(0, "--keep-placeholders")
	wantContains(t, kept.warnings(), "sample-app still runs the placeholder")
	if !kept.summary().Workloads[0].Placeholder || p.changesTo("PUT", "/manifests/") > 0 {
		t.Errorf("the result is %+v", kept.summary().Workloads)
	}

	clone := p.teammate()
	clone.write("infra/service.tf", p.read("infra/service.tf"))
	clone.unchanged(func() {
		wantContains(t, clone.up(2).wantFailure("approval-needed").Fix, "--rebuild", "--apply-changes")
	})

	run := p.up(0).wantSteps(runner.Done, "push:sample-app", "rollout")
	if got := run.summary().Workloads[0]; got.Placeholder || !strings.HasPrefix(got.Images[0], p.own(chosenImage)+"@sha256:") {
		t.Errorf("the result is %+v", got)
	}
	p.wantLive()
	p.wantEmptyPlan("terraform")
	p.unchanged(func() { p.start("--json").wantExit(0).wantSteps(runner.AlreadyDone, "rollout") })

	// Once a pipeline has deployed an image of its own, that stays.
	p.unchanged(func() { p.up(0, "--image", p.own("sample-app=us-central1-docker.pkg.dev/PROJECT_ID/api/other")) })
}

func TestPlaceholderInAVariable(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.replace("infra/service.tf", sampleImage, "var.image")
	p.write("infra/job.tf", job("var.image")+`variable "image" { default = `+hello+` }`)

	run := p.up(0).wantSteps(runner.Done, "rollout")

	wantList(t, run.proposed("infrastructure"), "create google_artifact_registry_repository.api",
		"create google_cloud_run_v2_job.migrate", "create google_cloud_run_v2_service.app")
	wantContains(t, strings.Join(run.summary().Notes, "\n"), "needs this to keep the image: -var image=")
	p.wantLive()
	p.unchanged(func() { p.up(0, "--save") })
	p.wantEmptyPlan("terraform")
}

func TestPlaceholderBehindASwitch(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.replace("infra/service.tf", sampleImage, "var.use_placeholder ? "+hello+" : "+sampleImage)
	p.write("infra/switch.tf", "variable \"use_placeholder\" {\n  type = bool\n  default = true\n}")

	run := p.up(0).wantSteps(runner.Done, push, "rollout")

	wantContains(t, strings.Join(run.summary().Notes, "\n"), "-var use_placeholder=false")
	p.wantLive()
	p.unchanged(func() { p.up(0, "--save") })
	p.wantEmptyPlan("terraform")
}

func TestPlaceholderThatTerraformWouldPutBack(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.replace("infra/service.tf", sampleImage, hello)

	run := p.up(0).wantSteps(runner.Skipped, "rollout")

	wantContains(t, run.warnings(), "still runs the placeholder", "set the image at infra/service.tf:1 to "+p.own(chosenImage))
	p.replace("infra/service.tf", hello, `"`+chosenImage+`"`)
	p.up(0, "--apply-changes").wantSteps(runner.AlreadyDone, "push:sample-app")
	p.wantLive()
}

func TestVariableForTheTag(t *testing.T) {
	p := newQuickProject(t)
	p.replace("infra/service.tf", ":latest", ":${var.image_tag}")
	// Only the state can tell the service's name.
	p.replace("infra/service.tf", `"sample-app"`, "terraform_data.name.output")
	p.write("infra/tag.tf", "variable \"image_tag\" {}\nresource \"terraform_data\" \"name\" { input = \"sample-app\" }")

	p.up(0, "--var", "image_tag=from-the-pipeline")
	p.wantLive()

	// Without the variable, the tag is the one that is running.
	p.unchanged(func() {
		wantContains(t, strings.Join(p.up(0).summary().Notes, "\n"), "-var image_tag=from-the-pipeline")
	})
	p.write("greeting.txt", "newer")
	p.up(0, "--rebuild", "--apply-changes")
	p.wantGreeting("newer")
	p.mustRun("terraform", "-chdir=infra", "plan", "-input=false", "-detailed-exitcode", "-var", "image_tag=latest")
}

func TestVariablesForTheReferenceAndTheDigest(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.replace("infra/service.tf", sampleImage, "var.image")
	p.write("migrate/Dockerfile", "FROM scratch\nCOPY app /migrate\n")
	p.write("infra/job.tf", job(`"${google_artifact_registry_repository.api.registry_uri}/migrate@${var.digest}"`)+`
variable "image" {}
variable "digest" {}
resource "terraform_data" "deployed" { input = var.digest }`)

	run := p.up(0, "--dockerfile", "sample-app=Dockerfile")

	wantList(t, run.proposed("infrastructure"), "create google_artifact_registry_repository.api")
	p.wantLive()
	digest, _ := p.cloud.ImageDigest("api", "migrate", "latest")
	p.mustRun("terraform", "-chdir=infra", "plan", "-input=false", "-detailed-exitcode", "-var", "image="+p.own(chosenImage), "-var", "digest="+digest)
	p.unchanged(func() { p.start("--json").wantExit(0) })
}

func TestProjectThatPushesItsOwnImage(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.write("infra/push.tf", `
resource "terraform_data" "push" {
  provisioner "local-exec" {
    working_dir = ".."
    environment = { IMAGE = "${google_artifact_registry_repository.api.registry_uri}/sample_app:latest" }
    command     = <<-EOT
      echo "$GOOGLE_OAUTH_ACCESS_TOKEN" | docker login -u oauth2accesstoken --password-stdin us-central1-docker.pkg.dev &&
      docker build -t "$IMAGE" . && docker push "$IMAGE"
    EOT
  }
}`)
	p.write(".dockerignore", "infra")

	run := p.up(0)

	for _, step := range run.summary().Steps {
		if strings.Contains(step.ID, ":") {
			t.Errorf("tfhatch had a step %s", step.ID)
		}
	}
	wantList(t, run.proposed("apply"), "create google_cloud_run_v2_service.app")
	p.wantLive()
}

func TestImageInAMistypedProject(t *testing.T) {
	p := newQuickProject(t)
	p.replace("infra/service.tf", "${var.project}/api", "${var.project}x/api")
	p.unchanged(func() {
		failure := p.up(2).wantFailure("ar-repo-missing")
		wantContains(t, failure.Where+failure.Detail, "infra/service.tf:1", p.own("pkg.dev/PROJECT_ID/api"))
	})
}

func TestBuildTargetArgumentsAndSecrets(t *testing.T) {
	p := newQuickProject(t)
	p.write("Dockerfile", `FROM scratch AS release
ARG GREETING
COPY app /app
RUN --mount=type=secret,id=key,required=true ["/app", "sleep", "1ms"]
COPY . /src
COPY ${GREETING} /src/greeting.txt
ENTRYPOINT ["/app"]

FROM scratch AS broken
COPY absent /
`)
	p.write("it's $(here).txt", "from an argument")
	p.write("build.key", "a build's secret")
	p.write("tfhatch.yaml", "images:\n  sample_app:\n    target: broken\n    args:\n      GREETING: it's $(here).txt\n    secrets:\n      key: {file: build.key}\n")

	p.unchanged(func() {
		wantContains(t, p.up(2, "--build-target", "relaese").wantFailure("unknown-stage").Fix, "release, broken")
	})
	p.up(0, "--build-target", "release")

	p.wantGreeting("from an argument")
	if status, _ := p.served("build.key"); status != 404 {
		t.Errorf("the secret's file is in the image: %d", status)
	}
}
