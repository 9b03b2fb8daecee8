package registry

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	server "github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/tfhatch/tfhatch/internal/stall"
)

// newRegistry returns the host of a registry that denies every repository under closed/.
func newRegistry(t *testing.T) string {
	store := server.New(server.Logger(log.New(io.Discard, "", 0)))
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/closed/") {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		store.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	return strings.TrimPrefix(site.URL, "http://")
}

func TestALookHasThreeAnswers(t *testing.T) {
	host := newRegistry(t)
	index, _ := random.Index(64, 1, 2)
	tag, _ := name.NewTag(host + "/app:v1")
	if err := remote.WriteIndex(tag, index); err != nil {
		t.Fatal(err)
	}

	own, _ := index.Digest()
	if got, err := Digests(t.Context(), host+"/app:v1", Login{}); len(got) != 3 || got[0] != own.String() {
		t.Errorf("an index with two children gives %v, %v", got, err)
	}
	if got, err := Digests(t.Context(), host+"/app:v2", Login{}); got != nil || err != nil {
		t.Errorf("an absent tag gives %v, %v", got, err)
	}
	if _, err := Digests(t.Context(), host+"/closed/app:v1", Login{}); err == nil {
		t.Error("a denial was taken for absence")
	}
}

func TestHoldsKnowsEachKindOfImageID(t *testing.T) {
	host := newRegistry(t)
	index, _ := random.Index(64, 1, 2)
	listed, _ := index.IndexManifest()
	image, _ := index.Image(listed.Manifests[1].Digest)
	tag, _ := name.NewTag(host + "/app:index")
	if err := errors.Join(remote.WriteIndex(tag, index), remote.Write(tag.Tag("image"), image)); err != nil {
		t.Fatal(err)
	}

	config, _ := image.ConfigName()
	own, _ := index.Digest()
	for id, holders := range map[string]string{
		config.String(): "index image", listed.Manifests[1].Digest.String(): "index image",
		own.String(): "index", "sha256:" + strings.Repeat("0", 64): "", "": "",
	} {
		for _, tag := range []string{"index", "image", "absent"} {
			if held, err := Holds(t.Context(), host+"/app:"+tag, id, Login{}); err != nil || held != strings.Contains(holders, tag) {
				t.Errorf("%q in %s: %v, %v", id, tag, held, err)
			}
		}
	}
	if _, err := Holds(t.Context(), host+"/closed/app:image", config.String(), Login{}); !IsDenied(err) {
		t.Errorf("a denial gives %v", err)
	}
}

func TestOnLoopback(t *testing.T) {
	for ref, want := range map[string]bool{
		"127.0.0.1:5000/a/b": true, "localhost/a": true, "[::1]:80/a": true,
		"us-docker.pkg.dev/p/localhost/a": false, "localhost.example.com/a": false,
	} {
		if OnLoopback(ref) != want {
			t.Errorf("%s: want %v", ref, want)
		}
	}
}

func TestARegistryThatHangsIsNeitherAbsentNorDenied(t *testing.T) {
	image, _ := random.Image(64, 1)
	archive := filepath.Join(t.TempDir(), "image.tar")
	if err := tarball.WriteToFile(archive, nil, image); err != nil {
		t.Fatal(err)
	}
	for _, hangsAt := range []string{"GET /v2/$", "GET .*/manifests/", "PATCH .*/uploads/", "PUT .*/manifests/"} {
		store := server.New(server.Logger(log.New(io.Discard, "", 0)))
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if regexp.MustCompile(hangsAt).MatchString(r.Method + " " + r.URL.Path) {
				_, _ = io.Copy(io.Discard, r.Body)
				<-r.Context().Done()
				return
			}
			store.ServeHTTP(w, r)
		}))
		ref, login := strings.TrimPrefix(site.URL, "http://")+"/app:v1", Login{StallLimit: 200 * time.Millisecond}
		_, err := Digests(t.Context(), ref, login)
		if !strings.HasPrefix(hangsAt, "GET") {
			_, err = PushArchive(t.Context(), archive, ref, login, func(Layer) {})
		}
		if !errors.Is(err, stall.ErrStalled) || IsDenied(err) {
			t.Errorf("a hang at %s gives %v", hangsAt, err)
		}
		site.Close()
	}
}
