package checkout

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// tree makes empty files, and links written as name>target.
func tree(t *testing.T, entries string) string {
	t.Helper()
	dir := t.TempDir()
	for entry := range strings.FieldsSeq(entries) {
		name, target, isLink := strings.Cut(entry, ">")
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if !isLink {
			err = errors.Join(err, os.WriteFile(path, nil, 0o644))
		} else if err := os.Symlink(target, path); err != nil {
			t.Skip("no symbolic links here:", err)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestSearch(t *testing.T) {
	var huge string
	for i := range maxOutsideEntries {
		huge += " huge/z/" + strconv.Itoa(i)
	}
	tests := []struct{ name, entries, want string }{
		{"sorted, by name", "top/b/x top/a/x top/a/y top/x top/x2/x/y", "a/x b/x x"},
		{"other people's code", "top/.terraform/x top/node_modules/x top/a/vendor/x top/venv/x", ""},
		{"eight deep", "top/1/2/3/4/5/6/7/8/x top/1/2/3/4/5/6/7/8/9/x", "1/2/3/4/5/6/7/8/x"},
		{"a linked file, and a broken link", "top/y top/x>y top/a/x>gone", "x"},
		{"a folder by its own name", "top/z/x top/a>z", "z/x"},
		{"a folder outside, once", "shared/x top/a>../shared top/b>../shared", "a/x"},
		{"loops", "x top/a/x top/a/up>.. top/self>self top/out>..", "a/x"},
		{"a huge tree outside", "huge/x small/x top/a>../huge top/b>../small" + huge, "b/x"},
		{"a huge tree in the checkout", ".git/HEAD huge/x top/a>../huge" + huge, "a/x"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			top := filepath.Join(tree(t, test.entries), "top")
			var want []string
			for name := range strings.FieldsSeq(test.want) {
				want = append(want, filepath.Join(top, name))
			}
			if got := Search(top, func(name string) bool { return name == "x" }); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestTop(t *testing.T) {
	dir := tree(t, "clone/.git/HEAD clone/worktree/.git")
	for from, want := range map[string]string{"clone/a/b": "clone", "clone/worktree/a": "clone/worktree", "loose/a": "loose/a"} {
		if got := Top(filepath.Join(dir, from)); got != filepath.Join(dir, want) {
			t.Errorf("from %s: got %s, want %s", from, got, want)
		}
	}
}

func TestWithin(t *testing.T) {
	for path, want := range map[string]bool{"/shop": true, "/shop/..a": true, "/shop2": false, "/": false} {
		if Within("/shop", path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestWords(t *testing.T) {
	if got := strings.Join(Words("/shop", "/shop/My envs/prod_eu-1.tf"), ","); got != "my,envs,prod,eu,1,tf" {
		t.Error(got)
	}
}

func TestPreferring(t *testing.T) {
	isEven := func(n int) bool { return n%2 == 0 }
	if some, none := Preferring([]int{1, 2}, isEven), Preferring([]int{1, 3}, isEven); !slices.Equal(some, []int{2}) || !slices.Equal(none, []int{1, 3}) {
		t.Error(some, none)
	}
}

func TestTopWithoutGit(t *testing.T) {
	dir := t.TempDir()
	from := filepath.Join(dir, "infra", "envs", "dev")
	if err := os.MkdirAll(from, 0o755); err != nil {
		t.Fatal(err)
	}
	if got := Top(from); got != from {
		t.Errorf("with no sign of a project, the top is %s", got)
	}
	if err := os.WriteFile(filepath.Join(dir, "Dockerfile"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := Top(from); got != dir {
		t.Errorf("the top is %s", got)
	}
}
