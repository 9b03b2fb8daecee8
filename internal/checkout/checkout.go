// Package checkout finds files in the user's repository.
package checkout

import (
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
