package project

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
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
	backend   *block
}

// loadModule returns as much as could be read even when it fails.
func loadModule(dir string, tofu bool) (*module, error) {
	m := &module{
		dir: dir, variables: map[string]*block{}, locals: map[string]hcl.Expression{}, outputs: map[string]*block{},
		resources: map[string]*block{}, calls: map[string]*block{}, providers: map[string]*block{},
	}
	primary, overrides := configFiles(dir, tofu)
	var first error
	for i, path := range append(primary, overrides...) {
		if err := m.load(path, i >= len(primary)); first == nil {
			first = err
		}
	}
	return m, first
}

func (m *module) load(path string, isOverride bool) error {
	body, err := parseFile(path)
	if err != nil {
		return err
	}
	named, typed := []string{"name"}, []string{"type", "name"}
	// Other blocks are left to Terraform, which may be newer than this reader.
	content, _, diags := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "terraform"}, {Type: "locals"}, {Type: "moved"},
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
	var into map[string]*block
	switch b.kind {
	case "terraform":
		return m.addBackend(source.Body)
	case "locals":
		maps.Copy(m.locals, b.attrs)
		return nil
	case "moved":
		m.moves = append(m.moves, b)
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
	switch {
	case !declared:
		into[key] = b
	case isOverride:
		earlier.override(b)
	default:
		return &Error{
			Place: b.place, Summary: fmt.Sprintf("The %s %s is declared twice.", b.kind, key),
			Fix: "Rename or remove one of them, then run again.",
		}
	}
	return nil
}

func (m *module) addBackend(terraform hcl.Body) error {
	content, _, diags := terraform.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"},
	}})
	for _, source := range content.Blocks {
		m.backend = newBlock(source)
	}
	return firstError(diags)
}

// calledDir is the folder that a module call names, or "" for a module that init has to download.
func (m *module) calledDir(call *block) string {
	source := strings.ReplaceAll(call.literal("source"), `\`, "/")
	if !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") {
		return ""
	}
	return filepath.Join(m.dir, source)
}

// providerKey names the provider configuration that a resource uses.
func providerKey(resource *block) string {
	if chosen := resource.staticNames("provider"); len(chosen) > 0 {
		return strings.Join(chosen, ".")
	}
	implied, _, _ := strings.Cut(resource.labels[0], "_")
	return implied
}
