package sandbox

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// imageStore holds one repository's images. Each has its own, so no layer is
// shared between projects. It is safe to use without the cloud's lock.
type imageStore struct {
	registry http.Handler
	tagging  sync.Mutex // makes checking and moving a tag one step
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

func (s *imageStore) get(ctx context.Context, ref name.Reference) (*remote.Descriptor, error) {
	return remote.Get(ref, remote.WithContext(ctx), remote.WithTransport(s))
}

// RoundTrip lets go-containerregistry read the store without a network.
func (s *imageStore) RoundTrip(r *http.Request) (*http.Response, error) {
	answer := httptest.NewRecorder()
	s.registry.ServeHTTP(answer, r)
	response := answer.Result()
	response.Request = r
	return response, nil
}
