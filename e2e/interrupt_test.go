//go:build linux

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/tfhatch/tfhatch/internal/sandbox"
	"github.com/tfhatch/tfhatch/runner"
)

func TestInterruptInEachStepResumes(t *testing.T) {
	parallel(t)
	for _, c := range []struct {
		name, step   string
		signal       syscall.Signal
		method, path string // the request during which the signal comes
		notRepeated  []string
	}{
		{"init", "init", syscall.SIGINT, "POST", `default\.tfstate`, []string{"bucket"}},
		{"infrastructure", "infrastructure", syscall.SIGINT, "POST", `/repositories\?`, []string{"bucket"}},
		{"push", push, syscall.SIGINT, "POST", `/blobs/uploads`, []string{"bucket", "infrastructure", build}},
		{"apply", "apply", syscall.SIGINT, "POST", `/services\?`, []string{"bucket", "infrastructure", build, push}},
		{"apply by SIGTERM", "apply", syscall.SIGTERM, "POST", `/services\?`, []string{push}},
		{"plan by SIGHUP", "apply", syscall.SIGHUP, "", "", []string{push}},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := newQuickProject(t)
			var held *sandbox.Injected
			if c.path != "" {
				held = p.cloud.Inject(sandbox.Fault{Method: c.method, Path: c.path, Hold: true})
			} else {
				// With a whole resource in an output, the plan refreshes.
				p.write("infra/late.tf", `data "google_client_config" "own" {}
output "repository" { value = { whole = google_artifact_registry_repository.api } }`)
			}
			run := p.start("--yes", "--json")
			if held == nil {
				// Terraform's plan refreshes the repository while it holds the lock.
				pushing := p.cloud.Inject(sandbox.Fault{Method: "PUT", Path: "/manifests/", Hold: true})
				run.awaitHit(pushing.Hit())
				run.awaitEnd("infrastructure")
				held = p.cloud.Inject(sandbox.Fault{Method: "GET", Path: `/repositories/api\?`, Hold: true})
				pushing.Release()
			}
			run.awaitHit(held.Hit())
			if c.step == push {
				run.awaitEnd("infrastructure")
			}

			run.signal(c.signal)
			run.awaitOutput("Stopping.")
			time.Sleep(2 * time.Second) // the answer comes only after the tool has been told to stop
			held.Release()

			run.wantExit(130)
			if status := run.report(c.step).Status; status != runner.Interrupted {
				t.Errorf("step %s is %s", c.step, status)
			}
			p.wantTidy()
			p.up(0).wantSteps(runner.AlreadyDone, c.notRepeated...)
			wantResumed(t, p)
		})
	}

	t.Run("build", func(t *testing.T) {
		p := newQuickProject(t)
		p.replace("Dockerfile", "ENTRYPOINT", "RUN [\"/app\", \"sleep\", \"9m\"]\nENTRYPOINT")
		run := p.start("--yes", "--json")
		run.awaitOutput("sleeping")

		run.signal(syscall.SIGINT)

		run.wantExit(130).wantSteps(runner.Interrupted, build)
		p.wantTidy()
		p.replace("Dockerfile", "9m", "1ms")
		p.up(0).wantSteps(runner.Done, build)
		wantResumed(t, p)
	})
}

func wantResumed(t *testing.T, p *project) {
	t.Helper()
	p.wantLive()
	p.wantEmptyPlan("terraform")
	p.wantTidy()
	if n := p.changesTo(http.MethodPut, "/manifests/"); n != 1 {
		t.Errorf("the image was pushed %d times", n)
	}
}

func TestCheckpointIsOnlyAHint(t *testing.T) {
	p := newQuickProject(t)
	checkpoint := filepath.Join(p.up(0).summary().LogDir, "../../checkpoint.json")

	// The same checkout, with its tale of finished steps, meets a cloud in which nothing was done.
	fresh := checkOut(t, shared.cloud.AddProject(sandbox.ProjectOptions{}))
	fresh.remove("infra/iam.tf")
	told := p.read(checkpoint)
	fresh.start("--json").wantExit(2)
	scopes, err := filepath.Glob(filepath.Join(fresh.dir, "infra/.tfhatch/default-*"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(scopes[0], "checkpoint.json"), []byte(told), 0o600))
	fresh.up(0).wantSteps(runner.Done, "bucket", "infrastructure", build, push, "apply")
	fresh.wantLive()

	p.write(checkpoint, told[:len(told)/2])
	p.unchanged(func() { wantContains(t, p.up(0).warnings(), "damaged") })
}
