//go:build linux

package e2e

import (
	"os"
	"testing"

	"github.com/tfhatch/tfhatch/internal/sandbox"
)

func TestARunOfTheReleaseThatWasKilledInMidApplyIsFinished(t *testing.T) {
	p := newQuickProject(t)
	p.write("infra/channel.tf", channelConfig+"\nvariable \"team\" {}\noutput \"team\" { value = var.team }\n")
	old := p.command("--yes", "--json", "--save", "--var", "team=shop", "--build-arg", "GREETING=hello")
	old.cmd.Path = shared.path("bin/tfhatch-release")
	if _, err := os.Stat(old.cmd.Path); err != nil {
		t.Skip("make test builds the release, 7db0e02, in a clone that has its commit")
	}
	held := p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `/repositories\?`, Hold: true})
	old.start().awaitHit(held.Hit())
	old.awaitOutput(channel + ": Creation complete")
	old.awaitOutput("repository.api: Creating")
	old.crash()
	held.Release()
	wantContains(t, p.read("tfhatch.yaml"), "version: 1", "GREETING")

	run := p.up(0) // without the variable, which only the saved answers have

	wantContains(t, run.stdout.String(), "an earlier run here did not finish", "GREETING=hello")
	wantContains(t, run.allProposed(), "unlock gs://"+p.bucket(), "import "+channel, "import google_artifact_registry_repository.api")
	wantResumed(t, p)
	p.wantOneChannel()
	wantContains(t, p.mustRun("terraform", "-chdir=infra", "output", "team"), "shop")
}
