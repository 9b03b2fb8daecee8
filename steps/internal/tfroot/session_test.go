package tfroot

import (
	"cmp"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

func TestCloudShownLate(t *testing.T) {
	one := []project.Workload{{}}
	for _, test := range []struct {
		signedIn project.Cloud
		root     project.Root
		want     string
	}{
		{project.Other, project.Root{Cloud: project.Google, Workloads: one}, "missing-project"},
		{project.Other, project.Root{Cloud: project.AWS, Workloads: one}, "missing-provider"},
		{project.Other, project.Root{Cloud: project.AWS}, ""},
		{project.Google, project.Root{Cloud: project.Google, Workloads: one}, ""},
	} {
		s := runOf("/repo", "infra").Main
		s.Module.Cloud = test.signedIn
		if got := cmp.Or(s.shownLate(&test.root), &runner.Failure{}); got.ID != test.want {
			t.Errorf("signed in to %s, with a root of %s: got %q", test.signedIn, test.root.Cloud, got.ID)
		}
	}
}

func TestOnePermanentErrorStopsTheRetries(t *testing.T) {
	s := runOf("/repo", "infra").Main
	transient := terraform.Diagnostic{Text: "googleapi: Error 503: try later"}
	unknown := terraform.Diagnostic{Text: "Something new\nand its detail", File: "main.tf", Line: 4}

	if got := s.explainTerraform(t.Context(), &terraform.Error{Diagnostics: []terraform.Diagnostic{transient, transient}}); got.RetryFor == 0 {
		t.Errorf("transient errors alone give %+v", got)
	}
	got := s.explainTerraform(t.Context(), &terraform.Error{Diagnostics: []terraform.Diagnostic{transient, unknown}})
	if got.RetryFor != 0 || got.Summary != "Terraform stopped: Something new" || got.Where != "infra/main.tf:4" ||
		!strings.Contains(got.Detail, transient.Text) || !strings.Contains(got.Detail, unknown.Text) {
		t.Errorf("got %+v", got)
	}
}
