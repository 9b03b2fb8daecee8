package docker

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/lists"
)

func TestBuildxFlagsKeepValuesAsText(t *testing.T) {
	source := Source{
		Target:  "--push",
		Args:    []Arg{{"LIST", `-a,"b" c=d`}, {"EMPTY", ""}},
		Secrets: []Secret{{ID: "npm", File: `/keys/a,env="b"`}, {ID: "token", Env: "TOKEN"}},
	}
	want := []string{
		"--target=--push", `--build-arg=LIST=-a,"b" c=d`, "--build-arg=EMPTY=",
		`--secret=id=npm,type=file,"src=/keys/a,env=""b"""`, "--secret=id=token,type=env,env=TOKEN",
	}
	if got := source.buildxFlags(); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestOptionsThatCannotWork(t *testing.T) {
	dir := t.TempDir()
	for want, source := range map[string]Source{
		"name of a build argument": {Args: []Arg{{"A=B", "c"}}},
		"not one Linux platform":   {Platform: "linux/amd64,linux/arm64"},
		"either a file or":         {Secrets: []Secret{{ID: "a", File: "b", Env: "C"}}},
		"TFHATCH_UNSET is not set": {Secrets: []Secret{{ID: "a", Env: "TFHATCH_UNSET"}}},
		"is a folder":              {Secrets: []Secret{{ID: "a", File: dir}}},
		"gone":                     {Secrets: []Secret{{ID: "a", File: filepath.Join(dir, "gone")}}},
	} {
		if _, err := (&Engine{Buildx: true}).Build(t.Context(), Contents{source: source}, "tag", dir, Watcher{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	source := Source{Secrets: []Secret{{ID: "a", Env: "PATH"}}}
	if _, err := (&Engine{}).Build(t.Context(), Contents{source: source}, "tag", dir, Watcher{}); !errors.Is(err, ErrSecretsNeedBuildx) {
		t.Errorf("without buildx: %v", err)
	}
}

func TestFingerprintFollowsOptions(t *testing.T) {
	plain := newSource(t, map[string]string{".dockerignore": "*"})
	fingerprint := func(target string, args []Arg, secrets ...Secret) string {
		source := plain
		source.Target, source.Args, source.Secrets = target, args, secrets
		return scan(t, source).Fingerprint
	}
	if fingerprint("", nil) != fmt.Sprintf("%x", sha256.Sum256([]byte("FROM scratch"))) {
		t.Error("without options, more than the files enters it: every checkpoint would ask for a rebuild")
	}
	all := []string{
		fingerprint("", nil), fingerprint("a", nil), fingerprint("", []Arg{{"a", ""}}), fingerprint("", []Arg{{"a", "1"}}),
		fingerprint("", nil, Secret{ID: "a", Env: "A"}),
	}
	if len(lists.SortedDistinct(all)) != len(all) {
		t.Errorf("different options share one: %q", all)
	}
	if fingerprint("", []Arg{{"a", "1"}, {"b", "2"}}) != fingerprint("", []Arg{{"b", "2"}, {"a", "1"}}) {
		t.Error("the order of the arguments changes it")
	}
}

func TestASecretArgumentIsNotAmongTheProcessArguments(t *testing.T) {
	source := Source{Args: []Arg{{"NPM_TOKEN", "made-up"}, {"DB", "postgres://app:made-up@db/app"}, {"VITE_API_KEY", "shown"}, {"GH_TOKEN", ""}}}
	if got, want := source.buildxFlags(), []string{"--build-arg=NPM_TOKEN", "--build-arg=DB", "--build-arg=VITE_API_KEY=shown", "--build-arg=GH_TOKEN="}; !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if got, want := source.secretArgs(), []string{"NPM_TOKEN=made-up", "DB=postgres://app:made-up@db/app"}; !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}

	const proxy = "http://me:made-up@127.0.0.1:1"
	t.Setenv("NPM_TOKEN", "another")
	t.Setenv("HTTPS_PROXY", proxy)
	t.Setenv("HTTP_PROXY", "")
	for refused, sources := range map[bool][]Source{
		true:  {{Args: []Arg{{"HTTP_PROXY", proxy}}}, {Args: source.Args, Secrets: []Secret{{ID: "npm", Env: "NPM_TOKEN"}}}},
		false: {{Args: []Arg{{"HTTPS_PROXY", proxy}, {"HOME", "/app"}}}, source},
	} {
		for _, source := range sources {
			if err := source.checkOptions(true); (err != nil) != refused || strings.Contains(fmt.Sprint(err), "made-up") {
				t.Errorf("%v: got %v", source.Args, err)
			}
		}
	}
}
