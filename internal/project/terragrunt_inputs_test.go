package project

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestUnitExpressions(t *testing.T) {
	const files = `
-- dev/env.hcl --
locals { name = "dev" }
inputs = { here = basename(get_terragrunt_dir()), from = basename(get_original_terragrunt_dir()) }
-- dev/app/terragrunt.values.hcl --
size = "large"
-- dev/app/more.tfvars --
zone = "b"
-- common/common.hcl --
locals {
  key = path_relative_to_include()
  text = trimspace(file("text"))
}
-- common/text --
beside the include
`
	const config = `
include "common" {
  path   = "${get_repo_root()}/common/common.hcl"
  expose = true
}
feature "fast" { default = false }
feature "tier" { default = "free" }
locals {
  env   = read_terragrunt_config(find_in_parent_folders("env.hcl"))
  later = "${local.first}!"
  first = "a"
  loop  = local.loop
}
`
	for expr, want := range map[string]string{
		`local.later`: "a!", `local.env.locals.name`: "dev", `local.env.inputs.here`: "dev", `local.env.inputs.from`: "app",
		`include.common.locals.key`: "../dev/app", `include.common.locals.text`: "beside the include",
		`path_relative_to_include("root")`: "dev/app", `path_relative_from_include("common")`: "../../common",
		`basename(get_parent_terragrunt_dir("common"))`: "common", `get_path_from_repo_root()`: "dev/app", `get_path_to_repo_root()`: "../..",
		`find_in_parent_folders("none.hcl", "fallback")`: "fallback", `read_terragrunt_config("none.hcl", { a = "b" }).a`: "b",
		`get_env("SET")`: "yes", `get_env("UNSET", "no")`: "no", `try(get_env("UNSET"), "caught")`: "caught", `true ? "a" : get_env("UNSET")`: "a",
		`feature.fast.value ? "on" : "off"`: "on", `feature.tier.value`: "free", `values.size`: "large",
		`jsondecode(read_tfvars_file("more.tfvars")).zone`: "b", `["a", 1]`: `["a",1]`,
		`"${get_aws_account_id()}.x"`: "${account}.x", `"a-${run_cmd("date")}"`: "a-${…}",
		`sops_decrypt_file("s.yaml")`: "${…}", `try(run_cmd("date"), "guess")`: "${…}", `local.loop`: "${…}",
	} {
		t.Run(expr, func(t *testing.T) {
			in := environment{"SET": "yes", "TG_FEATURE": "fast=true"}.inputs()
			r, _ := readApp(t, app(`variable "x" {}`, config+"inputs = { x = "+expr+" }")+files, in)
			expect(t, "x", partialOf(variableOf(t, r, "x").value).String(), want)
			expect(t, "missing", variableNames(r.Missing), nil)
		})
	}
}

func TestUnitPrecedence(t *testing.T) {
	extra := func(line string) string {
		return "-- more.hcl --\nterraform {\nextra_arguments \"a\" {\ncommands = get_terraform_commands_that_need_vars()\n" + line + "\n}\n}\n"
	}
	const input, unitValues = `inputs = { x = "input" }`, "-- dev/app/terraform.tfvars --\nx = \"unit\"\n"
	env := environment{"TF_VAR_x": "env"}
	tests := []struct {
		name, config, files string
		in                  Inputs
		want, at            string
	}{
		{"an input", "inputs = {\n\nx = \"input\"\n}", "", noInputs(), "input", "dev/app/terragrunt.hcl:6"},
		{"the environment over it", input, "", env.inputs(), "env", ""},
		{"TF_CLI_ARGS in env_vars", input, extra(`env_vars = { TF_CLI_ARGS_plan = "-var 'x=a b'" }`), env.inputs(), "a b", "more.hcl:4"},
		{"env_vars over that", input, extra(`env_vars = { TF_VAR_x = "extra" }`), env.inputs(), "extra", "more.hcl:4"},
		{"the module's file", input, "-- modules/app/a.auto.tfvars --\nx = \"module\"", env.inputs(), "module", "modules/app/a.auto.tfvars:1"},
		{"the unit's file in its place", input, unitValues + "-- modules/app/terraform.tfvars --\nx = \"module\"", noInputs(), "unit", "dev/app/terraform.tfvars:1"},
		{"null over the file", "inputs = { x = null }", unitValues, noInputs(), "null", "dev/app/terragrunt.hcl:4"},
		{"a file of extra_arguments", input, unitValues + extra(`optional_var_files = ["${get_repo_root()}/a.tfvars", "none"]`) + "-- a.tfvars --\nx = \"file\"", noInputs(), "file", "a.tfvars:1"},
		{"-var", input, unitValues + extra(`arguments = ["-var", "x=flag"]`), noInputs(), "flag", "more.hcl:4"},
		{"--var over all", input, extra(`arguments = ["-var=x=flag"]`), env.inputs(VarArg{Name: "x", Value: "arg"}), "arg", ""},
		{"a generated file", input + "\ngenerate \"v\" {\npath = \"v.auto.tfvars\"\ncontents = \"x = \\\"made\\\"\"\n}", "", noInputs(), "made", "dev/app/terragrunt.hcl:5"},
		{"a decrypted file may set it", `inputs = merge({ x = "input" }, yamldecode(sops_decrypt_file("s")))`, "", noInputs(), "", "dev/app/terragrunt.hcl:4"},
		{"over a decrypted file", `inputs = merge(yamldecode(sops_decrypt_file("s")), { x = "input" })`, "", noInputs(), "input", "dev/app/terragrunt.hcl:4"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			config := "include \"more\" { path = \"../../more.hcl\" }\n" + test.config
			r, dir := readApp(t, app(`variable "x" {}`, config)+"-- more.hcl --\n"+test.files, test.in)
			x := variableOf(t, r, "x")
			expect(t, "value", x.Value, test.want)
			expect(t, "from an argument", x.FromArg, test.want == "arg")
			expect(t, "missing", variableNames(r.Missing), nil)
			if test.at != "" {
				expect(t, "set at", lineOf(dir, x.SetAt), test.at)
			}
		})
	}
}

func TestMergeStrategies(t *testing.T) {
	for strategy, want := range map[string]string{
		"shallow": `{"list":["b"]} kept`, "deep": `{"list":["a","b"],"n":1} kept`, "no_merge": `{"list":["b"]} default`,
	} {
		files := app("variable \"x\" { type = any }\nvariable \"y\" { default = \"default\" }",
			"include \"more\" {\npath = \"../more.hcl\"\nmerge_strategy = \""+strategy+"\"\n}\ninputs = { x = { list = [\"b\"] } }")
		r, _ := readApp(t, files+"-- dev/more.hcl --\ninputs = { x = { list = [\"a\"], n = 1 }, y = \"kept\" }", noInputs())
		expect(t, strategy, variableOf(t, r, "x").Value+" "+variableOf(t, r, "y").Value, want)
	}
}

func TestUnlabelledInclude(t *testing.T) {
	r, _ := readApp(t, s3Root+"locals { a = \"b\" }\n-- dev/app/main.tf --\nvariable \"x\" {}\n-- dev/app/terragrunt.hcl --\n"+
		"include {\npath = \"../../root.hcl\"\nexpose = true\n}\ninputs = { x = include.locals.a }", noInputs())
	expect(t, "x and the key", variableOf(t, r, "x").Value+" "+r.Backend.Prefix, "b dev/app/state")
}

const registryUnit = "-- dev/registry/terragrunt.hcl --\n" + includeRoot + "-- dev/registry/main.tf --" + googleProvider + appsRepository + `
output "url" { value = google_artifact_registry_repository.apps.registry_uri }
output "id" { value = terraform_data.x.id }
`

func onRegistry(lines string) string {
	return "dependency \"registry\" {\nconfig_path = \"../registry\"\nmock_outputs = { url = \"mock\", id = \"mock\", gone = \"mock\" }\n" + lines + "\n}\n"
}

func TestDependencyOutputs(t *testing.T) {
	dir := write(t, app(googleProvider+"variable \"image\" {}\nvariable \"id\" {}\nvariable \"gone\" {}"+service("api", "var.image"), onRegistry("")+`
inputs = {
  image = "${dependency.registry.outputs.url}/api:v1"
  id    = dependency.registry.outputs.id
  gone  = try(dependency.registry.outputs.gone, "fallback")
}`)+registryUnit)
	values := func(r *Root) []string { return each(r.Variables, func(v Variable) string { return v.Value }) }

	in := noInputs()
	in.Rendered = []byte(`{"inputs": {"image": "mock/api:v1", "id": "mock", "gone": "mock"}}`)
	alone := mustRead(t, filepath.Join(dir, "dev/app"), in)
	expect(t, "alone", values(alone), []string{"", "", ""})
	expect(t, "missing", variableNames(alone.Missing), nil)

	in.Earlier = []*Root{mustRead(t, filepath.Join(dir, "dev/registry"), noInputs())}
	after := mustRead(t, filepath.Join(dir, "dev/app"), in)
	expect(t, "after the registry", values(after), []string{"", "", ownImage})
	expect(t, "images", imageRefs(after), []string{ownImage})
}

func TestMockedOutputs(t *testing.T) {
	const url = "dependency.registry.outputs.url"
	tests := []struct{ name, lines, use, want string }{
		{"those used", "", url, "[url] false false"},
		{"by index", "", `dependency["registry"].outputs["id"]`, "[id] false false"},
		{"none used", "", "1", "[] false false"},
		{"used whole", "", "dependency.registry.outputs", "[gone id url] false false"},
		{"allowed for plan", `mock_outputs_allowed_terraform_commands = ["plan"]`, url, "[url] false false"},
		{"only for validate", `mock_outputs_allowed_terraform_commands = ["validate"]`, url, "[] false false"},
		{"skip_outputs", "skip_outputs = true", url, "[url] true false"},
		{"disabled", "enabled = false\nmock_outputs_allowed_terraform_commands = [\"validate\"]", url, "[url] true true"},
	}
	for _, test := range tests {
		r, dir := readApp(t, app("", onRegistry(test.lines)+"inputs = { x = "+test.use+" }")+registryUnit, noInputs())
		d := r.Unit.Dependencies[0]
		expect(t, test.name, fmt.Sprint(d.Mocked, d.AlwaysMocked, d.Disabled), test.want)
		expect(t, "block", []string{d.Name, relative(dir, d.Dir), lineOf(dir, d.Place)}, []string{"registry", "dev/registry", "dev/app/terragrunt.hcl:3"})
	}
}

func TestUnitsThatWouldNeverEnd(t *testing.T) {
	doubling := "locals {\nl0 = [\"a\", \"b\"]\n"
	for i := range 200 {
		doubling += fmt.Sprintf("l%d = [local.l%d, local.l%d]\n", i+1, i, i)
	}
	chain := "locals {\nl0 = 1\n"
	for i := range 3 * maxChain {
		chain += fmt.Sprintf("l%d = local.l%d\n", i+1, i)
	}
	for name, config := range map[string]string{
		"doubling":       doubling + "}\ninputs = { x = local.l200 }",
		"a long chain":   chain + fmt.Sprintf("}\ninputs = { x = local.l%d }", 3*maxChain),
		"reading itself": `inputs = { x = read_terragrunt_config("terragrunt.hcl").inputs.x }`,
		"its own output": "dependency \"a\" { config_path = dependency.a.outputs.x }\ninputs = { x = dependency.a.outputs.x }",
		"its own flag":   "feature \"a\" { default = feature.a.value }\ninputs = { x = feature.a.value }",
	} {
		r, err := Read(filepath.Join(write(t, app(`variable "x" {}`, config)), "dev/app"), noInputs())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		expect(t, name, variableOf(t, r, "x").Value+strings.Join(variableNames(r.Missing), ""), "")
	}
}
