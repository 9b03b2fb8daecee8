package project

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
)

// FindRoots lists the roots that dir most likely stands for: dir itself, else
// those below it, else the one around it, else those elsewhere in its git checkout. It lists all of the checkout's too.
func FindRoots(dir string, cache Cache) (near, all []string) {
	top := checkout.Top(dir)
	all, called := rootsUnder(top, cache)
	isModule := func(path string) bool {
		return !slices.Contains(all, path) && (called[path] || containsAny(checkout.Words(top, path), "module", "modules"))
	}
	switch {
	case IsRoot(dir, cache) && !isModule(dir):
		near = []string{dir}
	case dir != top:
		below, _ := rootsUnder(dir, cache)
		near = slices.DeleteFunc(below, isModule)
	}
	for at := dir; len(near) == 0 && at != top && checkout.Within(top, at); at = filepath.Dir(at) {
		if slices.Contains(all, at) {
			near = []string{at}
		}
	}
	if len(near) == 0 {
		return all, all
	}
	return near, slices.Compact(slices.Sorted(slices.Values(slices.Concat(all, near))))
}

// rootsUnder also returns the folders that are called as modules.
func rootsUnder(top string, cache Cache) ([]string, map[string]bool) {
	var dirs []string
	for _, path := range checkout.Search(top, isConfigName) {
		dirs = append(dirs, filepath.Dir(path))
	}
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)

	called, configured, hasBackend, runs := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, dir := range dirs {
		// A broken folder stays a candidate, so that its error is the one shown.
		m, err := loadModule(dir, true, cache)
		configured[dir], hasBackend[dir] = err != nil || m.backend != nil || len(m.providers) > 0, m.backend != nil
		for _, call := range m.calls {
			called[m.calledDir(call)] = true
		}
		for _, b := range m.resources {
			runs[dir] = runs[dir] || IsWorkload(b.labels[0])
		}
	}
	dirs = checkout.Preferring(dirs, func(dir string) bool { return !called[dir] })
	dirs = checkout.Preferring(dirs, func(dir string) bool {
		words := checkout.Words(top, dir)
		return !containsAny(words, "examples", "fixtures", "testdata") && (hasBackend[dir] || !slices.Contains(words, "modules"))
	})
	// A root can leave its provider to the environment. That counts where no other has a workload.
	othersRun := slices.ContainsFunc(slices.Collect(maps.Keys(runs)), func(dir string) bool { return runs[dir] && (configured[dir] || called[dir]) })
	return checkout.Preferring(dirs, func(dir string) bool { return configured[dir] || (runs[dir] && !othersRun) }), called
}

// IsRoot reports whether dir configures a backend or a provider, as a root does.
func IsRoot(dir string, cache Cache) bool {
	m, _ := loadModule(dir, true, cache)
	return m.backend != nil || len(m.providers) > 0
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
	lock, _ := readFile(filepath.Join(dir, ".terraform.lock.hcl"))
	return bytes.Contains(lock, []byte(`"registry.opentofu.org/`)) || slices.ContainsFunc(primary, func(path string) bool {
		return strings.HasSuffix(strings.TrimSuffix(path, ".json"), ".tofu")
	})
}
