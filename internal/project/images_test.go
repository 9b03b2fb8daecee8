package project

import (
	"cmp"
	"testing"
)

func TestImages(t *testing.T) {
	const apps = "europe-west1-docker.pkg.dev/shop/apps"
	inApps := Repository{"shop", "europe-west1", "apps"}
	tests := []struct {
		name, files string
		want        []Image
		unresolved  []string
	}{
		{
			name: "public sidecars are left alone",
			files: `
resource "google_cloud_run_v2_service" "api" {
  name = "api"
  template {
    dynamic "containers" {
      for_each = ["nginx:1", "gcr.io/cloud-sql-connectors/cloud-sql-proxy:2", "` + publicImage + `", "` + ownImage + `"]
      iterator = image
      content { image = image.value }
    }
  }
}`,
			want: []Image{{Ref: ownImage, Repository: inApps, Users: []string{"api"}}},
		},
		{
			name: "one image for every kind of workload, with and without :latest",
			files: service("api", quoted(apps+"/app")) + `
resource "google_cloud_run_service" "old" {
  name = "old"
  template {
    spec {
      containers { image = "` + apps + `/app:latest" }
    }
  }
}
resource "google_cloud_run_v2_job" "migrate" {
  name = "migrate"
  template {
    template {
      containers { image = "` + apps + `/app" }
    }
  }
}
resource "google_cloud_run_v2_worker_pool" "queue" {
  name = "queue"
  template {
    containers { image = "` + apps + `/app" }
  }
}`,
			want: []Image{{Ref: apps + "/app:latest", Repository: inApps, Users: []string{"old", "migrate", "api", "queue"}}},
		},
		{
			name:  "registry_uri",
			files: service("api", `"${google_artifact_registry_repository.apps.registry_uri}/api:v1"`),
			want:  []Image{{Ref: ownImage, FromRegistryURI: true, Repository: inApps, Users: []string{"api"}}},
		},
		{
			name: "the repository's other attributes",
			files: "locals { r = resource.google_artifact_registry_repository.apps }" +
				service("api", `"${local.r.location}-docker.pkg.dev/${local.r.project}/${local.r.name}/api:v1"`),
			want: []Image{{Ref: ownImage, Repository: inApps, Users: []string{"api"}}},
		},
		{
			name: "a repository under a provider that is passed to its module",
			files: service("api", `"${module.registry["eu"].uri}/api"`) + `
provider "google" {
  alias   = "shared"
  project = "example.com:images"
  region  = "europe"
}
module "registry" {
  source    = "./registry"
  for_each  = toset(["eu"])
  providers = { google.target = google.shared }
}
-- registry/main.tf --
provider "google" { alias = "target" }
resource "google_artifact_registry_repository" "this" {
  provider      = google.target
  repository_id = "all"
}
output "uri" { value = google_artifact_registry_repository.this.registry_uri }`,
			want: []Image{{
				Ref: "europe-docker.pkg.dev/example.com/images/all/api", FromRegistryURI: true,
				Repository: Repository{"example.com:images", "europe", "all"}, Users: []string{"api"},
			}},
		},
		{
			name:  "a repository that this root does not create",
			files: service("api", `"us-docker.pkg.dev/shop/apps/api"`),
			want:  []Image{{Ref: "us-docker.pkg.dev/shop/apps/api", Repository: Repository{"shop", "us", "apps"}, Undeclared: true, Users: []string{"api"}}},
		},
		{
			name:  "a remote module may create the repository",
			files: service("api", `"us-docker.pkg.dev/shop/apps/api"`) + `module "m" { source = "example/registry/google" }`,
			want:  []Image{{Ref: "us-docker.pkg.dev/shop/apps/api", Repository: Repository{"shop", "us", "apps"}, Users: []string{"api"}}},
		},
		{name: "gcr.io", files: service("api", `"eu.gcr.io/shop/api"`), want: []Image{{Ref: "eu.gcr.io/shop/api", Users: []string{"api"}}}},
		{name: "pinned by digest", files: service("api", quoted(apps+"/api@sha256:0a"))},
		{
			name: "a mirror takes no push",
			files: service("api", `"europe-west1-docker.pkg.dev/shop/hub/nginx"`) + `
resource "google_artifact_registry_repository" "hub" {
  repository_id = "hub"
  mode          = "REMOTE_REPOSITORY"
}`,
		},
		{
			name:       "a tag that only a plan can tell",
			files:      service("api", `"`+apps+`/api:${data.external.git.result.sha}"`, `for_each = { a = 1 }`),
			unresolved: []string{`google_cloud_run_v2_service.api["a"]`},
		},
		{
			name: "a dynamic block in JSON",
			files: "-- a.tf.json --\n" + `{"resource": {"google_cloud_run_v2_service": {"api": {"template":
				{"dynamic": {"containers": {"for_each": ["a"], "content": {"image": "${containers.value}"}}}}}}}}`,
			unresolved: []string{"google_cloud_run_v2_service.api"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			r := read(t, googleProvider+appsRepository+test.files)
			for i := range r.Images {
				r.Images[i].Place = Place{}
			}
			expect(t, "images", r.Images, test.want)
			expect(t, "unresolved", r.Unresolved, test.unresolved)
			expect(t, "something waits", len(r.Deferred) > 0, len(test.want)+len(test.unresolved) > 0)
		})
	}
}

func TestImageOfDomainScopedProjectInContainerRegistry(t *testing.T) {
	r := read(t, `provider "google" { project = "example.com:shop" }`+service("api", `"gcr.io/example.com/shop/api"`))
	expect(t, "images", imageRefs(r), []string{"gcr.io/example.com/shop/api"})
}

func TestImageNames(t *testing.T) {
	image := Image{Ref: "us-docker.pkg.dev/shop/apps/team/api:v1", Repository: Repository{"shop", "us", "apps"}}
	expect(t, "Name", image.Name(), "api")
	expect(t, "RefAt", image.RefAt("127.0.0.1:5000/shop/apps"), "127.0.0.1:5000/shop/apps/team/api:v1")
}

func TestWorkloadFrom(t *testing.T) {
	tests := []struct {
		resourceType, values string
		want                 Workload
	}{
		{
			values: `{"name": "api", "project": "shop", "location": "us-east1", "template": [{"containers": [{"image": "a"}, {"name": "unknown yet"}]}]}`,
			want:   Workload{Kind: Service, Name: "api", Project: "shop", Location: "us-east1", Images: []string{"a", ""}},
		},
		{
			resourceType: "google_cloud_run_v2_job", values: `{"name": null, "template": [{"template": [{"containers": [{"image": "a"}]}]}]}`,
			want: Workload{Kind: Job, Images: []string{"a"}},
		},
		{values: `{"template": [null, {"containers": null}]}`, want: Workload{Kind: Service}},
		{values: `null`, want: Workload{Kind: Service}},
	}
	for _, test := range tests {
		got, err := WorkloadFrom(cmp.Or(test.resourceType, "google_cloud_run_v2_service"), "", []byte(test.values))
		expect(t, "error", err, nil)
		expect(t, test.values, got, test.want)
	}
}
