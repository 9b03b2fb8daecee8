package sandbox_test

import (
	"testing"

	artifactregistry "google.golang.org/api/artifactregistry/v1"
)

func TestDockerImagesFollowThePushes(t *testing.T) {
	t.Parallel()
	f := newDeployFixture(t)
	images := must(artifactregistry.NewService(t.Context(), f.asOwner())).Projects.Locations.Repositories.DockerImages
	const repository = parent + "/repositories/api"
	expect(t, f.do("GET", repositoriesURL+"/absent/dockerImages", ""), "404 ")
	expect(t, f.ok("GET", repositoriesURL+"/api/dockerImages", ""), "200 {}")

	older, newer := newImage("amd64"), newImage("amd64")
	f.mustPush(registryHost+"/acme/api/app:v1", older)
	f.mustPush(appImage, older)
	f.mustPush(appImage, newer)
	listed := must(images.List(repository).Do()).DockerImages
	if len(listed) != 2 {
		t.Fatalf("got %d images", len(listed))
	}
	expect(t, []any{listed[0].Tags, listed[1].Tags}, "[[latest] [v1]]")
	expect(t, must(images.Get(listed[0].Name).Do()).Uri, registryHost+"/acme/api/app@"+must(newer.Digest()).String())
	_, err := images.Get(repository + "/dockerImages/other@" + must(newer.Digest()).String()).Do()
	expect(t, err, "Error 404")
}
