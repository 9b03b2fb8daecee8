//go:build unix

package docker

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// builderOf is an engine whose every image is for arch. It reports the platform that its own builder is asked for.
func builderOf(arch string, asked chan<- string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/build"):
			_, _ = io.Copy(io.Discard, r.Body)
			asked <- r.URL.Query().Get("platform")
		case strings.HasSuffix(r.URL.Path, "/images/app/json"):
			fmt.Fprintf(w, `{"Id":"sha256:abc","Os":"linux","Architecture":%q}`, arch)
		default:
			engineFor("linux", "amd64")(w, r)
		}
	}
}

func TestBuildAsksForThePlatformAndChecksIt(t *testing.T) {
	for _, test := range []struct{ platform, asked, built, fault string }{
		{"", "linux/amd64", "amd64", ""},
		{"linux/arm64/v8", "linux/arm64/v8", "arm64", ""},
		{"", "linux/amd64", "arm64", "is for linux/arm64, not linux/amd64"},
		{"linux/arm64", "linux/arm64", "amd64", "is for linux/amd64, not linux/arm64"},
	} {
		m, asked := newMachine(t), make(chan string, 1)
		m.listen("default.sock", builderOf(test.built, asked))
		source := newSource(t, nil)
		source.Platform = test.platform
		id, err := m.engine().Build(t.Context(), scan(t, source), "app", t.TempDir(), Watcher{Log: func(string) {}})
		if (err == nil) != (test.fault == "") || (err == nil) != (id == "sha256:abc") || !strings.Contains(fmt.Sprint(err), test.fault) {
			t.Fatalf("%+v: got %q, %v", test, id, err)
		}
		if got := <-asked; got != test.asked {
			t.Errorf("%+v: asked for %s", test, got)
		}
		if id, err := m.engine().ImageID(t.Context(), "app"); id != "sha256:abc" || err != nil {
			t.Errorf("%+v: ImageID gives %q, %v", test, id, err)
		}
	}
}

func TestBuildxIsAskedForAPlainManifest(t *testing.T) {
	for version, needsFlag := range map[string]bool{"v0.9.1": false, "v0.10.3-docker": true, "v0.10.4": false, "0.20.10.1": false} {
		m := newMachine(t)
		t.Setenv("BUILDX_NO_DEFAULT_ATTESTATIONS", "0")
		m.listen("default.sock", builderOf("arm64", nil))
		m.install("docker", `[ $2 = version ] && echo github.com/docker/buildx `+version+` || echo "$BUILDX_NO_DEFAULT_ATTESTATIONS $*"`)
		source := newSource(t, nil)
		source.Platform, source.Args = "linux/arm64", []Arg{{"BUILDKIT_MULTI_PLATFORM", "1"}, {"BUILDKIT_ATTEST_SBOM", ""}, {"A", "b"}}
		var ran string
		_, err := m.engine().Build(t.Context(), scan(t, source), "app", t.TempDir(), Watcher{Log: func(line string) { ran = line }})
		if err != nil || !strings.HasPrefix(ran, "1 buildx build --platform linux/arm64 ") || !strings.Contains(ran, "A=b") ||
			strings.Contains(ran, "BUILDKIT_") || strings.Contains(ran, "--provenance=false") != needsFlag {
			t.Errorf("%s: ran %s, %v", version, ran, err)
		}
	}
}

func TestFingerprintFollowsThePlatform(t *testing.T) {
	source := newSource(t, nil)
	unset := scan(t, source).Fingerprint
	for platform, changes := range map[string]bool{"linux/amd64": false, "linux/arm64": true} {
		if source.Platform = platform; (scan(t, source).Fingerprint != unset) != changes {
			t.Errorf("%s should change it: %v", platform, changes)
		}
	}
}
