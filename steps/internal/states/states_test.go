package states

import (
	"encoding/json"
	"slices"
	"strings"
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
		state := Other{Name: "dev"}
		state.Resources = []terraform.Resource{{Address: test.kind + ".a", Type: test.kind, Values: json.RawMessage(test.values)}}
		if found, isHeld := HolderOf(test.kind, []string{test.id}, test.here, []Other{state}); isHeld != test.want || (isHeld && found.State != "dev") {
			t.Errorf("%s: %+v, %t", test.name, found, isHeld)
		}
	}
}

func TestAnotherWorkspacesStateMovesOnlyWithTheRunsOwn(t *testing.T) {
	held := terraform.Snapshot{State: terraform.State{Resources: []terraform.Resource{{}}}}
	own, other := Leftover{workspace: "prod", local: held}, Leftover{workspace: "dev", local: held}
	for name, c := range map[string]struct {
		leftovers []Leftover
		want      bool
	}{
		"alone":                 {[]Leftover{other}, true},
		"with the run's own":    {[]Leftover{other, own}, false},
		"beside an empty one":   {[]Leftover{{workspace: "prod", IsCopy: true}, other}, true},
		"already in the bucket": {[]Leftover{{workspace: "dev", local: held, IsCopy: true}}, false},
	} {
		if _, got := unvouchedFor(c.leftovers, "prod"); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestWhoNamesARepositorysImages(t *testing.T) {
	const image = `"image":"us-docker.pkg.dev/shop/apps/api:prod"`
	own := []terraform.Resource{recordedAs("google_cloud_run_v2_service.api", `{"id":"api-dev",`+image+`}`)}
	others := append([]terraform.Resource{
		recordedAs("google_cloud_run_v2_service.other", `{"id":"api-prod",`+image+`}`),
		recordedAs("kubernetes_deployment.api", `{`+image+`}`),
		recordedAs("google_artifact_registry_repository.apps", `{"description":"us-docker.pkg.dev/shop/apps/api"}`),
	}, own...)
	var got []string
	for _, use := range ImageMentions(others, own, project.Repository{Project: "shop", Location: "us", ID: "apps"}) {
		got = append(got, use.By)
	}
	if want := []string{"google_cloud_run_v2_service.other", "kubernetes_deployment.api"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheStatesOfABucketComeNearestFirst(t *testing.T) {
	objects := []string{"a/default.tfstate", "logs/", "shop/dev/default.tflock", "shop/prod/default.tfstate", "shop/prod/state", "site.zip"}
	for _, c := range []struct {
		backend project.Backend
		want    []string
	}{
		{project.Backend{Type: "gcs", Bucket: "b", Prefix: "shop/dev"}, []string{"shop/prod/default.tfstate", "a/default.tfstate"}},
		{project.Backend{Type: "s3", Bucket: "b", Prefix: "shop/dev/state"}, []string{"shop/prod/state", "shop/prod/default.tfstate", "a/default.tfstate"}},
	} {
		got := c.backend.StatesAmong(objects)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", c.backend.Type, got)
		}
		for _, object := range got {
			found, workspace := c.backend.OfObject(object)
			if address := found.StateAddress(workspace); address != c.backend.BucketURL()+"/"+object {
				t.Errorf("%s would be read at %s", object, address)
			}
		}
	}
}

func recordedAs(address, values string) terraform.Resource {
	kind, _, _ := strings.Cut(address, ".")
	return terraform.Resource{Address: address, Type: kind, Values: []byte(values)}
}
