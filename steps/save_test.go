package steps

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/tfhatch/tfhatch/runner"
)

const environmentalRoot = `
terraform {
  backend "gcs" { bucket = "state" }
}
provider "google" { project = "admin" }
variable "size" {}
`

// save does what --save does in the check step.
func save(t *testing.T, opts Options) {
	t.Helper()
	if failure := trySave(t, opts); failure != nil {
		t.Fatalf("%+v", failure)
	}
}

func trySave(t *testing.T, opts Options) *runner.Failure {
	opts.Save = true
	u := newUp(opts)
	summary := runner.Run(t.Context(), runner.Options{Emit: func(runner.Event) {}},
		u.step(checkID, "Save", func(ctx context.Context, task *runner.Task) (runner.Outcome, error) {
			if err := u.settle(ctx, task); err != nil {
				return runner.Fail(err)
			}
			// It finds the images, for which a deploy would ask the cloud.
			if err := (&inspector{up: u}).inspectChain(); err != nil {
				return runner.Fail(err)
			}
			return runner.Outcome{Status: runner.Done}, u.offerToSave(ctx, task, false)
		}))
	return summary.Failure
}

func TestSavedAnswersStayInTheirEnvironment(t *testing.T) {
	prefix := func(name string) Options { return Options{BackendConfig: []Setting{{Name: "prefix", Value: name}}} }
	for name, test := range map[string]struct {
		more          string
		first, second Options
	}{
		"workspaces": {more: "locals { name = terraform.workspace }", second: Options{Workspace: "prod"}},
		"named ones": {first: Options{Workspace: "dev"}, second: Options{Workspace: "prod"}},
		"prefixes":   {first: prefix("prod"), second: prefix("dev")},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(environmentalRoot+test.more), 0o600); err != nil {
				t.Fatal(err)
			}
			test.first.Dir, test.second.Dir = dir, dir
			wantSize := func(opts Options, want string) {
				t.Helper()
				inspection, _, err := Inspect(opts)
				if err != nil {
					t.Fatal(err)
				}
				if got := inspection.Roots[0].Variables[0].Value; (got == nil) != (want == "") || (got != nil && *got != want) {
					t.Errorf("with %+v the size is not %q: %+v", opts, want, inspection.Roots[0].Variables[0])
				}
			}
			with := func(opts Options, size string) Options {
				opts.Vars = []Setting{{Name: "size", Value: size}}
				return opts
			}

			save(t, with(test.first, "small"))
			wantSize(Options{Dir: dir}, "small")
			wantSize(test.second, "")

			save(t, with(test.second, "large"))
			wantSize(test.second, "large")
			if name == "workspaces" {
				test.first.Workspace = "default"
			}
			wantSize(test.first, "small")
		})
	}
}
