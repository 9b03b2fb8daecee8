package images

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/runner"
)

func TestWhereTheyDiffer(t *testing.T) {
	for _, test := range [][4]string{
		{"envs blue app", "envs green app", "blue", "green"},
		{"eu west tfvars", "us east tfvars", "eu-west", "us-east"},
		{"infra", "infra honban", "", "honban"},
		{"a b", "a b", "", ""},
	} {
		if a, b := whereTheyDiffer(strings.Fields(test[0]), strings.Fields(test[1])); a != test[2] || b != test[3] {
			t.Errorf("%q: got %q and %q", test, a, b)
		}
	}
}

func TestBytesAreThrottledButNotStates(t *testing.T) {
	sent, start := throttle{}, time.Now()
	for _, c := range []struct {
		item   string
		state  docker.State
		bytes  int64
		millis time.Duration
		want   bool
	}{
		{"a", docker.Waiting, 0, 0, true}, {"a", docker.Running, 1, 1, true}, {"a", docker.Running, 2, 50, false}, {"b", docker.Running, 2, 50, true},
		{"a", docker.Running, 3, 101, true}, {"a", docker.Done, 9, 102, true}, {"a", docker.Done, 9, 900, false},
	} {
		if sent.admits(docker.Progress{Item: c.item, State: c.state, Bytes: c.bytes, TotalBytes: 9}, start.Add(c.millis*time.Millisecond)) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

// The sample is the runner's; this holds the notes in it to the steps that read them.
func TestNotesOfFormatOneAreRead(t *testing.T) {
	sample, err := os.ReadFile("../../../runner/testdata/checkpoint-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	scope := runner.Scope{Root: t.TempDir(), Workspace: "default", Shown: filepath.Clean}
	var dir string
	withCheckpoint(t, scope, func(c *runner.Checkpoint) { dir = c.Dir() })
	if err := os.WriteFile(filepath.Join(dir, "checkpoint.json"), sample, 0o600); err != nil {
		t.Fatal(err)
	}

	withCheckpoint(t, scope, func(c *runner.Checkpoint) {
		img := &Image{Artifact: &Artifact{Key: "app", Checkpoint: c}}
		if note := img.Built(); !strings.HasPrefix(note.Fingerprint, "9f86") || !strings.HasPrefix(note.ImageID, "sha256:d884") {
			t.Errorf("the build's note is %+v", note)
		}
		for digest, want := range map[string]bool{"sha256:1e1149d46c0c17d8e00b40f3249f04b6962c22226dd5e018601158077888c372": true, "sha256:a-teammates": false} {
			if img.Digests = []string{digest}; img.AwaitsRollout() != want {
				t.Errorf("with %s in the registry, awaiting rollout should be %v", digest, want)
			}
		}
	})
}

func withCheckpoint(t *testing.T, scope runner.Scope, use func(*runner.Checkpoint)) {
	t.Helper()
	summary := runner.Run(t.Context(), runner.Options{Emit: func(runner.Event) {}}, runner.Step{
		ID: "test", Run: func(_ context.Context, task *runner.Task) (runner.Outcome, error) {
			checkpoint, err := task.OpenCheckpoint(scope)
			if err != nil {
				return runner.Fail(err)
			}
			use(checkpoint)
			return runner.Did("")
		},
	})
	if summary.Failure != nil {
		t.Fatalf("%+v", summary.Failure)
	}
}
