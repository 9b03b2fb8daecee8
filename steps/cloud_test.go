package steps

import (
	"cmp"
	"testing"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

func TestCloudFor(t *testing.T) {
	for _, test := range []struct {
		own, run project.Cloud
		follows  bool
		want     project.Cloud
	}{
		{project.AWS, project.Google, true, project.AWS},
		{project.Other, project.Google, false, project.Other},
		{project.Other, project.AWS, true, project.AWS},
		{project.Other, project.Other, true, project.Other},
		{"", project.AWS, false, project.AWS},
		{"", project.Other, true, project.Google},
	} {
		if got := project.CloudFor(test.own, test.run, test.follows); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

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
		if got := cmp.Or(cloudShownLate(test.signedIn, &test.root), &runner.Failure{}); got.ID != test.want {
			t.Errorf("signed in to %s, with a root of %s: got %q", test.signedIn, test.root.Cloud, got.ID)
		}
	}
}
