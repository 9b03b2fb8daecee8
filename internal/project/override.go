package project

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfhatch/tfhatch/internal/diag"
)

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
