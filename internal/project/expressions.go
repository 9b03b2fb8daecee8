package project

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// HCL evaluates expressions. This file adapts them to partial strings: a template
// leaves a hole for what is unknown, and whatever decides by a text, such as a
// comparison, an index or most functions, sees a partial string as unknown.

// adapted is an operand whose value is changed on its way to the operator. As
// parentheses, it leaves the operand visible to HCL's own walks.
type adapted struct {
	*hclsyntax.ParenthesesExpr
	change func(cty.Value) cty.Value
}

func (a adapted) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := a.Expression.Value(ctx)
	return a.change(value), diags
}

func adapt(operand *hclsyntax.Expression, change func(cty.Value) cty.Value) {
	if _, done := (*operand).(adapted); !done && *operand != nil && !isLiteral(*operand) {
		*operand = adapted{&hclsyntax.ParenthesesExpr{Expression: *operand, SrcRange: (*operand).Range()}, change}
	}
}

func isLiteral(expr hclsyntax.Expression) bool {
	template, isTemplate := expr.(*hclsyntax.TemplateExpr)
	_, isValue := expr.(*hclsyntax.LiteralValueExpr)
	return isValue || (isTemplate && template.IsStringLiteral())
}

// prepare adapts an expression in place, and returns the names of the functions that it calls.
func prepare(expr hclsyntax.Expression) (functions []string) {
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.TemplateExpr:
			for i, part := range node.Parts {
				adapt(&node.Parts[i], holeIfUnknown(part))
			}
		case *hclsyntax.BinaryOpExpr:
			adapt(&node.LHS, comparedWith(node.RHS))
			adapt(&node.RHS, comparedWith(node.LHS))
		case *hclsyntax.UnaryOpExpr:
			adapt(&node.Val, unknownIfPartial)
		case *hclsyntax.ConditionalExpr:
			adapt(&node.Condition, unknownIfPartial)
		case *hclsyntax.IndexExpr:
			adapt(&node.Key, unknownIfPartial)
		case *hclsyntax.ForExpr:
			adapt(&node.KeyExpr, unknownIfPartial)
			adapt(&node.CondExpr, unknownIfPartial)
		case *hclsyntax.ObjectConsKeyExpr:
			if hcl.ExprAsKeyword(node.Wrapped) == "" {
				adapt(&node.Wrapped, unknownIfPartial)
			}
		case *hclsyntax.FunctionCallExpr:
			functions = append(functions, node.Name)
			prepareArguments(node)
		}
		return nil
	})
	return functions
}

func prepareArguments(call *hclsyntax.FunctionCallExpr) {
	for i, arg := range call.Args {
		switch name := call.Name; {
		case name == "format" && i > 0 && !call.ExpandFinal:
			adapt(&call.Args[i], holeIfUnknown(arg))
		case name == "coalesce":
			adapt(&call.Args[i], blurUnlessText)
		case (name == "lookup" || name == "element") && i == 1, !passesTextOn(name):
			adapt(&call.Args[i], unknownIfPartial)
		}
	}
}

// passesTextOn holds for the functions that never look into the strings they are given.
func passesTextOn(function string) bool {
	return slices.Contains([]string{
		"can", "concat", "element", "flatten", "join", "jsonencode", "lookup", "lower", "merge", "nonsensitive", "one",
		"sensitive", "tolist", "tomap", "tostring", "trimspace", "try", "values",
	}, function)
}

func holeIfUnknown(part hclsyntax.Expression) func(cty.Value) cty.Value {
	return func(value cty.Value) cty.Value {
		if value.IsKnown() {
			return value
		}
		name := "…" // also for a module's input, which would pass for a root variable
		if reference, ok := part.(*hclsyntax.ScopeTraversalExpr); ok && reference.Traversal.RootName() != "var" {
			name = strings.Join(names(reference.Traversal), ".")
		}
		return hole(computedHole + name).value()
	}
}

// comparedWith lets a partial string with some text be compared with "" and null, from which it surely differs.
func comparedWith(other hclsyntax.Expression) func(cty.Value) cty.Value {
	if isLiteral(other) {
		if value, _ := other.Value(nil); partialOf(value) == "" {
			return blurUnlessText
		}
	}
	return unknownIfPartial
}

func blurUnlessText(value cty.Value) cty.Value {
	if value.Type() == cty.String && !partialOf(value).hasText() {
		return unknownIfPartial(value)
	}
	return value
}

// native gives an expression of a JSON file in the native syntax.
func native(expr hcl.Expression) hclsyntax.Expression {
	if same, ok := expr.(hclsyntax.Expression); ok {
		return same
	}
	if items, diags := hcl.ExprList(expr); !diags.HasErrors() {
		return &hclsyntax.TupleConsExpr{SrcRange: expr.Range(), Exprs: lists.Map(items, native)}
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: expr.Range()}
		for _, pair := range pairs {
			key := &hclsyntax.ObjectConsKeyExpr{Wrapped: native(pair.Key), ForceNonLiteral: true}
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: key, ValueExpr: native(pair.Value)})
		}
		return object
	}
	value, _ := expr.Value(nil)
	if value.Type() == cty.String && !value.IsNull() && strings.Contains(value.AsString(), "{") {
		text := value.AsString()
		if value = cty.DynamicVal; !nestsTooDeep([]byte(text)) {
			if template, diags := hclsyntax.ParseTemplate([]byte(text), expr.Range().Filename, expr.Range().Start); !diags.HasErrors() {
				return template
			}
		}
	}
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: expr.Range()}
}

// alternatives lists what a conditional, try or coalesce chooses from. Any other expression is its own only one.
func alternatives(expr hclsyntax.Expression) []hclsyntax.Expression {
	switch expr := expr.(type) {
	case adapted:
		return alternatives(expr.Expression)
	case *hclsyntax.ParenthesesExpr:
		return alternatives(expr.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return alternatives(expr.Wrapped)
	case *hclsyntax.ConditionalExpr:
		return append(alternatives(expr.TrueResult), alternatives(expr.FalseResult)...)
	case *hclsyntax.FunctionCallExpr:
		if (expr.Name == "try" || expr.Name == "coalesce") && len(expr.Args) > 0 {
			return slices.Concat(lists.Map(expr.Args, alternatives)...)
		}
	}
	return []hclsyntax.Expression{expr}
}
