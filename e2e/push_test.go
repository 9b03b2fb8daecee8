//go:build linux

package e2e

import (
	"strings"
	"testing"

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
