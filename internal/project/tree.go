package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// tree is a module at its place among the calls. Instances are not told apart here.
type tree struct {
	*module
	prefix   string // "" for the root, then "module.a.", "module.a.module.b." and so on
	key      string // the same path as init records it: "a.b"
	call     *block
	parent   *tree
	children map[string]*tree // lacks remote modules that init has not downloaded
}

type treeLoader struct {
	tofu      bool
	installed map[string]string // folders of downloaded modules, by key
	parsed    map[string]*module
	count     int
	unread    []string
}

// installedModules reads init's record of the modules it has downloaded.
func installedModules(rootDir, dataDir string) map[string]string {
	if dataDir == "" {
		return nil
	}
	var manifest struct{ Modules []struct{ Key, Dir string } }
	data, err := os.ReadFile(filepath.Join(dataDir, "modules", "modules.json"))
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		return nil
	}
	dirs := map[string]string{}
	for _, entry := range manifest.Modules {
		dirs[entry.Key] = resolve(rootDir, entry.Dir)
	}
	return dirs
}

func resolve(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

func (l *treeLoader) load(t *tree, dir string) error {
	if t.module = l.parsed[dir]; t.module == nil {
		m, err := loadModule(dir, l.tofu)
		if err != nil {
			return err
		}
		t.module, l.parsed[dir] = m, m
	}

	t.children = map[string]*tree{}
	for _, name := range slices.Sorted(maps.Keys(t.calls)) {
		child := &tree{prefix: t.prefix + "module." + name + ".", key: name, call: t.calls[name], parent: t}
		if t.key != "" {
			child.key = t.key + "." + name
		}
		childDir := cmp.Or(t.calledDir(child.call), l.installed[child.key])
		if childDir == "" {
			l.unread = append(l.unread, t.prefix+"module."+name)
			continue
		}
		if err := l.admit(child, childDir); err != nil {
			return err
		}
		if err := l.load(child, childDir); err != nil {
			return err
		}
		t.children[name] = child
	}
	return nil
}

func (l *treeLoader) admit(child *tree, dir string) error {
	refuse := func(fix, format string, args ...any) error {
		return &Error{Place: child.call.place, Summary: fmt.Sprintf(format, args...), Fix: fix}
	}
	name := child.call.labels[0]
	if !exists(dir) {
		return refuse("Correct its source.", "The folder of module %q, %s, does not exist.", name, child.call.literal("source"))
	}
	depth := 0
	for ancestor := child.parent; ancestor != nil; ancestor = ancestor.parent {
		if depth++; ancestor.dir == dir {
			return refuse("Remove the call that closes the circle.", "Module %q ends up calling itself.", name)
		}
	}
	if l.count++; depth > maxModuleDepth || l.count > maxModules {
		return refuse("Split the project.", "Modules are limited to %d levels and %d calls.", maxModuleDepth, maxModules)
	}
	return nil
}

// walk visits t and every module below it, in a fixed order.
func (t *tree) walk(visit func(*tree)) {
	visit(t)
	for _, name := range slices.Sorted(maps.Keys(t.children)) {
		t.children[name].walk(visit)
	}
}
