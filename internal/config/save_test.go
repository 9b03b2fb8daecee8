package config

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// save writes f, checks that it reads back the same, and returns the text.
func save(t testing.TB, f *File) string {
	t.Helper()
	if err := f.Save(); err != nil {
		t.Fatal(err)
	}
	text := contents(t, f.Path)
	if got, want := values(load(t, f.Path)), values(f); got != want {
		t.Fatalf("got  %s\nwant %s\n%s", got, want, text)
	}
	return text
}

func TestSaveANewFile(t *testing.T) {
	home := t.TempDir()
	setHome(t, home)
	dir := filepath.Join(home, "repo", "infra")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	got := save(t, &File{
		Path: filepath.Join(dir, Name),
		Environments: []Environment{{Name: "010", Roots: []Root{{
			Path: Text{Value: dir}, Bucket: Text{Value: "state"}, VariablesIn: map[string][]string{filepath.Join(dir, "a.tfvars"): {"env", "size"}},
		}}}},
		Images: map[string]Image{"api": {Args: []Arg{{"V", "1.10"}, {"EMPTY", ""}}, Secrets: []Secret{
			{ID: "mine", File: filepath.Join(home, ".npmrc")},
			{ID: "ours", File: filepath.Join(home, "repo", ".npmrc")},
			{ID: "empty", File: os.DevNull},
			{ID: "tilde", File: filepath.Join(dir, "~", "x")},
		}}},
	})
	want := heading + `version: 2
environments:
  "010":
    root: .
    variables_in:
      a.tfvars: [env, size]
    backend:
      bucket: state
images:
  api:
    args:
      V: "1.10"
      EMPTY: ""
    secrets:
      mine:
        file: ~/.npmrc
      ours:
        file: ../.npmrc
      empty:
        file: /dev/null
      tilde:
        file: ./~/x
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestSaveEditsOnlyWhatChanged(t *testing.T) {
	setProject := func(f *File) { f.Environments[0].Roots[0].Project.Value = "new" }
	for name, c := range map[string]struct {
		before string
		change func(*File)
		after  string
	}{
		"nothing": {"root:    ./a/\n\n\n# end", func(*File) {}, "root:    ./a/\n\n\n# end"},
		"sample":  {sample(t), setProject, strings.NewReplacer("acme-prod", "new", "version: 1", "version: 2").Replace(sample(t))},
		"CRLF": {
			"# 設定\r\nroots:\r\n  - project: 'old' # 운영\r\n    path: .\\a\r\n", setProject,
			"# 設定\r\nroots:\r\n  - project: 'new' # 운영\r\n    path: .\\a\r\n",
		},
		"only comments": {
			"# ours", func(f *File) { f.Images = map[string]Image{"a": {}} },
			"# ours\nversion: 2\nimages:\n  a: {}\n",
		},
		"null gets a block": {
			"images: # later\n", func(f *File) { f.Images = map[string]Image{"a": {}} },
			"images: # later\n  a: {}\n",
		},
		"first key removed": {
			"# ours\nroot: a\nversion: 1\n", func(f *File) { f.Root = Text{} },
			"# ours\n\nversion: 2\n",
		},
		"roots matched by path and workspace": {
			"roots:\n  - path: a # one\n  - path: a # two\n    workspace: w\n",
			func(f *File) { f.Environments = f.Environments[1:]; setProject(f) },
			"roots:\n  - path: a # two\n    workspace: w\n    project: new\n",
		},
		"a second file": {
			"roots:\n  - path: a\n    var_files: ./x # vars\n",
			func(f *File) {
				f.Environments[0].Roots[0].VarFiles = append(f.Environments[0].Roots[0].VarFiles, f.Environments[0].Roots[0].Path)
			},
			"roots:\n  - path: a\n    var_files: [./x, a] # vars\n",
		},
		"comment after a bracket": {
			"roots:\n  - path: a\n    var_files: [ # vars\n      x]\n", setProject,
			"roots:\n  - path: a\n    var_files: [\n      # vars\n      x]\n    project: new\n",
		},
		"anchor changed": {
			"roots:\n  - {path: a, project: &p old}\n  - {path: b, project: *p}\n  - {path: c, project: *p}\n", setProject,
			"roots:\n  - {path: a, project: new}\n  - {path: b, project: &p old}\n  - {path: c, project: *p}\n",
		},
		"merged key overridden": {
			"roots:\n  - &a {path: a, project: p}\n  - <<: *a\n    path: b\n", func(f *File) { f.Environments[1].Roots[0].Project.Value = "q" },
			"roots:\n  - &a {path: a, project: p}\n  - <<: *a\n    path: b\n    project: q\n",
		},
		"merged key removed": {
			"roots:\n  - &a {path: a, project: p, workspace: w}\n  - <<: *a\n    path: b\n", func(f *File) { f.Environments[1].Roots[0].Project = Text{} },
			"roots:\n  - &a {path: a, project: p, workspace: w}\n  - workspace: w\n    path: b\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := load(t, write(t, t.TempDir(), c.before))
			c.change(f)
			if got := save(t, f); got != c.after {
				t.Errorf("got\n%s\nwant\n%s", got, c.after)
			}
		})
	}
}

func TestSaveLeavesTheFileWhenItRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		before string
		file   File
	}{
		"it does not load":    {"rooot: a\n", File{}},
		"a newer format":      {"version: 3\n", File{}},
		"a root without path": {"root: a\n", File{Environments: []Environment{{Unnamed: true, Roots: []Root{{}}}}}},
		"one argument twice":  {"root: a\n", File{Images: map[string]Image{"a": {Args: []Arg{{"A", "1"}, {"A", "2"}}}}}},
		"not text":            {"root: a\n", File{Images: map[string]Image{"a": {Target: Text{Value: "\xff"}}}}},
	} {
		c.file.Path = write(t, t.TempDir(), c.before)
		err := c.file.Save()
		if _, ok := errors.AsType[*diag.Error](err); !ok || contents(t, c.file.Path) != c.before {
			t.Errorf("%s: got %v and %q", name, err, contents(t, c.file.Path))
		}
	}
}

func TestSaveThroughASymlinkKeepsTheMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symlinks and Unix modes")
	}
	dir := t.TempDir()
	link, target := filepath.Join(dir, Name), filepath.Join(dir, "shared.yaml")
	if err := os.Symlink("shared.yaml", link); err != nil {
		t.Fatal(err)
	}
	for _, mode := range []os.FileMode{0o644, 0o600} { // first new, then existing
		text := save(t, &File{Path: link, Root: Text{Value: filepath.Join(dir, mode.String())}})
		info, err := os.Lstat(target)
		if err != nil || info.Mode() != mode || contents(t, target) != text {
			t.Fatalf("got %v, %v; want the saved text with mode %v", info, err, mode)
		}
		if err := os.Chmod(target, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
