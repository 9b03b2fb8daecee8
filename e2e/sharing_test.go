//go:build linux

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/sandbox"
)

// serviceOn is a service that runs the sample's image under a tag.
func serviceOn(name, tag string) string {
	return `
resource "google_cloud_run_v2_service" "app" {
  name                = "` + name + `"
  location            = var.region
  deletion_protection = false
  template {
    containers { image = "us-central1-docker.pkg.dev/PROJECT_ID/api/sample_app:` + tag + `" }
  }
}
`
}

func (p *project) wantServing(name, tag, greeting string) {
	p.t.Helper()
	service, _ := p.cloud.Service(region, name)
	if service == nil || !strings.HasSuffix(service.Template.Containers[0].Image, ":"+tag) {
		p.t.Fatalf("%s does not run the tag %s: %+v", name, tag, service)
	}
	if _, got := p.request(http.MethodGet, service.Uri+"/greeting.txt", p.cloud.Token, ""); strings.TrimSpace(got) != greeting {
		p.t.Errorf("%s answers %q, want %q", name, got, greeting)
	}
}

func TestWorkspacesThatShareARepositoryDoNotHarmEachOther(t *testing.T) {
	p := newQuickProject(t)
	p.replace("infra/registry.tf", "  repository_id", "  count = terraform.workspace == \"kensho\" ? 1 : 0\n  repository_id")
	p.write("infra/service.tf", serviceOn("app-${terraform.workspace}", "latest"))
	p.write("greeting.txt", "untested")
	p.up(0, "--workspace", "kensho")

	t.Log("A tag that the files give both is neither taken up nor overwritten.")
	p.write("greeting.txt", "released")
	p.unchanged(func() {
		wantContains(t, p.up(2, "--workspace", "honban").wantFailure("shared-tag").Summary, "infra (workspace kensho)", "would start on")
		wantContains(t, p.up(2, "--workspace", "honban", "--rebuild").wantFailure("shared-tag").Summary, "a push would change")
	})
	p.write("infra/service.tf", serviceOn("app-${terraform.workspace}", "${var.image_tag}")+`variable "image_tag" {}`)
	p.up(0, "--workspace", "honban")
	p.wantServing("app-honban", "honban", "released")

	t.Log("The repository outlives the workspace that made it.")
	blocked := p.down(2, "--workspace", "kensho").wantFailure("down-in-use")
	wantContains(t, blocked.Summary+blocked.Fix, "infra (workspace honban)", "tfhatch down --root infra --workspace honban")
	denied := p.cloud.Inject(sandbox.Fault{Path: `honban\.tfstate`, Status: http.StatusForbidden, Message: "denied"})
	p.down(2, "--workspace", "kensho").wantFailure("down-unknown")
	denied.Release()
	p.wantServing("app-kensho", "latest", "untested")
	p.mustRun("sh", "-c", "cd infra && "+blocked.Fix[strings.LastIndex(blocked.Fix, "\n")+1:])
	wantList(t, p.down(0, "--workspace", "kensho").proposed("review"), "destroy google_cloud_run_v2_service.app")
	if _, isThere := p.cloud.ImageDigest("api", "sample_app", "honban"); !isThere {
		t.Error("the image that honban runs is gone")
	}
}

func TestATagIsSharedWhateverTheCommandsAndAlsoWithAnUnreadableState(t *testing.T) {
	p := newQuickProject(t)
	common := p.read("infra/backend.tf") + p.read("infra/main.tf")
	p.remove("infra")
	p.createRepository()
	for _, name := range []string{"kensho", "honban"} {
		service := strings.NewReplacer(`"app" {`, `"`+name+`" {`, "{ image", "{\n args = [\""+name+"\"]\n image", `latest" }`, "latest\"\n}").Replace(serviceOn(name, "latest"))
		p.write("test/"+name+"/main.tf", strings.Replace(common, `"app"`, `"`+name+`"`, 1)+service)
	}
	p.up(0, "--root", "test/kensho")
	p.unchanged(func() { p.up(2, "--root", "test/honban").wantFailure("shared-tag") })
	p.up(0, "--root", "test/honban", "--skip-check", "shared-tags")
	p.cloud.Inject(sandbox.Fault{Path: `kensho.*tfstate`, Status: http.StatusForbidden, Message: "denied"})
	p.unchanged(func() {
		wantContains(t, p.up(2, "--root", "test/honban", "--rebuild").wantFailure("shared-tag").Detail, "cannot be read")
	})
}
