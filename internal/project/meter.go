package project

import (
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// An expression can outgrow its own text only through references, functions and
// loops. This file makes references and loops pay as HCL evaluates them.

// The budget travels with the variables, under a name that no expression can spell.
const budgetName = "(budget)"

var budgetType = cty.Capsule("budget", reflect.TypeFor[budget]())

func (b *budget) value() cty.Value { return cty.CapsuleVal(budgetType, b) }

// metered is an operand that is paid for, and is unknown once the budget is spent.
type metered struct {
	*hclsyntax.ParenthesesExpr
	perItem  int     // for what a loop runs over: the steps of one round
	fallback *budget // for an evaluation without variables
}

// UnwrapExpression lets HCL still read the operand as an address or a list.
func (m metered) UnwrapExpression() hcl.Expression { return m.Expression }

func (m metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	b := m.budget(ctx)
	if b == nil {
		return m.Expression.Value(ctx) // outside a loop and without variables, nothing grows
	} else if b.isSpent() {
		return cty.DynamicVal, nil
	}
	value, diags := m.Expression.Value(ctx)
	value = b.admit(value)
	if m.perItem > 0 && !b.affords(times(m.perItem, 1+countOf(value))) {
		return cty.DynamicVal, diags
	}
	return value, diags
}

func (m metered) budget(ctx *hcl.EvalContext) *budget {
	for ; ctx != nil; ctx = ctx.Parent() {
		if found, ok := ctx.Variables[budgetName]; ok {
			return found.EncapsulatedValue().(*budget)
		}
	}
	return m.fallback
}

// countOf is 0 for what is unknown or has no items.
func countOf(value cty.Value) int {
	if !value.IsKnown() || value.IsNull() || !value.CanIterateElements() {
		return 0
	}
	return value.LengthInt()
}

// stepsOf is about the work of evaluating an expression's own text.
func stepsOf(expr hcl.Expression) int {
	extent := expr.Range()
	return 1 + max(0, extent.End.Byte-extent.Start.Byte)/bytesPerStep
}

// meterLoops bounds a file's loops, which run even in defaults and .tfvars files, where no evaluator is at hand.
func meterLoops(node hclsyntax.Node) {
	m := meter{fallback: &budget{}}
	_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node.(type) {
		case *hclsyntax.ForExpr, *hclsyntax.SplatExpr:
			loop := node.(hclsyntax.Expression)
			prepare(loop) // first, so that it sees the operands as they are written
			m.within(loop)
		}
		return nil
	})
}

type meter struct {
	fallback *budget
}

// within meters the operands of an expression in place. Doing so again changes nothing.
func (m meter) within(expr hclsyntax.Expression) {
	switch node := expr.(type) {
	case adapted:
		m.operands(&node.Expression)
	case *hclsyntax.ParenthesesExpr:
		m.operands(&node.Expression)
	case *hclsyntax.TemplateWrapExpr:
		m.operands(&node.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		m.within(node.Tuple)
	case *hclsyntax.UnaryOpExpr:
		m.operands(&node.Val)
	case *hclsyntax.BinaryOpExpr:
		m.operands(&node.LHS, &node.RHS)
	case *hclsyntax.ConditionalExpr:
		m.operands(&node.Condition, &node.TrueResult, &node.FalseResult)
	case *hclsyntax.TemplateExpr:
		m.list(node.Parts)
	case *hclsyntax.TupleConsExpr:
		m.list(node.Exprs)
	case *hclsyntax.FunctionCallExpr:
		m.list(node.Args)
	case *hclsyntax.ObjectConsExpr:
		for i := range node.Items {
			m.operands(&node.Items[i].KeyExpr, &node.Items[i].ValueExpr)
		}
	case *hclsyntax.ObjectConsKeyExpr:
		if key, isComputed := node.Wrapped.(adapted); isComputed {
			m.within(key)
		}
	case *hclsyntax.IndexExpr: // only the item that is picked is paid for
		m.within(node.Collection)
		m.operands(&node.Key)
	case *hclsyntax.RelativeTraversalExpr:
		m.within(node.Source)
	case *hclsyntax.SplatExpr:
		m.wrap(&node.Source, stepsOf(node.Each))
		m.within(node.Each)
	case *hclsyntax.ForExpr:
		const stepsPerRound = 4
		m.wrap(&node.CollExpr, stepsPerRound+stepsOf(node)-stepsOf(node.CollExpr))
		m.operands(&node.KeyExpr, &node.ValExpr, &node.CondExpr)
	}
}

func (m meter) list(operands []hclsyntax.Expression) {
	for i := range operands {
		m.operands(&operands[i])
	}
}

func (m meter) operands(operands ...*hclsyntax.Expression) {
	for _, operand := range operands {
		if mayBeLarge(*operand) {
			m.wrap(operand, 0)
		} else {
			m.within(*operand)
		}
	}
}

func (m meter) wrap(operand *hclsyntax.Expression, perItem int) {
	if _, done := (*operand).(metered); !done {
		m.within(*operand)
		*operand = metered{&hclsyntax.ParenthesesExpr{Expression: *operand, SrcRange: (*operand).Range()}, max(0, perItem), m.fallback}
	}
}

func mayBeLarge(expr hclsyntax.Expression) bool {
	const manyItems = 100
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr:
		return true
	case *hclsyntax.TupleConsExpr:
		return len(expr.Exprs) > manyItems
	case *hclsyntax.ObjectConsExpr:
		return len(expr.Items) > manyItems
	}
	return false
}
