//go:build linux

package e2e

import (
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfhatch/tfhatch/internal/sandbox"
	"github.com/tfhatch/tfhatch/runner"
)

// signIn gives the user default credentials in place of a bare token.
func (p *project) signIn(credentials []byte) {
	p.setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "")
	p.write("../.config/gcloud/application_default_credentials.json", string(credentials))
}

func (p *project) makeTagsImmutable() {
	p.replace("infra/registry.tf", `format        = "DOCKER"`, "format = \"DOCKER\"\n  docker_config {\n    immutable_tags = true\n  }")
}

func (r *process) awaitEnd(step string) {
	r.t.Helper()
	r.await("the end of "+step, func() bool { return r.position(runner.StepEnded, step) >= 0 })
}

// slowResource adds one to the infrastructure, and holds its creation.
func (p *project) slowResource() *sandbox.Injected {
	p.write("infra/slow.tf", `
resource "google_artifact_registry_repository" "slow" {
  repository_id = "slow"
  location      = var.region
  format        = "DOCKER"
}`)
	return p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `/repositories\?.*=slow`, Hold: true})
}

func TestPushStartsOnceItsRepositoryExists(t *testing.T) {
	parallel(t)
	t.Run("and a resume still applies the infrastructure first", func(t *testing.T) {
		p := newQuickProject(t)
		slow := p.slowResource()
		p.write("infra/last.tf", `resource "terraform_data" "last" { input = google_artifact_registry_repository.slow.id }`)
		run := p.start("--yes", "--json", "--builder", "default")
		run.awaitHit(slow.Hit())
		run.awaitEnd(push)

		run.signal(syscall.SIGINT)
		run.awaitOutput("Stopping.")
		time.Sleep(2 * time.Second) // the answer comes only after Terraform has been told to stop
		slow.Release()

		run.wantExit(130).wantSteps(runner.Done, push).wantSteps(runner.Interrupted, "infrastructure").wantSteps(runner.Pending, "apply")
		wantContains(t, run.stdout.String(), `"label":"Builder","value":"default (docker driver)"`, " --builder=default ")
		p.remove("infra/.tfhatch") // as in a teammate's clone
		p.up(0).wantSteps(runner.Done, "infrastructure").wantSteps(runner.AlreadyDone, push)
		wantResumed(t, p)
	})
	t.Run("and waits for the apply if it is denied", func(t *testing.T) {
		p := newQuickProject(t)
		slow := p.slowResource()
		denied := p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `/blobs/uploads`, Status: 403})
		run := p.start("--yes", "--json", "--retry-for", "0")
		run.awaitHit(slow.Hit())
		run.awaitOutput("tried again after the infrastructure")
		denied.Release()
		slow.Release()

		run.wantExit(0).wantSteps(runner.Done, push)
		if run.report(push).Attempts != 2 || run.position(runner.StepEnded, push) < run.position(runner.StepEnded, "infrastructure") {
			t.Errorf("the steps are %+v", run.summary().Steps)
		}
		p.wantLive()
	})
}

func TestTheRestIsPlannedWhileThePushIsOnItsWay(t *testing.T) {
	parallel(t)
	for name, edit := range map[string]bool{"and that plan is applied": false, "and again if a file has changed since": true} {
		t.Run(name, func(t *testing.T) {
			p := newQuickProject(t)
			pushing := p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `/blobs/uploads`, Hold: true})
			run := p.start("--yes", "--json")
			run.awaitEnd("plan")
			want := []string{"init", "plan", "show", "apply", "plan", "show", "apply"}
			if edit {
				p.write("infra/late.tf", `output "late" { value = "added during the push" }`)
				want = slices.Insert(want, 4, "plan", "show")
			}
			pushing.Release()

			run.wantExit(0).wantSteps(runner.Done, "plan", "apply").wantCommands(want...)
			wantContains(t, run.logOf("apply"), "will perform the following actions", " will be created")
			wantResumed(t, p)
		})
	}
}

func TestExpiredTokenAndBrokenPushCostNoBuild(t *testing.T) {
	p := newQuickProject(t)
	p.signIn(p.cloud.UserCredentials())
	p.makeTagsImmutable()
	p.replace("Dockerfile", "ENTRYPOINT", "RUN [\"/app\", \"sleep\", \"5s\", \"PROJECT_ID\"]\nENTRYPOINT")
	applying := p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `/repositories\?`, Hold: true})
	run := p.start("--yes", "--json")
	run.awaitHit(applying.Hit())
	looking := p.cloud.Inject(sandbox.Fault{Method: "GET", Path: `/manifests/`, Hold: true, Times: 1})
	p.cloud.Inject(sandbox.Fault{Method: "PUT", Path: `/manifests/`, Times: 1, Cut: true})
	p.cloud.Inject(sandbox.Fault{Method: "PUT", Path: `/manifests/`, Times: 1, Drop: true})
	applying.Release()
	run.awaitHit(looking.Hit())
	run.awaitEnd("infrastructure")
	p.cloud.ExpireTokens() // the one that the check has minted is still in hand
	looking.Release()

	run.wantExit(0)

	retried := run.retriedAfter()
	if len(retried) < 2 || retried[0] != "gcp-token-expired" || run.report(build).Attempts != 1 {
		t.Errorf("retries after %v; steps %+v", retried, run.summary().Steps)
	}
	wantResumed(t, p)
	places := p.ownFiles()
	places["output"] = run.stdout.String() + run.stderr.String()
	for place, text := range places {
		for _, token := range p.cloud.MintedTokens() {
			if strings.Contains(text, token) {
				t.Errorf("a token is in %s", place)
			}
		}
	}
}

func TestImmutableTagDoesNotBlockAResume(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.makeTagsImmutable()
	p.crashAt("PUT", `/manifests/`)
	p.await("the push to arrive", func() bool { return p.changesTo(http.MethodPut, "/manifests/") > 0 })
	// Its settings make the service fail, and lie in the build context.
	p.replace("infra/service.tf", "containers {", "containers {\n      args = [\"sleep\", \"1ms\"]")
	p.up(1).wantSteps(runner.AlreadyDone, build, push).wantFailure("run-container-failed")

	p.replace("infra/service.tf", `args = ["sleep", "1ms"]`, "")
	p.write("notes.txt", "a change to the source")
	wantContains(t, p.up(2).wantFailure("ar-immutable").Fix, "new tag")
	p.replace("infra/service.tf", ":latest", ":v2")
	p.up(0)

	p.wantLive()
	p.wantEmptyPlan("terraform")
	p.wantTidy()
	if old, fresh := p.changesTo(http.MethodPut, "/manifests/latest"), p.changesTo(http.MethodPut, "/manifests/v2"); old != 1 || fresh != 1 {
		t.Errorf("the tags were pushed %d and %d times", old, fresh)
	}
}

func TestImageThatNeverServedIsRebuilt(t *testing.T) {
	variation(t)
	parallel(t)
	t.Run("on the screen", func(t *testing.T) {
		p := newQuickProject(t)
		p.remove("greeting.txt")
		term := p.inTerminal()
		term.see("Start?").press("y")
		term.see("Apply the infrastructure?").press("y")
		term.see("Apply the full plan?").press("y")
		term.see("r retry")
		p.write("greeting.txt", "hello from PROJECT_ID")
		term.press("r")
		term.see("has never served", "its source has changed").press("y")
		term.see("untaint").press("y")
		term.see("Start a new revision?").press("y")
		term.wantExit(0)
		p.wantLive()
		p.wantEmptyPlan("terraform")
	})
	t.Run("and from another checkout, by its label", func(t *testing.T) {
		p := newQuickProject(t)
		p.remove("greeting.txt")
		p.up(1)

		p.teammate().up(0).wantSteps(runner.Done, build, push)

		p.wantLive()
		if n := p.changesTo(http.MethodPut, "/manifests/"); n != 2 {
			t.Errorf("%d pushes", n)
		}
	})
}
