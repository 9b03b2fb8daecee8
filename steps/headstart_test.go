package steps

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// readSample is a root with one image, in the repository apps.
func readSample(t *testing.T) (*stack, *artifact) {
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{"Dockerfile": "FROM scratch", "main.tf": `
provider "google" { project = "acme" }
resource "google_artifact_registry_repository" "all" {
  for_each      = toset(["apps", "tools"])
  repository_id = each.key
  location      = "us"
}
resource "google_cloud_run_v2_service" "web" {
  template {
    containers { image = "us-docker.pkg.dev/acme/apps/web" }
  }
}`})
	i := inspector{up: newUp(Options{Dir: dir})}
	i.offline = true
	if err := i.inspect(); err != nil {
		t.Fatal(err)
	}
	return i.main, i.artifacts[0]
}

func TestAHeadStartWaitsForReplicationAndScanning(t *testing.T) {
	plan := &terraform.Plan{Changes: []terraform.Change{
		{Address: "replicas", Type: "aws_ecr_replication_configuration"}, {Address: "other", Type: "aws_ecr_repository"},
		{Address: "scans", Type: "google_project_service", After: json.RawMessage(`{"service":"containerscanning.googleapis.com"}`)},
		{Address: "run", Type: "google_project_service", After: json.RawMessage(`{"service":"run.googleapis.com"}`)},
	}}
	if got := registrySettings(plan); !slices.Equal(got, []string{"replicas", "scans"}) {
		t.Errorf("got %q", got)
	}
}

func TestWhatAHeadStartWaitsFor(t *testing.T) {
	const kind = "google_artifact_registry_repository"
	values := func(location, id string) json.RawMessage {
		return fmt.Appendf(nil, `{"project":"acme","location":%q,"repository_id":%q}`, location, id)
	}
	apps := values("us", "apps")
	change := func(address string, action terraform.Action, before, after json.RawMessage) terraform.Change {
		return terraform.Change{Address: address, Type: kind, Action: action, Before: before, After: after}
	}
	tools := change("tools", terraform.Create, nil, values("us", "tools"))
	there := []terraform.Resource{{Address: "apps", Type: kind, Values: apps}}
	for name, c := range map[string]struct {
		changes, approved []terraform.Change
		prior             []terraform.Resource
		want              string
	}{
		"one of several":        {changes: []terraform.Change{tools, change("apps", terraform.Create, nil, apps)}, want: "[apps] true"},
		"there and untouched":   {changes: []terraform.Change{tools}, prior: there, want: "[] true"},
		"updated":               {changes: []terraform.Change{change("apps", terraform.Update, apps, apps)}, prior: there, want: "[apps] true"},
		"replaced":              {changes: []terraform.Change{change("apps", terraform.Replace, apps, apps)}, prior: there, want: "[] false"},
		"replacing another":     {changes: []terraform.Change{change("apps", terraform.Replace, values("us", "old"), apps)}, want: "[apps] true"},
		"destroyed and created": {changes: []terraform.Change{change("old", terraform.Destroy, apps, nil), change("new", terraform.Create, nil, apps)}, want: "[] false"},
		"in another region":     {changes: []terraform.Change{change("apps", terraform.Create, nil, values("europe", "apps"))}, want: "[] false"},
		"with an unknown name":  {changes: []terraform.Change{change("apps", terraform.Create, nil, json.RawMessage(`{"location":"us"}`))}, want: "[] false"},
		"tainted":               {prior: []terraform.Resource{{Address: "apps", Type: kind, Values: apps, Tainted: true}}, want: "[] false"},
		"updated by the whole":  {approved: []terraform.Change{change("apps", terraform.Update, apps, apps)}, prior: there, want: "[] false"},
	} {
		s, a := readSample(t)
		s.approved[infraID] = &terraform.Plan{Changes: c.approved}
		awaited, known := s.awaitedFor(a, &terraform.Plan{Changes: c.changes, Prior: terraform.State{Resources: c.prior}})
		if got := fmt.Sprint(awaited, known); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestECRRepositoryInAPlan(t *testing.T) {
	wanted := project.Repository{Project: "111122223333", Location: "eu-west-1", ID: "shop/api", ECR: true}
	for values, want := range map[string]bool{
		`{"name":"shop/api"}`: true, `{"name":"shop/api","region":"eu-west-1","registry_id":"111122223333"}`: true,
		`{"name":"shop"}`: false, `{"name":"shop/api","region":"us-east-1"}`: false, `{"name":"shop/api","registry_id":"999999999999"}`: false, "null": false,
	} {
		if isRepository(wanted, "aws_ecr_repository", json.RawMessage(values)) != want {
			t.Errorf("%s: want %v", values, want)
		}
	}
}

func TestNoHeadStartWhereSomethingServes(t *testing.T) {
	for name, spoil := range map[string]func(*stack){
		"live":        func(s *stack) { s.seen.live = true },
		"guarded":     func(s *stack) { s.seen.guarded = true },
		"served":      func(s *stack) { s.images[0].isServed = true },
		"overwriting": func(s *stack) { s.images[0].foundAtStart = true },
	} {
		s, a := readSample(t)
		if !s.mayStartEarly(a) {
			t.Fatal("a first deploy gets none")
		}
		spoil(s)
		a.headStart = new(atomic.Bool)
		a.headStart.Store(true)
		if step := s.pushStep(s.images[0]); !slices.Contains(step.Needs, infraID) {
			t.Errorf("%s: the push needs only %v", name, step.Needs)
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

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}
