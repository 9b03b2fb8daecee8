package sandbox

import (
	"net/http"
	"net/url"

	artifactregistry "google.golang.org/api/artifactregistry/v1"
)

// Both calls answer through an http.Handler, as the store must be read without the cloud's lock.

func listDockerImages(c *call, r *repository) (any, error) {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		list := artifactregistry.ListDockerImagesResponse{}
		for _, image := range r.images.list() {
			list.DockerImages = append(list.DockerImages, r.dockerImage(c, image))
		}
		writeJSON(w, http.StatusOK, list)
	}), nil
}

// getDockerImage finds an image by NAME@DIGEST. The API takes no tag.
func getDockerImage(c *call, r *repository) (any, error) {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		for _, image := range r.images.list() {
			if _, _, name := splitImagePath(image.path); name+"@"+image.digest == c.PathValue("image") {
				writeJSON(w, http.StatusOK, r.dockerImage(c, image))
				return
			}
		}
		writeAPIError(w, request, c.host, notFound("Requested entity was not found."))
	}), nil
}

func (r *repository) dockerImage(c *call, image pushedImage) *artifactregistry.DockerImage {
	_, _, name := splitImagePath(image.path)
	return &artifactregistry.DockerImage{
		Name:       c.resourceName("repositories", r.id) + "/dockerImages/" + url.QueryEscape(name) + "@" + image.digest,
		Uri:        r.host(c) + "/" + image.path + "@" + image.digest,
		Tags:       image.tags,
		MediaType:  image.mediaType,
		UploadTime: image.uploaded,
		UpdateTime: image.updated,
	}
}
