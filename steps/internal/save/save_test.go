package save_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps"
	"github.com/tfhatch/tfhatch/steps/internal/ask"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/cloud/google"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/save"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
	"github.com/tfhatch/tfhatch/steps/options"
)

const environmentalRoot = `
terraform {
  backend "gcs" { bucket = "state" }
}
provider "google" { project = "admin" }
variable "size" {}
`

// mustSave does what --save does in the check step.
func mustSave(t *testing.T, opts options.Options) {
	t.Helper()
	if failure := trySave(t, opts); failure != nil {
		t.Fatalf("%+v", failure)
	}
}

// inputFor reaches no cloud and runs no program, as long as nothing signs in.
func inputFor(opts options.Options) *discover.Input {
	return discover.NewInput(tools.Set{
		Clouds:        cloud.Providers{project.Google: google.New(), project.Other: cloud.Plain(cloud.Terms{})},
		FindTerraform: func(string, bool) (terraform.Binary, error) { return terraform.Binary{Path: "terraform"}, nil },
	}, opts)
}

func trySave(t *testing.T, opts options.Options) *runner.Failure {
	opts.Save = true
	run := tfroot.NewBoard(inputFor(opts), tfroot.Policy{}).Open(tfroot.All)
	do := func(ctx context.Context, task *runner.Task) (runner.Outcome, error) {
		p, err := ask.Resolve(ctx, task, run.Input, ask.Wants{Values: true, Deploy: true})
		if err != nil {
			return runner.Fail(err)
		}
		run.Restart(p)
		// A deploy would ask the cloud for these.
		for _, spec := range p.MainRoot.WantedImages() {
			run.Images.Add(&images.Artifact{Spec: spec, Owner: p.MainRoot})
		}
		return runner.Outcome{Status: runner.Done}, save.OfferToSave(ctx, task, run, false)
	}
	return runner.Run(t.Context(), runner.Options{Emit: func(runner.Event) {}}, runner.Step{ID: "save", Run: do}).Failure
}

func TestSavedAnswersStayInTheirEnvironment(t *testing.T) {
	prefix := func(name string) options.Options {
		return options.Options{BackendConfig: []options.Setting{{Name: "prefix", Value: name}}}
	}
	for name, test := range map[string]struct {
		more          string
		first, second options.Options
	}{
		"workspaces": {more: "locals { name = terraform.workspace }", second: options.Options{Workspace: "prod"}},
		"named ones": {first: options.Options{Workspace: "dev"}, second: options.Options{Workspace: "prod"}},
		"prefixes":   {first: prefix("prod"), second: prefix("dev")},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(environmentalRoot+test.more), 0o600); err != nil {
				t.Fatal(err)
			}
			test.first.Dir, test.second.Dir = dir, dir
			wantSize := func(opts options.Options, want string) {
				t.Helper()
				inspection, _, err := steps.Inspect(opts)
				if err != nil {
					t.Fatal(err)
				}
				if got := inspection.Roots[0].Variables[0].Value; (got == nil) != (want == "") || (got != nil && *got != want) {
					t.Errorf("with %+v the size is not %q: %+v", opts, want, inspection.Roots[0].Variables[0])
				}
			}
			with := func(opts options.Options, size string) options.Options {
				opts.Vars = []options.Setting{{Name: "size", Value: size}}
				return opts
			}

			mustSave(t, with(test.first, "small"))
			wantSize(options.Options{Dir: dir}, "small")
			wantSize(test.second, "")

			mustSave(t, with(test.second, "large"))
			wantSize(test.second, "large")
			if name == "workspaces" {
				test.first.Workspace = "default"
			}
			wantSize(test.first, "small")
		})
	}
}
