package project

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// graph holds who depends on whom. Nodes are addresses without instance keys:
// resources, variables, locals, outputs and providers, and for each module
// call its start (count, for_each, depends_on) and its whole.
type graph struct {
	dependents map[string][]string
	reached    map[string]map[string]string // what reach gave for single nodes
	// workspaceUse is the first place that refers to terraform.workspace.
	workspaceUse diag.Place
	// undeclared has the first reference to a variable or a local that does not exist.
	undeclared []*diag.Error
}

func startOf(t *tree) string { return t.prefix + "(start)" }

func newGraph(root *tree) *graph {
	g := &graph{dependents: map[string][]string{}, reached: map[string]map[string]string{}}
	root.walk(g.addModule)
	// Sorted, so that the same chain explains a node in every run.
	for node, dependents := range g.dependents {
		slices.Sort(dependents)
		g.dependents[node] = slices.Compact(dependents)
	}
	return g
}

func (g *graph) link(dependency, dependent string) {
	g.dependents[dependency] = append(g.dependents[dependency], dependent)
}

func (g *graph) addModule(t *tree) {
	whole := strings.TrimSuffix(t.prefix, ".")
	member := func(name string, references []hcl.Traversal) {
		g.linkReferences(t, references, t.prefix+name)
		if t.parent != nil {
			g.link(startOf(t), t.prefix+name)
			g.link(t.prefix+name, whole)
		}
	}
	for key, resource := range t.resources {
		member(key, resource.references())
		if owner, provider := t.findProvider(providerKey(resource)); owner != nil {
			g.link(owner.prefix+"provider."+provider, t.prefix+key)
		}
	}
	for name, expr := range t.locals {
		member("local."+name, expr.Variables())
	}
	for name, output := range t.outputs {
		member("output."+name, output.references())
	}
	for name, variable := range t.variables {
		member("var."+name, variable.references())
	}
	for key, provider := range t.providers {
		g.linkReferences(t, provider.references(), t.prefix+"provider."+key)
	}
	for name, call := range t.calls {
		child, isRead := t.children[name]
		if !isRead {
			member("module."+name, call.references())
			continue
		}
		member("module."+name, nil)
		if t.parent != nil {
			g.link(startOf(t), startOf(child))
		}
		g.link(startOf(child), t.prefix+"module."+name)
		for _, lifecycle := range call.inner("lifecycle") {
			g.linkReferences(t, lifecycle.references(), startOf(child))
		}
		for attr, expr := range call.attrs {
			switch attr {
			case "count", "for_each", "depends_on":
				g.linkReferences(t, referencesOf(attr, expr), startOf(child))
			case "source", "version", "providers":
			default:
				g.linkReferences(t, expr.Variables(), child.prefix+"var."+attr)
			}
		}
	}
}

func (g *graph) linkReferences(t *tree, references []hcl.Traversal, dependent string) {
	for _, reference := range references {
		place := placeOf(reference.SourceRange())
		if isWorkspace(reference) && (g.workspaceUse.File == "" || place.Before(g.workspaceUse)) {
			g.workspaceUse = place
		}
		path := names(reference)
		if node := nodeFor(t, path); node != "" && node != dependent {
			g.link(node, dependent)
		}
		// In JSON, text that is no template can look like one.
		if len(path) > 1 && isAttr(reference[1]) && !strings.HasSuffix(place.File, ".json") &&
			((path[0] == "var" && t.variables[path[1]] == nil) || (path[0] == "local" && t.locals[path[1]] == nil)) &&
			(g.undeclared == nil || place.Before(g.undeclared[0].Place)) {
			g.undeclared = []*diag.Error{{Place: place, Summary: path[0] + "." + path[1] + " is not declared.", Fix: "Correct the name, or declare it."}}
		}
	}
}

func isAttr(step hcl.Traverser) bool {
	_, ok := step.(hcl.TraverseAttr)
	return ok
}

// nodeFor may name a node that does not exist, such as each.key. That edge is never followed.
func nodeFor(t *tree, path []string) string {
	length := 2
	switch path[0] {
	case "resource":
		path = path[1:]
	case "data", "ephemeral":
		length = 3
	case "module":
		if len(path) > 2 && t.children[path[1]] != nil && t.children[path[1]].outputs[path[2]] != nil {
			return t.children[path[1]].prefix + "output." + path[2]
		}
	}
	if len(path) < length {
		return ""
	}
	return t.prefix + strings.Join(path[:length], ".")
}

// findProvider follows a provider's name up through the module calls to the
// module that configures it, or nil, and returns its key there.
func (t *tree) findProvider(key string) (*tree, string) {
	for ; t != nil; t = t.parent {
		if b := t.providers[key]; b != nil && (t.parent == nil || !isProxy(b)) {
			return t, key
		}
		if t.call != nil {
			key = t.call.passedProvider(key)
		}
	}
	return nil, key
}

// passedProvider is the caller's key for a provider of the module that b calls.
func (b *block) passedProvider(key string) string {
	if expr := b.attrs["providers"]; expr != nil {
		passed, _ := hcl.ExprMap(expr)
		for _, pair := range passed {
			if strings.Join(addressIn(pair.Key), ".") == key {
				return strings.Join(addressIn(pair.Value), ".")
			}
		}
	}
	return key
}

// provider is findProvider for an instance of a module. A provider that none configures is an empty block of the root.
func (s *scope) provider(key string) (*scope, *block, string) {
	owner, key := s.tree.findProvider(key)
	if owner == nil {
		return s.root, &block{}, key
	}
	for s.tree != owner {
		s = s.caller
	}
	return s, owner.providers[key], key
}

// isProxy reports whether a module's provider block only stands for one that the caller passes in.
func isProxy(provider *block) bool {
	for name := range provider.attrs {
		if name != "alias" && name != "version" {
			return false
		}
	}
	return len(provider.nested) == 0
}

// reach returns every node that depends on one of the seeds, each with the
// node through which it was first reached. Seeds map to "".
func (g *graph) reach(seeds []string) map[string]string {
	through := map[string]string{}
	for _, seed := range seeds {
		through[seed] = ""
	}
	for queue := slices.Clone(seeds); len(queue) > 0; queue = queue[1:] {
		for _, dependent := range g.dependents[queue[0]] {
			if _, seen := through[dependent]; !seen {
				through[dependent] = queue[0]
				queue = append(queue, dependent)
			}
		}
	}
	return through
}

func (g *graph) dependsOn(dependent, dependency string) bool {
	if g.reached[dependency] == nil {
		g.reached[dependency] = g.reach([]string{dependency})
	}
	_, found := g.reached[dependency][dependent]
	return found
}

// feeds reports whether a container's workload, or its task definition, depends on a node.
func (g *graph) feeds(dependency string, slot ContainerRef) bool {
	return g.dependsOn(slot.configAddress, dependency) || g.dependsOn(slot.definedAt, dependency)
}
