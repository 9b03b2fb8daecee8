//go:build linux

package e2e

import (
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/runner"
)

func (r *process) retriedAfter() (ids []string) {
	for _, event := range r.events(runner.Retrying) {
		ids = append(ids, event.Failure.ID)
	}
	return ids
}

func TestExplainReadsWhatTerraformPrints(t *testing.T) {
	p := newProject(t, 0)
	p.remove("infra/apis.tf", "infra/backend.tf")
	p.mustRun("terraform", "-chdir=infra", "init")
	printed, _ := p.tool("terraform", "-chdir=infra", "apply", "-auto-approve", "-target=google_artifact_registry_repository.api")
	wantContains(t, printed, "\x1b[31m", "│")

	explain := p.command("explain", "--json")
	explain.cmd.Stdin = strings.NewReader(printed)

	wantContains(t, strings.ReplaceAll(explain.start().wantExit(0).stdout.String(), `": `, `":`), `"id":"gcp-api-not-enabled"`, `"retry":false`,
		"gcloud services enable artifactregistry.googleapis.com --project "+p.cloud.Number)
}
