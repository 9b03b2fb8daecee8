package sandbox_test

import (
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/tfhatch/tfhatch/internal/sandbox"
)

func TestPushRefusals(t *testing.T) {
	t.Parallel()
	f := newDeployFixture(t)
	other := f.cloud.AddProject(sandbox.ProjectOptions{})
	f.ok("POST", repositoriesURL+"?repositoryId=frozen", `{"format":"DOCKER","dockerConfig":{"immutableTags":true}}`)
	f.ok("POST", repositoriesURL+"?repositoryId=npm", `{"format":"NPM"}`)
	f.mustPush(registryHost+"/acme/frozen/app", newImage("amd64"))

	for _, tt := range []struct{ name, token, ref, want string }{
		{"no token", "", appImage, "DENIED: Unauthenticated request"},
		{"wrong token", "ya29.wrong", appImage, "UNAUTHORIZED: authentication failed"},
		{"foreign token", other.Token, appImage, `DENIED: Permission "artifactregistry.repositories.uploadArtifacts" denied`},
		{"missing repository", f.Token, registryHost + "/acme/none/app", `NAME_UNKNOWN: Repository "none" not found`},
		{"wrong location", f.Token, "europe-west1-docker.pkg.dev/acme/api/app", `NAME_UNKNOWN: Repository "api" not found`},
		{"wrong format", f.Token, registryHost + "/acme/npm/app", "NAME_UNKNOWN"},
		{"immutable tag", f.Token, registryHost + "/acme/frozen/app", "MANIFEST_INVALID: cannot update tag latest"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			expect(t, f.push(tt.token, tt.ref, newImage("amd64")), tt.want)
		})
	}
	expect(t, f.do("POST", "https://"+registryHost+"/v2/acme/api/blobs/uploads/", ""), "400 ", "Missing image name")
	expect(t, f.send(t.Context(), "", "GET", "https://"+registryHost+"/v2/acme/frozen/app/manifests/latest", ""), "401 ")
}

func TestRegistryURIFollowsTheCaller(t *testing.T) {
	t.Parallel()
	f := newDeployFixture(t)
	loopback := f.env("GCE_METADATA_HOST")
	for api, host := range map[string]string{
		repositoriesURL: registryHost,
		f.env("GOOGLE_ARTIFACT_REGISTRY_CUSTOM_ENDPOINT") + parent + "/repositories": loopback,
	} {
		expect(t, f.ok("GET", api+"/api", ""), `"registryUri":"`+host+`/acme/api"`)
		image := newImage("amd64")
		f.mustPush(host+"/acme/api/team/app:v1", image)
		digest, _ := f.ImageDigest("api", "team/app", "v1")
		expect(t, digest, must(image.Digest()).String())
	}
}

func TestDeletingARepositoryDropsItsImages(t *testing.T) {
	t.Parallel()
	f := newDeployFixture(t)
	f.mustPush(appImage, newImage("amd64"))
	f.ok("DELETE", repositoriesURL+"/api", "")
	f.ok("POST", repositoriesURL+"?repositoryId=api", `{"format":"DOCKER"}`)
	_, err := remote.Get(must(name.ParseReference(appImage)), f.registryOptions(f.Token)...)
	expect(t, err, `MANIFEST_UNKNOWN: Failed to fetch "latest"`)
}
