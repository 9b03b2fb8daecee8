package steps

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

func TestTwoEnvironmentsInWordsAndAsRenames(t *testing.T) {
	differs := func(aspect project.Aspect, old, now string) project.Difference {
		return project.Difference{Aspect: aspect, Rename: project.Rename{Old: old, New: now}}
	}
	api, apps, home := differs(project.Name, "api-a", "api-b"), differs(project.Name, "apps-a", "apps-b"), differs(project.Home, "shop-a", "shop-b")
	region := differs(project.Location, "us-east1", "us-west1")
	for _, test := range []struct {
		differences []project.Difference
		held, named string
		renames     []project.Rename
	}{
		{[]project.Difference{api, apps}, "api-a, apps-a", "api-b, apps-b", []project.Rename{api.Rename, apps.Rename}},
		{[]project.Difference{home}, "resources in project shop-a", "resources in project shop-b", []project.Rename{home.Rename}},
		{
			[]project.Difference{api, region, home, apps}, "api-a, apps-a in us-east1 in project shop-a", "api-b, apps-b in us-west1 in project shop-b",
			[]project.Rename{{Old: "a", New: "b"}, region.Rename, home.Rename},
		},
	} {
		if held, named := bothSides(test.differences, "project"); held != test.held || named != test.named {
			t.Errorf("%v reads %q and %q", test.differences, held, named)
		}
		if renames := renamesFor(test.differences); !slices.Equal(renames, test.renames) {
			t.Errorf("%v is confirmed by %v", test.differences, renames)
		}
	}
}

func TestWhichStateHoldsAnObject(t *testing.T) {
	const repository, ecr = "google_artifact_registry_repository", "aws_ecr_repository"
	google, aws := resources.Defaults{Project: "shop", Region: "us-east1"}, resources.Defaults{Project: "111111111111", Region: "eu-west-1"}
	for _, test := range []struct {
		name, kind, id, values string
		here                   resources.Defaults
		want                   bool
	}{
		{"by its arguments", repository, "projects/shop/locations/eu/repositories/a", `{"project": "shop", "location": "eu", "repository_id": "a"}`, google, true},
		{"in another project", repository, "projects/shop/locations/eu/repositories/a", `{"project": "lab", "location": "eu", "repository_id": "a"}`, google, false},
		{"in another region than the provider's", "google_compute_subnetwork", "projects/shop/regions/eu/subnetworks/a", `{"project": "shop", "region": "eu", "name": "a"}`, google, true},
		{"by an ID of the cloud's", "aws_vpc", "vpc-1", `{"id": "vpc-1", "arn": "arn:aws:ec2:eu-west-1:111111111111:vpc/vpc-1"}`, aws, true},
		{"by a bare name", ecr, "a", `{"id": "a", "name": "a", "arn": "arn:aws:ecr:eu-west-1:111111111111:repository/a"}`, aws, true},
		{"in another account", ecr, "a", `{"id": "a", "name": "a", "arn": "arn:aws:ecr:eu-west-1:222222222222:repository/a"}`, aws, false},
		{"in another region", ecr, "a", `{"id": "a", "name": "a", "arn": "arn:aws:ecr:us-east-1:111111111111:repository/a"}`, aws, false},
		{"in a region of its own", ecr, "a", `{"id": "a", "name": "a", "region": "us-east-1", "arn": "arn:aws:ecr:us-east-1:111111111111:repository/a"}`, aws, false},
		{"without an ID", "aws_vpc", "", `{}`, aws, false},
	} {
		state := otherState{name: "dev"}
		state.Resources = []terraform.Resource{{Address: test.kind + ".a", Type: test.kind, Values: json.RawMessage(test.values)}}
		if found, isHeld := holderOf(test.kind, []string{test.id}, test.here, []otherState{state}); isHeld != test.want || (isHeld && found.state != "dev") {
			t.Errorf("%s: %+v, %t", test.name, found, isHeld)
		}
	}
}

func TestAnotherWorkspacesStateMovesOnlyWithTheRunsOwn(t *testing.T) {
	held := terraform.Snapshot{State: terraform.State{Resources: []terraform.Resource{{}}}}
	own, other := leftover{workspace: "prod", local: held}, leftover{workspace: "dev", local: held}
	for name, c := range map[string]struct {
		leftovers []leftover
		want      bool
	}{
		"alone":                 {[]leftover{other}, true},
		"with the run's own":    {[]leftover{other, own}, false},
		"beside an empty one":   {[]leftover{{workspace: "prod", isCopy: true}, other}, true},
		"already in the bucket": {[]leftover{{workspace: "dev", local: held, isCopy: true}}, false},
	} {
		if _, got := unvouchedFor(c.leftovers, "prod"); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
