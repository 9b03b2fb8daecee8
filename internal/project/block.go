package project

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// block is an HCL block read without a provider's schema. In JSON files nested
// blocks look like attributes; dig treats both alike.
type block struct {
	kind   string
	labels []string
	place  Place
	attrs  map[string]hcl.Expression
	nested []*block
}

func newBlock(source *hcl.Block) *block {
	b := &block{kind: source.Type, labels: source.Labels, place: placeOf(source.DefRange), attrs: map[string]hcl.Expression{}}
	// A native body reports its nested blocks as errors here, and still returns the attributes.
	attrs, _ := source.Body.JustAttributes()
	for name, attr := range attrs {
		b.attrs[name] = attr.Expr
	}
	if native, ok := source.Body.(*hclsyntax.Body); ok {
		for _, child := range native.Blocks {
			b.nested = append(b.nested, newBlock(child.AsHCLBlock()))
		}
	}
	return b
}

// name is the block's type, or for a dynamic block the type that it makes.
func (b *block) name() string {
	if b.kind == "dynamic" && len(b.labels) == 1 {
		return b.labels[0]
	}
	return b.kind
}

func (b *block) child(kind string) *block {
	if i := slices.IndexFunc(b.nested, func(c *block) bool { return c.kind == kind }); i >= 0 {
		return b.nested[i]
	}
	return nil
}

// has reports whether the block sets a name, as an attribute or as a nested block.
func (b *block) has(name string) bool {
	return b.attrs[name] != nil || slices.ContainsFunc(b.nested, func(c *block) bool { return c.name() == name })
}

// override merges in a block of an override file: attributes one by one,
// nested blocks by whole type.
func (b *block) override(with *block) {
	for _, child := range with.nested {
		delete(b.attrs, child.name())
	}
	maps.Copy(b.attrs, with.attrs)
	b.nested = slices.DeleteFunc(b.nested, func(own *block) bool { return with.has(own.name()) })
	b.nested = append(b.nested, with.nested...)
}

// references lists what the block refers to, at any depth, in a fixed order.
func (b *block) references() []hcl.Traversal {
	var found []hcl.Traversal
	for _, name := range slices.Sorted(maps.Keys(b.attrs)) {
		found = append(found, referencesOf(name, b.attrs[name])...)
	}
	for _, child := range b.nested {
		found = append(found, child.references()...)
	}
	return found
}

func referencesOf(name string, expr hcl.Expression) []hcl.Traversal {
	found := expr.Variables()
	if name == "depends_on" && len(found) == 0 {
		// In JSON these are plain strings, not templates.
		items, _ := hcl.ExprList(expr)
		for _, item := range items {
			if traversal, diags := hcl.AbsTraversalForExpr(item); !diags.HasErrors() {
				found = append(found, traversal)
			}
		}
	}
	return found
}

// names returns the dotted names of a traversal, without its index steps.
func names(traversal hcl.Traversal) []string {
	var parts []string
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			parts = append(parts, step.Name)
		case hcl.TraverseAttr:
			parts = append(parts, step.Name)
		}
	}
	return parts
}

// staticNames reads an attribute that is an address, such as provider = google.eu.
func (b *block) staticNames(attr string) []string {
	expr, ok := b.attrs[attr]
	if !ok {
		return nil
	}
	traversal, _ := hcl.AbsTraversalForExpr(expr)
	return names(traversal)
}

// literal reads an attribute that may refer to nothing. It is empty if the attribute is absent.
func (b *block) literal(attr string) string {
	expr, ok := b.attrs[attr]
	if !ok {
		return ""
	}
	value, _ := expr.Value(nil)
	text, _ := asString(value)
	return text
}
