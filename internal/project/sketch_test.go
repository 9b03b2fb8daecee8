package project

import (
	"strconv"
	"testing"
)

// A variable without a value leaves a hole, and nothing is decided by one.
func TestPartialStrings(t *testing.T) {
	const unknown = "${…}"
	tests := []struct{ expr, want string }{
		{`"a/${var.x}/b"`, "a/${var.x}/b"},
		{`"a/${data.x.y.z}"`, "a/${data.x.y.z}"},
		{`format("%s/%s/b", var.x, data.x.y.z)`, "${var.x}/${data.x.y.z}/b"},
		{`join("/", ["a", local.text])`, "a/a-${var.x}"},
		{`lookup({ k = local.text }, "k", "no")`, "a-${var.x}"},
		{`local.text != "" ? local.text : "no"`, "a-${var.x}"},
		{`local.text == null ? "no" : local.text`, "a-${var.x}"},
		{`coalesce(local.text, "no")`, "a-${var.x}"},

		{`var.x == "prod" ? "yes" : "guess"`, unknown},
		{`var.x != "" ? "guess" : "no"`, unknown},
		{`local.text == "a-b" ? "yes" : "guess"`, unknown},
		{`[var.x] == ["a"] ? "yes" : "guess"`, unknown},
		{`coalesce(var.x, "guess")`, unknown},
		{`try({ a = "b" }[var.x], "guess")`, unknown},
		{`try(var.x + 1, "guess")`, unknown},
		{`try(var.x ? 1 : 2, "guess")`, unknown},
		{`lookup({ a = "b" }, var.x, "guess")`, unknown},
		{`lookup({ (var.x) = "b" }, "a", "guess")`, unknown},
		{`lookup({ for k in [var.x] : k => "b" }, "a", "guess")`, unknown},
		{`contains(["a"], var.x) ? "yes" : "guess"`, unknown},
		{`length(var.x)`, unknown},
		{`substr(local.text, 0, 2)`, unknown},
		{`replace(var.x, "/[^a-z]/", "")`, unknown},
		{`can(regex("^a", var.x)) ? "yes" : "guess"`, unknown},
	}
	for _, test := range tests {
		t.Run(test.expr, func(t *testing.T) {
			r := read(t, `variable "x" {}
locals {
  text   = "a-${var.x}"
  native = `+test.expr+"\n}\n-- a.tf.json --\n"+`{"locals": {"json": `+strconv.Quote("${"+test.expr+"}")+`}}`)
			for _, name := range []string{"native", "json"} {
				expect(t, name, partialOf(r.scope.local(name)).String(), test.want)
			}
		})
	}
}

func TestMayEqual(t *testing.T) {
	x := hole("x")
	for _, test := range []struct {
		a, b partialString
		want bool
	}{
		{"a", "a", true}, {"a", "b", false}, {x, "a", true}, {x + "-api", "dev-api", true}, {x + "-api", "dev-web", false},
		{"a.c" + x, "abc", false}, {x + "-api", "dev-" + x, true}, {x + "-api", x + "-web", false},
	} {
		expect(t, test.a.String()+" and "+test.b.String(), []bool{test.a.mayEqual(test.b), test.b.mayEqual(test.a)}, []bool{test.want, test.want})
	}
}

func TestMissingVariablesHideNothing(t *testing.T) {
	r := read(t, `variable "project" {}
variable "env" {}
provider "google" {
  project     = var.project
  credentials = file("${var.env}.json")
}
resource "google_cloud_run_v2_service" "api" {
  name = "${var.env}-api"
  template {
    containers { image = "us-docker.pkg.dev/${var.project}/apps/api" }
    containers { image = "otel/collector:${var.env}" }
  }
}
resource "google_cloud_run_v2_service_iam_member" "ours" { name = "${var.env}-api" }
resource "google_cloud_run_v2_service_iam_member" "other" { name = "${var.env}-billing" }`)
	expect(t, "images", patterns(r), []string{"us-docker.pkg.dev/${var.project}/apps/api"})
	expect(t, "known parts", []string{r.Images[0].Name, r.Images[0].Ref}, []string{"api", ""})
	expect(t, "deferred", deferred(r), []string{"google_cloud_run_v2_service.api", "google_cloud_run_v2_service_iam_member.ours"})
}
