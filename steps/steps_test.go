package steps

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

func TestDeferredResourcesThatSlipIntoThePlanAreCaught(t *testing.T) {
	root := &project.Root{
		Deferred:  []project.Deferred{{Address: "module.web.google_cloud_run_v2_service.this"}},
		Workloads: []project.Workload{{Address: "google_cloud_run_v2_service.public_image[0]"}},
	}
	plan := &terraform.Plan{Changes: []terraform.Change{
		{Address: "google_artifact_registry_repository.api", Action: terraform.Create},
		{Address: "google_cloud_run_v2_service.public_image[0]", Type: "google_cloud_run_v2_service", Action: terraform.Create},
		{Address: `module.web["a"].google_cloud_run_v2_service.this`, Type: "google_cloud_run_v2_service", Action: terraform.Update},
		{Address: "module.unread.google_cloud_run_v2_job.this", Type: "google_cloud_run_v2_job", Action: terraform.Create},
	}}
	if got, want := deferredIn(plan, root), []string{plan.Changes[2].Address, plan.Changes[3].Address}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheStateBucketIsNeverDestroyed(t *testing.T) {
	s := &stack{up: &up{stacks: []*stack{{backend: project.Backend{Bucket: "state"}}}}}
	for _, c := range []struct {
		name    string
		action  terraform.Action
		refused bool
	}{{"state", terraform.Destroy, true}, {"state", terraform.Replace, true}, {"state", terraform.Update, false}, {"assets", terraform.Destroy, false}} {
		plan := &terraform.Plan{Changes: []terraform.Change{{Type: "google_storage_bucket", Action: c.action, Before: []byte(`{"name":"` + c.name + `"}`)}}}
		if err := s.protectStateBucket(plan); (err != nil) != c.refused {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestOnlyWhatIsWholeIsUntainted(t *testing.T) {
	for kind, want := range map[string]bool{
		"google_project_service": true, "google_project_iam_member": true, "google_cloud_run_v2_service": true,
		"google_sql_database_instance": false, "terraform_data": false,
	} {
		if resources.CanBeUntainted(kind) != want {
			t.Errorf("%s should be kept: %v", kind, want)
		}
	}
}

func TestHowToSignInFitsTheMachine(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	without := howToSignIn()
	if err := os.WriteFile(filepath.Join(dir, "gcloud"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if with := howToSignIn(); !strings.HasPrefix(with, "Sign in with: gcloud auth application-default login") ||
		!strings.HasPrefix(without, "Install gcloud") || !strings.Contains(without, "Without gcloud") {
		t.Errorf("with gcloud: %s\nwithout: %s", with, without)
	}
}

func TestOnePermanentErrorStopsTheRetries(t *testing.T) {
	s := &stack{up: &up{opts: Options{Dir: "/repo"}}, dir: "/repo/infra"}
	transient := terraform.Diagnostic{Text: "googleapi: Error 503: try later"}
	unknown := terraform.Diagnostic{Text: "Something new\nand its detail", File: "main.tf", Line: 4}

	if got := s.explainTerraform(t.Context(), &terraform.Error{Diagnostics: []terraform.Diagnostic{transient, transient}}); got.Patience == 0 {
		t.Errorf("transient errors alone give %+v", got)
	}
	got := s.explainTerraform(t.Context(), &terraform.Error{Diagnostics: []terraform.Diagnostic{transient, unknown}})
	if got.Patience != 0 || got.Summary != "Terraform stopped: Something new" || got.Where != "infra/main.tf:4" ||
		!strings.Contains(got.Detail, transient.Text) || !strings.Contains(got.Detail, unknown.Text) {
		t.Errorf("got %+v", got)
	}
}

// The sample is the runner's; this holds the notes in it to the steps that read them.
func TestNotesOfFormatOneAreRead(t *testing.T) {
	sample, err := os.ReadFile("../runner/testdata/checkpoint-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	scope := runner.Scope{Root: t.TempDir(), Workspace: "default", Shown: filepath.Clean}
	var dir string
	withCheckpoint(t, scope, func(c *runner.Checkpoint) { dir = c.Dir() })
	if err := os.WriteFile(filepath.Join(dir, "checkpoint.json"), sample, 0o600); err != nil {
		t.Fatal(err)
	}

	withCheckpoint(t, scope, func(c *runner.Checkpoint) {
		img := &image{artifact: &artifact{key: "app", owner: &stack{checkpoint: c}}}
		if note := runner.Recall[buildNote](c, img.buildID()); !strings.HasPrefix(note.Fingerprint, "9f86") || !strings.HasPrefix(note.ImageID, "sha256:d884") {
			t.Errorf("the build's note is %+v", note)
		}
		for digest, want := range map[string]bool{"sha256:1e1149d46c0c17d8e00b40f3249f04b6962c22226dd5e018601158077888c372": true, "sha256:a-teammates": false} {
			if img.digests = []string{digest}; img.awaitsRollout() != want {
				t.Errorf("with %s in the registry, awaiting rollout should be %v", digest, want)
			}
		}
	})
}

func withCheckpoint(t *testing.T, scope runner.Scope, use func(*runner.Checkpoint)) {
	t.Helper()
	summary := runner.Run(t.Context(), runner.Options{Emit: func(runner.Event) {}}, runner.Step{
		ID: "test", Run: func(_ context.Context, task *runner.Task) (runner.Outcome, error) {
			checkpoint, err := task.OpenCheckpoint(scope)
			if err != nil {
				return runner.Fail(err)
			}
			use(checkpoint)
			return runner.Did("")
		},
	})
	if summary.Failure != nil {
		t.Fatalf("%+v", summary.Failure)
	}
}
