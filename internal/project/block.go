package project

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// block is an HCL block read without a provider's schema. In JSON files nested
// blocks look like attributes; dig treats both alike.
type block struct {
	kind   string
	labels []string
	place  diag.Place
	attrs  map[string]hcl.Expression
	nested []*block
	size   int // about the steps that going through it takes
}

func newBlock(source *hcl.Block) *block {
	b := &block{kind: source.Type, labels: source.Labels, place: placeOf(source.DefRange), attrs: map[string]hcl.Expression{}, size: 1}
	add := func(name string, expr hcl.Expression) {
		b.attrs[name] = expr
		b.size += stepsOf(expr)
	}
	native, isNative := source.Body.(*hclsyntax.Body)
	if !isNative {
		attrs, _ := source.Body.JustAttributes() // of a name that is there twice, the first counts
		for name, attr := range attrs {
			add(name, attr.Expr)
		}
		return b
	}
	for name, attr := range native.Attributes {
		add(name, attr.Expr)
	}
	for _, child := range native.Blocks {
		nested := newBlock(child.AsHCLBlock())
		b.nested, b.size = append(b.nested, nested), b.size+nested.size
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

// inner lists the nested blocks of one type, in either syntax.
func (b *block) inner(kind string) []*block {
	found := slices.DeleteFunc(slices.Clone(b.nested), func(c *block) bool { return c.kind != kind })
	expr, ok := b.attrs[kind]
	if !ok {
		return found
	}
	objects, _ := hcl.ExprList(expr)
	for _, object := range append(objects, expr) {
		if pairs, diags := hcl.ExprMap(object); !diags.HasErrors() {
			child := &block{kind: kind, place: placeOf(object.Range()), attrs: map[string]hcl.Expression{}}
			for _, pair := range pairs {
				name, _ := pair.Key.Value(nil)
				child.attrs[partialOf(name).text()] = pair.Value
			}
			found = append(found, child)
		}
	}
	return found
}

// has reports whether the block sets a name, as an attribute or as a nested block.
func (b *block) has(name string) bool {
	return b.attrs[name] != nil || slices.ContainsFunc(b.nested, func(c *block) bool { return c.name() == name })
}

// references lists what the block refers to, at any depth, in no fixed order.
func (b *block) references() []hcl.Traversal {
	var found []hcl.Traversal
	for name, expr := range b.attrs {
		found = append(found, referencesOf(name, expr)...)
	}
	for _, child := range b.nested {
		found = append(found, child.references()...)
	}
	if b.attrs["lifecycle"] != nil { // in JSON
		for _, lifecycle := range b.inner("lifecycle") {
			found = append(found, lifecycle.references()...)
		}
	}
	return found
}

func referencesOf(name string, expr hcl.Expression) []hcl.Traversal {
	found := expr.Variables()
	if name == "depends_on" || name == "replace_triggered_by" {
		items, _ := hcl.ExprList(expr)
		for _, item := range items {
			found = append(found, quotedReferences(item)...)
		}
	}
	return found
}

// quotedReferences reads an address in quotes, as JSON and old projects have them.
func quotedReferences(expr hcl.Expression) []hcl.Traversal {
	if native, ok := expr.(hclsyntax.Expression); ok && !isLiteral(native) {
		return nil
	}
	value, _ := expr.Value(nil)
	text, _ := asString(value)
	if nestsTooDeep([]byte(text)) {
		return nil
	}
	address, diags := hclsyntax.ParseExpression([]byte(text), expr.Range().Filename, expr.Range().Start)
	if diags.HasErrors() {
		return nil
	}
	return address.Variables()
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
	return addressIn(expr)
}

func addressIn(expr hcl.Expression) []string {
	if quoted := quotedReferences(expr); len(quoted) == 1 {
		return names(quoted[0])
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
	return partialOf(value).text()
}
