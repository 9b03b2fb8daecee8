package project

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/lists"
)

func needTerragrunt(t *testing.T) {
	t.Helper()
	needTerraform(t)
	if _, err := exec.LookPath("terragrunt"); err != nil {
		if os.Getenv("TFHATCH_TEST_STRICT") != "" || os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
}

// askTerragrunt gives it no credentials. The fixture's state is local.
func askTerragrunt(t *testing.T, dir string, args ...string) []byte {
	t.Helper()
	var problems strings.Builder
	cmd := exec.CommandContext(t.Context(), "terragrunt", args...)
	cmd.Dir, cmd.Stderr = dir, &problems
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TG_TF_PATH=terraform", "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true", "TEAM=blue"}
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("terragrunt %s: %v\n%s", args[0], err, problems.String())
	}
	return output
}

const oracleProject = `
-- root.hcl --
locals { env = read_terragrunt_config(find_in_parent_folders("env.hcl")) }
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_parent_terragrunt_dir()}/states/${path_relative_to_include()}.tfstate" }
}
terraform { source = "${path_relative_from_include()}/modules//any" }
inputs = merge(local.env.inputs, { name = basename(get_terragrunt_dir()), settings = { owner = get_env("TEAM"), zones = ["a"] } })
-- common/service.hcl --
locals { port = 8000 }
dependency "vpc" {
  config_path  = "../vpc"
  mock_outputs = { name = "mock" }
}
inputs = { settings = { zones = ["b"], text = "$${literal}" }, size = 2 }
-- modules/any/main.tf --
variable "name" {}
variable "env" { type = string }
variable "size" { default = 1 }
variable "settings" { type = any }
variable "told" { default = "" }
-- dev/env.hcl --
inputs = { env = basename(get_terragrunt_dir()) }
-- dev/vpc/terragrunt.hcl --
include { path = find_in_parent_folders("root.hcl") }
inputs = { settings = { replaced = true }, told = run_cmd("echo", "by a command") }
-- dev/db/terragrunt.hcl --
` + includeRoot + `
feature "big" { default = true }
dependencies { paths = ["../vpc"] }
inputs = { size = feature.big.value ? 8 : 1 }
-- dev/api/terragrunt.hcl --
include "root" {
  path           = find_in_parent_folders("root.hcl")
  merge_strategy = "deep"
}
include "service" {
  path           = "../../common/service.hcl"
  merge_strategy = "deep"
  expose         = true
}
dependencies { paths = ["../db"] }
inputs = { settings = { zones = ["c"], port = include.service.locals.port + 1, key = path_relative_to_include("service") } }
`

func TestUnitsAgainstTerragrunt(t *testing.T) {
	needTerragrunt(t)
	dir := checkout.Physical(write(t, oracleProject))
	root, in := filepath.Join(dir, "dev"), environment{"TEAM": "blue"}.inputs()
	units, err := Units(root, in)
	if err != nil {
		t.Fatal(err)
	}
	var found []struct {
		Path         string
		Dependencies []string
	}
	if err := json.Unmarshal(askTerragrunt(t, root, "find", "--json", "--dag", "--dependencies"), &found); err != nil || len(found) != len(units) {
		t.Fatalf("find gave %v (%v), and Units %v", found, err, units)
	}

	for i, u := range units {
		expect(t, "unit", relative(root, u.Dir), found[i].Path)
		expect(t, "needs", each(u.Needs, filepath.Base), lists.SortedDistinct(found[i].Dependencies))

		offline, settled := mustRead(t, u.Dir, in), in
		settled.Rendered = askTerragrunt(t, u.Dir, "render", "--json")
		c, err := loadUnit(offline.Unit.Config, in)
		if err != nil || c.readRendered(settled.Rendered) != nil {
			t.Fatalf("%v: %s", err, settled.Rendered)
		}
		expect(t, "state", offline.Backend.Path, digString(c.rendered.Value, "remote_state", "config", "path"))
		expect(t, "source", offline.Unit.Source, digString(c.rendered.Value, "terraform", "source"))
		for name, want := range c.rendered.member("inputs").members() {
			v := variableOf(t, offline, name)
			if name == "told" {
				expect(t, "before render", v.value.IsKnown(), false)
				v = variableOf(t, mustRead(t, u.Dir, settled), name)
			}
			expect(t, found[i].Path+" "+name, v.typed(v.value), v.typed(want))
		}
	}
}
