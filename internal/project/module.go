package project

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/diag"
)

// module is the configuration in one folder. Blocks are keyed by their name;
// resources by type.name or data.type.name, providers by name or name.alias.
type module struct {
	dir       string
	variables map[string]*block
	locals    map[string]hcl.Expression
	outputs   map[string]*block
	resources map[string]*block
	calls     map[string]*block
	providers map[string]*block
	moves     []*block
	removals  []*block
	imports   []*block
	backend   *block
	versions  []requiredVersion
	size      int // of all its blocks

	requiredProviders []string // by their local names

	physical string            // kept for physicalDir
	sources  map[string]string // kept for calledDir
}

// Cache keeps the modules that have been read, for reading several roots of a checkout in a row. A nil one keeps nothing.
type Cache map[string]loadedModule

type loadedModule struct {
	*module
	file *block // instead, for a Terragrunt file
	err  error
}

func newModule(dir string) *module {
	return &module{
		dir: dir, variables: map[string]*block{}, locals: map[string]hcl.Expression{}, outputs: map[string]*block{},
		resources: map[string]*block{}, calls: map[string]*block{}, providers: map[string]*block{}, sources: map[string]string{},
	}
}

// loadModule returns as much as could be read even when it fails.
func loadModule(dir string, tofu bool, cache Cache) (*module, error) {
	primary, overrides := configFiles(dir, tofu)
	paths := slices.Concat(primary, overrides)
	// By its files, which mostly are the same to Terraform and to OpenTofu.
	key := dir + "\x00" + strings.Join(paths, "\x00")
	if loaded, ok := cache[key]; ok {
		return loaded.module, loaded.err
	}
	m := newModule(dir)
	var first error
	for i, file := range parseFiles(paths) {
		if file.err == nil {
			file.err = m.load(file.body, i >= len(primary))
		}
		first = cmp.Or(first, file.err)
	}
	if cache != nil {
		cache[key] = loadedModule{module: m, err: first}
	}
	return m, first
}

func (m *module) load(body hcl.Body, isOverride bool) error {
	named, typed := []string{"name"}, []string{"type", "name"}
	// Other blocks are left to Terraform, which may be newer than this reader.
	content, _, diags := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "terraform"}, {Type: "locals"}, {Type: "moved"}, {Type: "removed"}, {Type: "import"},
		{Type: "variable", LabelNames: named}, {Type: "output", LabelNames: named},
		{Type: "module", LabelNames: named}, {Type: "provider", LabelNames: named},
		{Type: "resource", LabelNames: typed}, {Type: "data", LabelNames: typed}, {Type: "ephemeral", LabelNames: typed},
	}})
	if err := firstError(diags); err != nil {
		return err
	}
	for _, source := range content.Blocks {
		if err := m.add(source, isOverride); err != nil {
			return err
		}
	}
	return nil
}

func (m *module) add(source *hcl.Block, isOverride bool) error {
	b := newBlock(source)
	key := strings.Join(b.labels, ".")
	m.size += b.size
	var into map[string]*block
	switch b.kind {
	case "terraform":
		m.addRequiredVersion(b, isOverride)
		m.addRequiredProviders(b)
		return m.addBackend(source.Body, isOverride)
	case "locals":
		return m.addLocals(source.Body, isOverride)
	case "moved":
		if isOverride {
			return cannotOverride(b.place, "A moved block")
		}
		m.moves = append(m.moves, b)
		return nil
	case "removed":
		m.removals = append(m.removals, b)
		return nil
	case "import":
		m.imports = append(m.imports, b)
		return nil
	case "variable":
		into = m.variables
	case "output":
		into = m.outputs
	case "module":
		into = m.calls
	case "provider":
		into, key = m.providers, strings.TrimSuffix(key+"."+b.literal("alias"), ".")
	case "resource":
		into = m.resources
	default:
		into, key = m.resources, b.kind+"."+key
	}

	earlier, declared := into[key]
	name := strings.TrimPrefix(key, b.kind+".")
	switch {
	case declared && isOverride:
		return earlier.override(b)
	case declared:
		return declaredTwice(b.place, earlier.place, b.kind+" "+name)
	case isOverride && (b.kind != "provider" || key != b.labels[0]): // a default provider needs no block
		return nothingToOverride(b.place, b.kind, name)
	}
	into[key] = b
	return nil
}

func declaredTwice(place, earlier diag.Place, what string) error {
	return &diag.Error{
		Place: place, Summary: fmt.Sprintf("The %s is declared twice.", what),
		Detail: fmt.Sprintf("The other is in %s, line %d.", filepath.Base(earlier.File), earlier.Line),
		Fix:    "Rename or remove one of them, then run again.",
	}
}

func (m *module) addLocals(body hcl.Body, isOverride bool) error {
	attrs, diags := body.JustAttributes()
	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		place := placeOf(attrs[name].Range)
		switch earlier, declared := m.locals[name]; {
		case declared && !isOverride:
			return declaredTwice(place, placeOf(earlier.Range()), "local value "+name)
		case !declared && isOverride:
			return nothingToOverride(place, "local value", name)
		}
		m.locals[name] = attrs[name].Expr
	}
	return firstError(diags)
}

func (m *module) addBackend(terraform hcl.Body, isOverride bool) error {
	content, _, diags := terraform.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"},
	}})
	for _, source := range content.Blocks {
		b := newBlock(source)
		if m.backend != nil && (!isOverride || m.backend.place.File == b.place.File) {
			return declaredTwice(b.place, m.backend.place, "backend")
		}
		m.backend = b
	}
	return firstError(diags)
}

// expressions lists the locals and the inputs of the module calls, where environments are usually told apart.
func (m *module) expressions() []hcl.Expression {
	found := slices.Collect(maps.Values(m.locals))
	for _, b := range slices.Concat(slices.Collect(maps.Values(m.calls)), slices.Collect(maps.Values(m.providers))) {
		found = slices.AppendSeq(found, maps.Values(b.attrs))
	}
	return found
}

// physicalDir is the folder behind any links, from which Terraform follows a path that starts with "..".
func (m *module) physicalDir() string {
	if m.physical == "" {
		absolute, _ := filepath.Abs(m.dir) // fails only without a working folder
		m.physical = checkout.Physical(cmp.Or(absolute, m.dir))
	}
	return m.physical
}

// calledDir is the folder that a module call names, or "" for a module that
// init has to find: a remote one, or one whose source has variables.
func (m *module) calledDir(call *block) string {
	source := strings.ReplaceAll(call.literal("source"), `\`, "/")
	if !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") {
		return ""
	}
	if _, seen := m.sources[source]; !seen {
		m.sources[source] = m.spell(checkout.Physical(filepath.Join(m.physicalDir(), source)))
	}
	return m.sources[source]
}

// spell names a folder by way of the module's own, so that a checkout that lies behind a link keeps the name it was given.
func (m *module) spell(physicalDir string) string {
	below, err := filepath.Rel(m.physicalDir(), physicalDir)
	if spelled := (module{dir: filepath.Join(m.dir, below)}); err == nil && spelled.physicalDir() == physicalDir {
		return spelled.dir
	}
	return physicalDir
}

// providerKey names the provider configuration that a resource uses.
func providerKey(resource *block) string {
	implied, _, _ := strings.Cut(resource.labels[0], "_")
	return cmp.Or(strings.Join(resource.staticNames("provider"), "."), implied)
}

// override merges in a block of an override file: attributes one by one, nested
// blocks by whole type, and lifecycle by its attributes again.
func (b *block) override(with *block) error {
	if expr, ok := with.attrs["depends_on"]; ok && len(referencesOf("depends_on", expr)) > 0 {
		return cannotOverride(placeOf(expr.Range()), "depends_on")
	}
	if rules := with.inner("validation"); b.kind == "variable" && len(rules) > 0 {
		return cannotOverride(rules[0].place, "A validation block")
	}
	lifecycle := mergedLifecycle(slices.Concat(b.inner("lifecycle"), with.inner("lifecycle")))
	dependsOn := b.attrs["depends_on"]

	for _, child := range with.nested {
		delete(b.attrs, child.name())
	}
	maps.Copy(b.attrs, with.attrs)
	b.nested = slices.DeleteFunc(b.nested, func(own *block) bool { return with.has(own.name()) })
	b.nested = append(b.nested, with.nested...)

	if dependsOn != nil { // an empty list replaces nothing
		b.attrs["depends_on"] = dependsOn
	}
	if lifecycle != nil {
		delete(b.attrs, "lifecycle")
		b.nested = append(slices.DeleteFunc(b.nested, func(own *block) bool { return own.kind == "lifecycle" }), lifecycle)
	}
	b.size += with.size
	return nil
}

func mergedLifecycle(blocks []*block) *block {
	if len(blocks) == 0 {
		return nil
	}
	merged := &block{kind: "lifecycle", place: blocks[0].place, attrs: map[string]hcl.Expression{}}
	for _, b := range blocks {
		for name, expr := range b.attrs {
			if items, diags := hcl.ExprList(expr); diags.HasErrors() || len(items) > 0 {
				merged.attrs[name] = expr
			}
		}
		merged.nested = append(merged.nested, b.nested...)
	}
	return merged
}

func cannotOverride(place diag.Place, what string) error {
	return &diag.Error{Place: place, Summary: what + " is not allowed in an override file.", Fix: "Move it to an ordinary .tf file."}
}

func nothingToOverride(place diag.Place, kind, name string) error {
	return &diag.Error{
		Place: place, Summary: fmt.Sprintf("There is no %s %s for this file to override.", kind, name),
		Fix: "Declare it in an ordinary .tf file, or remove it here.",
	}
}
