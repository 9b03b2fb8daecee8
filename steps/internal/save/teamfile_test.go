package save_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/steps"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/options"
)

// savingCheckout has one root, whose state can be chosen by its prefix or its workspace.
type savingCheckout struct {
	*testing.T
	dir string
}

func newSavingCheckout(t *testing.T) savingCheckout {
	c := savingCheckout{t, t.TempDir()}
	c.write("Dockerfile", "FROM scratch\nARG URL\n")
	c.write("main.tf", `
terraform {
  backend "gcs" { bucket = "state" }
}
provider "google" { project = "shop" }
variable "colour" {}
variable "size" { default = 1 }
resource "google_artifact_registry_repository" "apps" {
  repository_id = "apps"
  location      = "us"
  format        = "DOCKER"
}
variable "image" {}
resource "google_cloud_run_v2_service" "web" {
  name     = "web"
  location = "us-central1"
  template {
    containers { image = var.image }
  }
}`)
	return c
}

func (c savingCheckout) write(name, text string) {
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o600); err != nil {
		c.Fatal(err)
	}
}

func (c savingCheckout) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(c.dir, name))
	return string(data)
}

func (c savingCheckout) parse(flags string) options.Options {
	opts := options.Options{Dir: c.dir}
	for flag := range strings.FieldsSeq(flags) {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "env":
			opts.Env = value
		case "root":
			opts.Root = value
		case "workspace":
			opts.Workspace = value
		case "prefix", "access_token", "impersonate_service_account":
			opts.BackendConfig = append(opts.BackendConfig, options.Setting{Name: name, Value: value})
		case "URL", "NPM_TOKEN":
			opts.BuildArgs = append(opts.BuildArgs, flag)
		case "include":
			opts.IncludeFiles = append(opts.IncludeFiles, value)
		default:
			opts.Vars = append(opts.Vars, options.Setting{Name: name, Value: value})
		}
	}
	return opts
}

func (c savingCheckout) save(flags string) { c.Helper(); mustSave(c.T, c.parse(flags)) }

// want compares what a run with those flags would deploy: its colour, size and build arguments, and then its problems.
func (c savingCheckout) want(flags, want string) {
	c.Helper()
	inspection, sections, err := steps.Inspect(c.parse(flags))
	if err != nil {
		c.Fatalf("%s: %v", flags, err)
	}
	var got []string
	for _, v := range inspection.Roots[0].Variables {
		if v.Name != "image" && v.Value != nil {
			got = append(got, *v.Value)
		}
	}
	for _, section := range sections {
		for _, fact := range section.Facts {
			if fact.Label == "Arguments" {
				got = append(got, fact.Value)
			}
		}
	}
	for _, problem := range inspection.Problems {
		if problem.NeedsInput {
			got = append(got, problem.ID)
		}
	}
	if text := strings.Join(strings.Fields(strings.Join(got, " ")), " "); text != want {
		c.Errorf("with %q: got %q, want %q\n%s", flags, text, want, c.read("tfhatch.yaml"))
	}
}

func (c savingCheckout) load(flags string) *discover.Project {
	c.Helper()
	p, err := discover.Load(inputFor(c.parse(flags)))
	if err != nil {
		c.Fatalf("%s: %v", flags, err)
	}
	return p
}

// identity is the image and the checkpoint of a run with those flags.
func (c savingCheckout) identity(flags string) string {
	r := c.load(flags).MainRoot
	return r.Module.Images[0].Ref + " " + r.Scope().Dir()
}

func TestEnvironmentsAreSavedSideBySide(t *testing.T) {
	c := newSavingCheckout(t)
	c.save("env=oak prefix=a colour=red size=3 URL=oak")
	c.want("", "red 3 URL=oak")
	c.want("prefix=b", "1 missing-variables")
	c.save("env=elm prefix=b colour=blue")
	c.want("env=elm", "blue 1")
	c.want("prefix=a", "red 3 URL=oak")
	c.want("", "1 several-environments")

	before := c.read("tfhatch.yaml")
	c.save("env=oak")
	for _, flags := range []string{"env=oak prefix=b", "env=ash prefix=a colour=red", "env=oak workspace=w"} {
		if failure := trySave(t, c.parse(flags)); failure == nil || failure.ID != "mixed-environments" {
			t.Errorf("%s: got %+v", flags, failure)
		}
	}
	if after := c.read("tfhatch.yaml"); after != before {
		t.Errorf("it has changed:\n%s", after)
	}
	c.save("env=elm size=9 URL=elm")
	c.want("env=elm", "blue 9 URL=elm")
	c.want("env=oak", "red 3 URL=oak")
}

func TestAutomaticAnswersAreOneEnvironments(t *testing.T) {
	c := newSavingCheckout(t)
	c.save("colour=red size=3")
	if !strings.Contains(c.read("tfhatch.auto.tfvars"), "red") {
		t.Fatal("plain Terraform does not get the answers")
	}
	c.want("", "red 3")
	c.want("workspace=w", "1 missing-variables")
	t.Setenv("TF_VAR_colour", "blue")
	c.want("workspace=w", "blue 1")

	// Terraform loads that file all the same, so each of its values has to be overridden.
	c.save("workspace=w")
	if got := c.read("tfhatch.w.tfvars"); !strings.Contains(got, `"blue"`) || !strings.Contains(got, "= 1") {
		t.Errorf("got\n%s", got)
	}
	c.want("env=default", "red 3")
}

func TestNamingAnEnvironmentChangesNothingOfIt(t *testing.T) {
	for name, prepare := range map[string]func(savingCheckout) (flags string){
		"never saved": func(savingCheckout) string { return "colour=red URL=a prefix=p" },
		"saved":       func(c savingCheckout) string { c.save("colour=red URL=a"); return "" },
		"format 1": func(c savingCheckout) string {
			c.write("tfhatch.w-answers.tfvars", `colour = "red"`)
			c.write("tfhatch.yaml", "roots:\n  - path: . # ours\n    workspace: w\n    var_files: [tfhatch.w-answers.tfvars]\nimages: {web: {args: {URL: a}}}\n")
			return "workspace=w"
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newSavingCheckout(t)
			flags := prepare(c)
			c.want(flags, "red 1 URL=a")
			before := c.identity(flags)
			c.save(flags + " env=prod")
			c.want("env=prod", "red 1 URL=a")
			if after := c.identity("env=prod"); after != before {
				t.Errorf("its image and checkpoint were %s, and are %s", before, after)
			}
			c.want("", "red 1 URL=a") // it is not there twice
			if name == "format 1" {
				c.want("workspace=x colour=blue", "blue 1 unclear-build-args")
			} else {
				c.want("workspace=x colour=blue", "blue 1")
			}
		})
	}
}

func TestANewNameDoesNotTakeOverOtherValues(t *testing.T) {
	c := newSavingCheckout(t)
	c.save("colour=red")
	if failure := trySave(t, c.parse("env=prod colour=blue")); failure == nil || failure.ID != "mixed-environments" {
		t.Errorf("got %+v", failure)
	}
	c.want("", "red 1")
}

func TestFormat1GetsASecondEnvironment(t *testing.T) {
	c := newSavingCheckout(t)
	c.write("tfhatch.a.tfvars", `colour = "red"`)
	const old = "roots:\n  - path: . # ours\n    workspace: default\n    var_files: [tfhatch.a.tfvars]\n    backend: {prefix: a}\nimages: {web: {args: {URL: a}}}\n"
	c.write("tfhatch.yaml", "version: 1\n"+old)
	c.want("", "red 1 URL=a")
	c.want("prefix=b colour=blue", "blue 1 unclear-build-args")
	c.save("prefix=b colour=blue URL=b")
	c.want("env=a", "red 1 URL=a")
	c.want("env=b", "blue 1 URL=b")
	if got := c.read("tfhatch.yaml"); !strings.HasPrefix(got, "version: 2\n"+old) {
		t.Errorf("got\n%s", got)
	}
}

func TestACloneAsksForWhatALostFileHeld(t *testing.T) {
	for _, flags := range []string{"", "env=oak prefix=a"} {
		c := newSavingCheckout(t)
		c.save(flags + " colour=red size=3")
		saved := c.read("tfhatch.yaml")
		files, _ := filepath.Glob(filepath.Join(c.dir, "*.tfvars"))
		if len(files) != 1 || os.Remove(files[0]) != nil {
			t.Fatalf("the answers are in %q", files)
		}
		c.want("colour=red", "red missing-variables") // the size does not fall back on its default
		c.save("colour=red size=3")
		c.want("", "red 3")
		if got := c.read("tfhatch.yaml"); got != saved {
			t.Errorf("the clone has changed the team's file:\n%s", got)
		}
	}
}

func TestUnitsAreSavedWithTheirEnvironment(t *testing.T) {
	c := savingCheckout{t, t.TempDir()}
	for _, unit := range []string{"oak/app", "oak/db", "elm/app", "elm/db"} {
		if err := os.MkdirAll(filepath.Join(c.dir, unit), 0o700); err != nil {
			t.Fatal(err)
		}
		c.write(unit+"/terragrunt.hcl", "remote_state {\n  backend = \"gcs\"\n  config = { bucket = \"state\", prefix = \""+unit+"\" }\n}")
		c.write(unit+"/main.tf", "terraform {\n  backend \"gcs\" {}\n}\nprovider \"google\" { project = \"shop\" }\nvariable \"colour\" {}")
	}
	c.save("env=one root=oak colour=red")
	c.save("env=two root=elm colour=blue")
	for name, want := range map[string]string{"one": "red", "two": "blue"} {
		inspection, _, err := steps.Inspect(c.parse("env=" + name))
		if err != nil || len(inspection.Roots) != 1 || len(inspection.Roots[0].Units) != 2 {
			t.Fatalf("%s: got %+v, %v", name, inspection.Roots, err)
		}
		for _, unit := range inspection.Roots[0].Units {
			if got := unit.Variables[0].Value; got == nil || *got != want {
				t.Errorf("%s is not %s: %+v", unit.Path, want, unit.Variables)
			}
		}
	}
	if failure := trySave(t, c.parse("env=three root=oak colour=green")); failure == nil || failure.ID != "mixed-environments" {
		t.Errorf("got %+v", failure)
	}
}

func TestSavingLeavesOutSecrets(t *testing.T) {
	c := newSavingCheckout(t)
	c.write(".env.production", "A=b")
	c.save("env=oak colour=red access_token=hunter2hunter2 NPM_TOKEN=hunter2hunter2 impersonate_service_account=ci@shop include=.env.production")
	if got := c.read("tfhatch.yaml"); strings.Contains(got, "hunter2") || !strings.Contains(got, "ci@shop") {
		t.Errorf("got\n%s", got)
	}
	settings, err := images.SettingsOfImage(c.load(""), "web")
	if err != nil {
		t.Fatal(err)
	}
	if got := settings.Includes; len(got) != 1 || filepath.Base(got[0]) != ".env.production" {
		t.Errorf("the files to include are %q", got)
	}
}

func TestASecretThatIsNotSavedDoesNotFallBackToItsDefault(t *testing.T) {
	c := newSavingCheckout(t)
	c.write("secret.tf", `variable "password" { default = "change-me" }`)
	c.write("Dockerfile", "FROM scratch\n")
	c.save("env=oak prefix=a colour=red password=hunter2hunter2")
	c.save("env=elm prefix=b colour=blue")
	c.want("env=oak", "red 1 missing-variables")
	c.want("env=elm", "blue 1")

	private := savingCheckout{t, t.TempDir()}
	private.write("own.tfvars", `password = "hunter2hunter2"`)
	opts := c.parse("env=ash prefix=c colour=grey")
	opts.Vars = append(opts.Vars, options.Setting{File: filepath.Join(private.dir, "own.tfvars")})
	mustSave(t, opts)
	c.want("env=ash", "grey 1 missing-variables")

	t.Setenv("TF_VAR_password", "hunter2hunter2")
	c.want("env=oak", "red 1")
	c.save("env=oak size=2 NPM_TOKEN=hunter2hunter2")
	c.save("env=oak size=3")
	if saved := c.read("tfhatch.yaml"); strings.Contains(saved, "hunter2") ||
		strings.Count(saved, "secret_variables: [password]") != 2 || strings.Count(saved, "secret_args: [NPM_TOKEN]") != 1 {
		t.Errorf("tfhatch.yaml is\n%s", saved)
	}
}

func TestAFileOfValuesThatOutgrowsItsListIsNoticed(t *testing.T) {
	c := newSavingCheckout(t)
	isNoticed := func() bool {
		inspection, _, err := steps.Inspect(c.parse(""))
		return err == nil && strings.Contains(fmt.Sprint(inspection.Problems), "unlisted-variable")
	}
	c.save("colour=red")
	c.write("tfhatch.auto.tfvars", "colour = \"red\"\nsize = 3\n")
	before := isNoticed()
	if c.save(""); !before || isNoticed() {
		t.Errorf("noticed before the save: %v, and after it: %v", before, isNoticed())
	}
}
