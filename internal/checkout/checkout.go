// Package checkout finds files in the user's repository.
package checkout

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Top is the top of the git checkout around dir, or else the project
// that holds it in a folder such as infra, as an unpacked archive does, or else dir.
func Top(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if Exists(filepath.Join(at, ".git")) {
			return at
		}
		if at == filepath.Dir(at) {
			return projectAround(dir)
		}
	}
}

func projectAround(dir string) string {
	const levels = 4
	for at, n := dir, 0; n < levels; at, n = filepath.Dir(at), n+1 {
		if !slices.Contains([]string{"infra", "infrastructure", "terraform", "tf", "tofu", "iac", "deploy"}, strings.ToLower(filepath.Base(at))) {
			continue
		}
		for _, marker := range []string{"Dockerfile", "README.md", ".gitignore", "tfhatch.yaml", "go.mod", "package.json", "pyproject.toml"} {
			if Exists(filepath.Join(filepath.Dir(at), marker)) {
				return filepath.Dir(at)
			}
		}
	}
	return dir
}

// Within reports whether path is top or lies below it.
func Within(top, path string) bool {
	relative, err := filepath.Rel(top, path)
	return err == nil && filepath.IsLocal(relative)
}

// Words splits a path below top into its lower-case words.
func Words(top, path string) []string {
	relative, _ := filepath.Rel(top, path)
	return strings.FieldsFunc(strings.ToLower(relative), func(r rune) bool { return strings.ContainsRune(`/\._- `, r) })
}

// Preferring narrows items to those that pass, unless none does.
func Preferring[T any](items []T, passes func(T) bool) []T {
	if kept := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !passes(item) }); len(kept) > 0 {
		return kept
	}
	return items
}

// KindOf is "file" or "folder", or "" for a path that leads to neither.
func KindOf(path string) string {
	switch info, err := os.Stat(path); {
	case err != nil:
		return ""
	case info.IsDir():
		return "folder"
	}
	return "file"
}

// IsFile follows links.
func IsFile(path string) bool { return KindOf(path) == "file" }

// SameFile reports whether two paths lead to one file or folder.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// IsFolder follows links.
func IsFolder(path string) bool { return KindOf(path) == "folder" }

// Exists follows links.
func Exists(path string) bool { return KindOf(path) != "" }

// Physical is a path without links, or the path as it is if it leads nowhere.
func Physical(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Resolve reads a path as a program does that runs in dir.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Locate is Resolve, and also knows ~/.
func Locate(dir, path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	return Resolve(dir, path)
}
