package sandbox

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"

	"github.com/google/go-containerregistry/pkg/registry"
	artifactregistry "google.golang.org/api/artifactregistry/v1"
)

// imageStore holds one repository's images. Each has its own, so no layer is
// shared between projects. It is safe to use without the cloud's lock.
type imageStore struct {
	registry http.Handler
	tagging  sync.Mutex    // makes checking and moving a tag one step, and guards pushed
	pushed   []pushedImage // least recently updated first
}

// pushedImage is a manifest, which the registry protocol has no way to list.
type pushedImage struct {
	path, digest, mediaType string
	tags                    []string
	uploaded, updated       string
}

func newImageStore() *imageStore {
	return &imageStore{registry: registry.New(registry.Logger(silentLog()))}
}

// digest resolves a tag or digest of the image at PROJECT/REPOSITORY/IMAGE.
func (s *imageStore) digest(path, reference string) (string, bool) {
	answer := httptest.NewRecorder()
	s.registry.ServeHTTP(answer, &http.Request{Method: http.MethodHead, URL: &url.URL{Path: "/v2/" + path + "/manifests/" + reference}})
	return answer.Header().Get("Docker-Content-Digest"), answer.Code == http.StatusOK
}

// notePush records an attempt to put a manifest. The caller holds tagging.
func (s *imageStore) notePush(path, reference, digest, mediaType string) {
	image := pushedImage{path: path, digest: digest, mediaType: mediaType, uploaded: timestamp()}
	if i := slices.IndexFunc(s.pushed, func(p pushedImage) bool { return p.path == path && p.digest == digest }); i >= 0 {
		image = s.pushed[i]
		s.pushed = slices.Delete(s.pushed, i, i+1)
	}
	if reference != digest && !slices.Contains(image.tags, reference) {
		image.tags = append(image.tags, reference)
	}
	image.updated = timestamp()
	s.pushed = append(s.pushed, image)
}

// list returns the manifests that are there now, with the tags that still point
// at them, most recently updated first. The caller must not hold the cloud's
// lock: a push takes that while it holds the store's.
func (s *imageStore) list() []pushedImage {
	s.tagging.Lock()
	defer s.tagging.Unlock()
	var images []pushedImage
	for _, image := range slices.Backward(s.pushed) {
		isElsewhere := func(reference string) bool {
			digest, _ := s.digest(image.path, reference)
			return digest != image.digest
		}
		if !isElsewhere(image.digest) {
			image.tags = slices.DeleteFunc(slices.Clone(image.tags), isElsewhere)
			images = append(images, image)
		}
	}
	return images
}

// RoundTrip lets go-containerregistry read the store without a network.
func (s *imageStore) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	s.registry.ServeHTTP(answer, r)
	response := answer.Result()
	response.Request = r
	return response, nil
}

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
