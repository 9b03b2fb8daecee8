package config

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func awsSample(t testing.TB) string {
	return strings.ReplaceAll(contents(t, "testdata/tfhatch-v1-aws.yaml"), "\r\n", "\n")
}

func TestFormat1OpensWithTheKeysForAWS(t *testing.T) {
	dir := t.TempDir()
	in := func(path string) string { return filepath.Join(dir, path) }
	want := &File{
		Path:         in(Name),
		Environments: []Environment{{Name: "prod-app", Line: 4, Unnamed: true, Roots: []Root{{Path: Text{in("infra"), 4}, Region: Text{"eu-west-1", 5}, Bucket: Text{"acme-tfstate", 6}, Key: Text{"prod/app.tfstate", 6}}}}},
		Ecspresso:    []Text{{in("deploy/api.yml"), 7}, {in("deploy/worker.jsonnet"), 7}},
		Commands: []Command{{
			Line: 10, Name: "migrate",
			Run:  Script{Shell: "./migrate up\n./migrate seed --only \"first run\" # the shell's comment\n"},
			Done: Script{Args: []string{"./migrate", "check", "--label", "first run", ""}},
			Dir:  Text{in("db"), 15}, Root: Text{in("infra"), 16},
			Before: []Text{{`aws_ecs_service.app["api"]`, 18}, {"live/alarms:module.cpu", 19}},
		}, {
			Line: 20, Name: "warm_up", Run: Script{Shell: "./warm"}, Done: Script{Shell: "test -f warm.log"},
			Dir: Text{Value: dir}, Before: []Text{{"live/cdn", 20}},
		}},
	}
	for _, text := range []string{awsSample(t), "\ufeff" + strings.ReplaceAll(awsSample(t), "\n", "\r\n")} {
		if got := load(t, write(t, dir, text)); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestScriptsAsTheyAreShown(t *testing.T) {
	for typed, want := range map[string]string{
		`[./m, a b, "", ~, null, 010]`: `./m 'a b' '' '~' null 010`,
		`["/opt/my tools/m", up]`:      `'/opt/my tools/m' up`,
		`"! grep -q x y"`:              "! grep -q x y",
		`"[ -f x ]"`:                   "[ -f x ]",
		`test ! -f x`:                  "test ! -f x",
		"false":                        "false",
		">\n    a\n    b":              "a b",
	} {
		f := load(t, write(t, t.TempDir(), "commands:\n- name: a\n  run: a\n  done: "+typed+"\n"))
		if got := f.Commands[0].Done.String(); got != want {
			t.Errorf("%s: got %s", typed, got)
		}
	}
}

func TestEcspressoTurnedOff(t *testing.T) {
	for typed, off := range map[string]bool{"false": true, "None": true, `"false"`: true, "no": true, "": false, "[]": false, "./none": false} {
		f := load(t, write(t, t.TempDir(), "ecspresso: "+typed))
		if f.NoEcspresso != off || (len(f.Ecspresso) == 1) != (typed == "./none") {
			t.Errorf("%s: got %+v", typed, f)
		}
	}
}

func TestSaveLeavesCommandsAsTyped(t *testing.T) {
	f := load(t, write(t, t.TempDir(), awsSample(t)))
	f.Environments[0].Roots[0].Region.Value, f.Environments[0].Roots[0].Key.Value = "us-east-2", "new"
	want := strings.NewReplacer("eu-west-1", "us-east-2", "prod/app.tfstate", "new", "version: 1", "version: 2").Replace(awsSample(t))
	if got := save(t, f); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestBuilderOutlastsASave(t *testing.T) {
	f := load(t, write(t, t.TempDir(), "version: 1\nbuilder: big\n"))
	f.Root.Value = filepath.Join(filepath.Dir(f.Path), "infra")
	if saved := save(t, f); f.Builder != (Text{"big", 2}) || !strings.Contains(saved, "builder: big\n") {
		t.Errorf("read %+v, and saved\n%s", f.Builder, saved)
	}
}
