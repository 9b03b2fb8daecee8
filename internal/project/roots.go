package project

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// FindRoots lists the Terraform roots that dir most likely stands for: dir
// itself, else those below it, else those elsewhere in its git checkout.
func FindRoots(dir string) []string {
	if own, _ := loadModule(dir, true); own.backend != nil || len(own.providers) > 0 {
		return []string{dir}
	}
	if roots := rootsUnder(dir); len(roots) > 0 {
		return roots
	}
	return rootsUnder(repositoryTop(dir))
}

func rootsUnder(top string) []string {
	var dirs []string
	for _, path := range search(top, isConfigName) {
		dirs = append(dirs, filepath.Dir(path))
	}
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)

	called, configured := map[string]bool{}, map[string]bool{}
	for _, dir := range dirs {
		// A broken folder stays a candidate, so that its error is the one shown.
		m, err := loadModule(dir, true)
		configured[dir] = err != nil || m.backend != nil || len(m.providers) > 0
		for _, call := range m.calls {
			called[m.calledDir(call)] = true
		}
	}
	dirs = preferring(dirs, func(dir string) bool { return !called[dir] })
	dirs = preferring(dirs, func(dir string) bool {
		return !containsAny(words(top, dir), "modules", "examples", "fixtures", "testdata")
	})
	return preferring(dirs, func(dir string) bool { return configured[dir] })
}

func isConfigName(name string) bool {
	_, extension, _ := splitConfigName(name)
	return extension != ""
}

// HasConfig reports whether dir holds Terraform or OpenTofu files.
func HasConfig(dir string) bool {
	primary, _ := configFiles(dir, true)
	return len(primary) > 0
}

// MadeForTofu reports whether a root has OpenTofu's files or was last initialised by it.
func MadeForTofu(dir string) bool {
	primary, _ := configFiles(dir, true)
	lock, _ := os.ReadFile(filepath.Join(dir, ".terraform.lock.hcl"))
	return bytes.Contains(lock, []byte(`"registry.opentofu.org/`)) || slices.ContainsFunc(primary, func(path string) bool {
		return strings.HasSuffix(strings.TrimSuffix(path, ".json"), ".tofu")
	})
}
