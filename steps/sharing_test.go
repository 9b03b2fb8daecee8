package steps

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

func TestAnEnvironmentIsNamedByWhatSetsItsPathApart(t *testing.T) {
	for paths, want := range map[string]string{
		"infra/kensho":                               "",
		"infra/kensho infra/kensho":                  "",
		"infra/kensho infra/honban":                  "kensho",
		"kensho/app honban/app":                      "kensho",
		"envs/a/prod envs/b/prod":                    "a",
		"envs/a/prod envs/b/prod envs/a/dev":         "a/prod",
		"envs/production envs/kensho":                "prod",
		"envs/production envs/prod":                  "production",
		"test/kensho test/honban":                    "kensho",
		"infra infra/honban":                         "infra",
		"infra/honban infra":                         "infra/honban",
		"infra/app-staging infra/app-staging-mirror": "app-staging",
	} {
		var all [][]string
		for path := range strings.FieldsSeq(paths) {
			all = append(all, strings.Split(path, "/"))
		}
		if got := strings.Join(namesAmong(all[0], all[1:]), "/"); got != want {
			t.Errorf("%s: got %q, want %q", paths, got, want)
		}
	}
}

func TestRivalsAreToldByStructure(t *testing.T) {
	runs := func(path, image string, workloads ...string) shape {
		parts := strings.Split(path, "/")
		return shape{path: parts, usualName: environmentIn(wordsOf(parts...)), deploys: true, workloads: workloads, images: strings.Fields(image)}
	}
	holds := func(path string, resources ...string) shape {
		parts := strings.Split(path, "/")
		return shape{path: parts, usualName: environmentIn(wordsOf(parts...)), resources: resources}
	}
	kensho, honban := runs("kensho/app", "api", "run.api"), runs("honban/app", "api", "run.api", "job.nightly")
	all := []shape{kensho, honban, holds("kensho/net", "vpc"), holds("honban/net", "vpc")}
	for name, c := range map[string]struct {
		a, b shape
		want bool
	}{
		"copies, of which one has more":        {kensho, honban, true},
		"copies under one usual name":          {runs("a/prod", "api", "run.api"), runs("b/prod", "api", "run.api"), true},
		"the other's network":                  {kensho, holds("honban/net", "vpc"), true},
		"the other's follower":                 {kensho, holds("honban-dns", "record"), true},
		"the other's second service":           {kensho, runs("honban/auth", "auth", "run.auth"), true},
		"networks that are copies":             {all[2], all[3], true},
		"its own network":                      {kensho, holds("kensho/net", "vpc"), false},
		"its own second service":               {kensho, runs("kensho/auth", "auth", "run.auth"), false},
		"what both share":                      {kensho, holds("shared", "repository"), false},
		"parts that have one resource in both": {holds("net", "apis", "vpc"), holds("db", "apis", "sql"), false},
		"two services from one module":         {runs("prod/api", "", "module.run"), runs("prod/web", "", "module.run"), false},
		"one image under a usual name":         {runs("test/kensho", "app", "module.run"), runs("test/honban", "app", "module.run"), true},
		"usual names alone":                    {runs("dev", "a", "run.a"), holds("prod-db", "sql"), true},
	} {
		if areRivals(c.a, c.b, all) != c.want || areRivals(c.b, c.a, all) != c.want {
			t.Errorf("%s: should be rivals: %v", name, c.want)
		}
	}
}

func TestRootsThatRunOneProgramShareNoBuild(t *testing.T) {
	runs := func(path, address string) shape {
		kind, _, _ := strings.Cut(address, ".")
		return shape{path: strings.Split(path, "/"), deploys: true, workloads: []string{address}, kinds: []string{kind}}
	}
	for name, c := range map[string]struct {
		all          []shape
		linked, want bool
	}{
		"other addresses":             {[]shape{runs("kensho", "run.a"), runs("honban", "run.b")}, false, true},
		"copies under a usual name":   {[]shape{runs("test/kensho", "run.a"), runs("test/honban", "run.a")}, true, true},
		"copies in each usual folder": {[]shape{runs("prod/a", "run.a"), runs("prod/b", "run.a"), runs("dev/a", "run.a")}, false, true},
		"a job beside its service":    {[]shape{runs("api", "run.a"), runs("nightly", "job.b")}, false, false},
		"a worker that reads a state": {[]shape{runs("api", "run.a"), runs("worker", "run.b")}, true, false},
	} {
		if got := mayNotShareBuilds(c.all[0], c.all[1], c.all, c.linked); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestOnlyAVersionIsPromotedAsItIs(t *testing.T) {
	for _, c := range []struct {
		tag                       string
		isChosen, isGiven, moving bool
	}{
		{"latest", false, false, true}, {"latest", false, true, true}, {"main", false, false, true}, {"v1", true, false, true},
		{"v1.4.0", false, false, false}, {"9f86d08", false, false, false}, {"spring", false, true, false},
	} {
		if got := isMovingTag(c.tag, c.isChosen, c.isGiven); got != c.moving {
			t.Errorf("%+v: got %v", c, got)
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
	for _, use := range imageMentions(others, own, project.Repository{Project: "shop", Location: "us", ID: "apps"}) {
		got = append(got, use.by)
	}
	if want := []string{"google_cloud_run_v2_service.other", "kubernetes_deployment.api"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestARepositoryIsLetGoOfWithItsGrants(t *testing.T) {
	deleted := []terraform.Change{
		lossOf("google_artifact_registry_repository.apps", `{"name":"apps"}`),
		lossOf("google_artifact_registry_repository_iam_member.prod", `{"repository":"projects/p/locations/us/repositories/apps"}`),
		lossOf("google_artifact_registry_repository_iam_member.other", `{"repository":"tools"}`),
		lossOf("github_branch.main", `{"repository":"apps"}`),
	}
	if got := withItsSettings(deleted[0], deleted); !slices.Equal(got, addressesOf(deleted[:2])) {
		t.Errorf("got %q", got)
	}
}

func TestAStateTellsWhichItHasRead(t *testing.T) {
	gcs, s3 := project.Backend{Type: "gcs", Bucket: "b", Prefix: "dev"}, project.Backend{Type: "s3", Bucket: "b", Prefix: "net", WorkspacePrefix: "env:"}
	for name, c := range map[string]struct {
		read          terraform.RemoteState
		backend       project.Backend
		reads, isTold bool
	}{
		"this one":                   {terraform.RemoteState{Label: "net", Workspace: "blue", Bucket: "b", Prefix: "dev/"}, gcs, true, true},
		"another prefix":             {terraform.RemoteState{Label: "net", Workspace: "blue", Bucket: "b", Prefix: "prod"}, gcs, false, true},
		"another workspace":          {terraform.RemoteState{Label: "net", Workspace: "green", Bucket: "b", Prefix: "dev"}, gcs, false, true},
		"another root":               {terraform.RemoteState{Label: "dns", Workspace: "blue", Bucket: "b", Prefix: "dns"}, gcs, false, false},
		"a key with its workspace":   {terraform.RemoteState{Label: "net", Workspace: "default", Bucket: "b", Prefix: "env:/blue/net"}, s3, true, true},
		"a local state, by the link": {terraform.RemoteState{Label: "net", Workspace: "blue"}, project.Backend{Type: "local"}, true, true},
	} {
		reads, isTold := readsState(terraform.Snapshot{RemoteStates: []terraform.RemoteState{c.read}}, []project.Link{{Label: "net"}}, c.backend, "blue")
		if reads != c.reads || isTold != c.isTold {
			t.Errorf("%s: got %v and %v", name, reads, isTold)
		}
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

func TestOnlyARepositoryWithASwitchMayServeAnUnreadableTwin(t *testing.T) {
	for _, c := range []struct {
		address            string
		sharesBucket, want bool
	}{
		{"aws_ecr_repository.app", true, false}, {"module.ecr[0].aws_ecr_repository.app", false, true},
		{`aws_ecr_repository.all["api"]`, true, true}, {`aws_ecr_repository.all["api"]`, false, false},
	} {
		if got := mayBeSwitchedOff(c.address, c.sharesBucket); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
