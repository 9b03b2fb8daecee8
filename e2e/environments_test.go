//go:build linux

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/runner"
)

func TestTwoEnvironmentsKeepTheirOwnAnswers(t *testing.T) {
	p := newQuickProject(t)
	p.write("Dockerfile", "FROM scratch\nARG PAGE=greeting.txt\nCOPY app /app\nCOPY $PAGE /src/greeting.txt\nENTRYPOINT [\"/app\"]\n")
	p.write("oak.txt", "built for oak")
	p.write("infra/variables.tf", "variable \"name\" {}\nvariable \"size\" { default = 1 }\noutput \"size\" { value = var.size }")
	p.replace("infra/service.tf", `"sample-app"`, "var.name")
	p.replace("infra/service.tf", "/api/", "/${var.name}/")
	p.replace("infra/registry.tf", `repository_id = "api"`, "repository_id = var.name")
	wantPage := func(name, want string) {
		t.Helper()
		service, _ := p.cloud.Service(region, name)
		if _, got := p.request(http.MethodGet, service.Uri+"/greeting.txt", p.cloud.Token, ""); strings.TrimSpace(got) != p.own(want) {
			t.Errorf("%s answers %q, want %q", name, got, want)
		}
	}
	const down = "\x1b[B"

	// The first one's answers go to the file that Terraform loads by itself.
	p.up(0, "--save", "--var", "name=oak", "--var", "size=3", "--build-arg", "PAGE=oak.txt")
	term := p.inTerminal("--env", "elm", "--save")
	term.see("What is elm?", "> A new environment").press("\r")
	term.see("needs a state of its own", "Workspace").press("\r")
	term.see("┃ name (string)").press("elm\r")
	term.see("Start?", "elm  (new)").press("y")
	term.see("Apply the infrastructure?").press("y")
	term.see("Apply the full plan?").press("y")
	term.wantExit(0)
	term.see("size = 1")
	wantPage("oak", "built for oak")
	wantPage("elm", "hello from PROJECT_ID")

	p.unchanged(func() {
		p.up(2).wantFailure("several-environments")
		// A clone lacks the files that git ignores.
		p.remove("infra/tfhatch.auto.tfvars", "infra/.tfhatch")
		wantContains(t, p.up(2, "--env", "default", "--var", "name=oak").wantFailure("missing-variables").Summary, "size")
		term = p.inTerminal()
		term.see("Which environment?", "> default", "elm  (infra, workspace elm)", "add a new one").press(down + "\r")
		term.wantExit(0)
		term.see("already deployed", "elm is Ready")
		p.up(0, "--env", "default", "--var", "name=oak", "--var", "size=3").wantSteps(runner.AlreadyDone, "apply")
	})
}
