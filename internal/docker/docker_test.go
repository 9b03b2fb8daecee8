package docker

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/stall"
)

func write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, contents := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(contents), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func newSource(t *testing.T, files map[string]string) Source {
	dir := t.TempDir()
	write(t, dir, map[string]string{"Dockerfile": "FROM scratch"})
	write(t, dir, files)
	return Source{Dockerfile: filepath.Join(dir, "Dockerfile"), Context: dir, WorkFolders: []string{".tfhatch"}, Incidental: []string{".terraform.lock.hcl"}}
}

func scan(t *testing.T, source Source) Contents {
	t.Helper()
	contents, err := source.Scan()
	if err != nil {
		t.Fatal(err)
	}
	return contents
}

func TestFingerprintFollowsWhatIsBuilt(t *testing.T) {
	for name, changes := range map[string]bool{
		"main.go": true, "new.go": true, "Dockerfile": true,
		"notes.txt": false, "infra/.tfhatch/log": false, "infra/.terraform.lock.hcl": false,
		".git/index": false, ".git/FETCH_HEAD": false, "lib/.git/logs/HEAD": false, ".gitignore": true,
		".env": false, "infra/terraform.tfstate": false, "infra/tfhatch.auto.tfvars": false, "infra/.terraform.tfstate.lock.info": false,
	} {
		source := newSource(t, map[string]string{".dockerignore": "*.txt\nDockerfile", "main.go": ""})
		before := scan(t, source).Fingerprint
		write(t, source.Context, map[string]string{name: "changed"})
		if changed := scan(t, source).Fingerprint != before; changed != changes {
			t.Errorf("writing %s changes it: %v", name, changed)
		}
	}
}

func TestPushStream(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	const layers = `{"status":"Preparing","id":"1"}{"status":"Waiting","id":"1"}{"status":"Layer already exists","id":"2"}` +
		`{"status":"Pushing","id":"1","progressDetail":{"current":4,"total":10}}{"status":"Pushing","id":"1","progressDetail":{"current":12}}`
	var progress []Progress
	watch := Watcher{Log: func(string) {}, Progress: func(p Progress) { progress = append(progress, p) }}
	_, watchdog := stall.Watch(t.Context(), 0)
	defer watchdog.Stop()

	got, err := followPush(t.Context(), strings.NewReader(layers+`{"status":"Pushed","id":"1"}{"status":"latest: digest: `+digest+` size: 7"}`), watch, watchdog)
	want := []Progress{{"layer 1", Waiting, 0, 0}, {"layer 2", Done, 0, 0}, {"layer 1", Running, 4, 10}, {"layer 1", Running, 10, 10}, {"layer 1", Done, 10, 10}}
	if got != digest || err != nil || !slices.Equal(progress, want) {
		t.Errorf("got %s, %v, %+v", got, err, progress)
	}
	for ending, want := range map[string]string{`{"errorDetail":{"message":"denied: no"}}`: "denied: no", "": "without a digest"} {
		if _, err := followPush(t.Context(), strings.NewReader(layers+ending), watch, watchdog); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if last := progress[len(progress)-1]; last.State != Failed {
			t.Errorf("the layer that was being sent is left as %+v", last)
		}
	}
}
