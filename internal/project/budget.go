package project

import (
	"math"
	"reflect"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// budget bounds the work of evaluation. A few lines can describe a value larger
// than any memory, so each value is paid for as it is handed on. A clock would
// make the result differ from run to run.
type budget struct {
	spent int
}

func (b *budget) isSpent() bool { return b.spent >= maxSteps }

// affords books the steps of work that is yet to be done, if there is room for all of them.
func (b *budget) affords(steps int) bool {
	if steps > maxSteps-b.spent {
		return false
	}
	b.spent += steps
	return true
}

// admit pays for a value, and gives an unknown one if it is too large.
func (b *budget) admit(value cty.Value) cty.Value {
	if b.isSpent() {
		return cty.DynamicVal
	}
	size := sizeOf(value)
	if b.spent += min(size, maxValueSize); size > maxValueSize {
		return cty.DynamicVal
	}
	return value
}

// isHugeNumber holds for one such as 1e99999999, which is quick to make and takes hours to print.
func isHugeNumber(value cty.Value) bool {
	if value.Type() != cty.Number || !value.IsKnown() || value.IsNull() {
		return false
	}
	const bitsPerDigit = 4
	exponent := value.AsBigFloat().MantExp(nil)
	return max(exponent, -exponent) > maxDigits*bitsPerDigit
}

// times multiplies steps without overflow: all that is past the budget is alike.
func times(a, b int) int { return int(math.Min(float64(a)*float64(b), maxSteps+1)) }

// sizeOf is about the work of going through a value: a step for each item and
// for every few bytes. It stops counting past maxValueSize.
func sizeOf(value cty.Value) int {
	var size valueSize
	size.add(value, 0, 1)
	return int(size)
}

type valueSize int

func (s *valueSize) isTooLarge(depth int) bool {
	if depth > maxValueDepth {
		*s = maxValueSize + 1
	}
	return *s > maxValueSize
}

func (s *valueSize) add(value cty.Value, depth, weight int) {
	switch kind := value.Type(); {
	case !value.IsKnown() || value.IsNull() || (kind.IsCollectionType() && value.LengthInt() == 0):
		s.addType(kind, depth)
	case kind == cty.String:
		*s += valueSize(times(weight, 1+len(value.AsString())/bytesPerStep))
	case isHugeNumber(value):
		*s = maxValueSize + 1
	case value.CanIterateElements():
		s.addItems(value, depth, weight)
	default:
		*s += valueSize(weight)
	}
}

func (s *valueSize) addItems(collection cty.Value, depth, weight int) {
	// Finding the common type of items compares each with each, and a set is sorted at each visit.
	const comparisonsPerStep, setWeight = 200, 8
	count := collection.LengthInt()
	if *s += valueSize(weight + times(count, count/comparisonsPerStep)); s.isTooLarge(depth) {
		return
	}
	if kind := collection.Type(); kind.IsSetType() && !kind.ElementType().IsPrimitiveType() {
		weight = times(weight, setWeight)
	}
	for key, item := range collection.Elements() {
		if key.Type() == cty.String && key.IsKnown() && !key.IsNull() {
			*s += valueSize(len(key.AsString()) / bytesPerStep)
		}
		if s.add(item, depth+1, weight); s.isTooLarge(depth) {
			return
		}
	}
}

// addType counts for a value without items, whose type alone can double at each use.
func (s *valueSize) addType(kind cty.Type, depth int) {
	if *s++; s.isTooLarge(depth) {
		return
	}
	switch {
	case kind.IsCollectionType():
		s.addType(kind.ElementType(), depth+1)
	case kind.IsTupleType():
		for _, item := range kind.TupleElementTypes() {
			s.addType(item, depth+1)
		}
	case kind.IsObjectType():
		for _, item := range kind.AttributeTypes() {
			s.addType(item, depth+1)
		}
	}
}

// Limits on input, far above any real project. Past one of these, reading is refused.
const (
	maxFileBytes   = 16 << 20
	maxTokens      = 1_000_000 // in one file
	maxNesting     = 500       // brackets, strings and template directives
	maxOperators   = 2_000     // in one expression
	maxItems       = 10_000    // in one list, map or block
	maxDigits      = 1_000     // of a number, written out
	maxModuleDepth = 32
	maxModules     = 10_000
	maxImages      = 1_000
	maxTreeSize    = 2_000_000 // of all modules, once for each call; see block.size

	// HCL copies a string's text so far at each of its lines. This allows some 5,000 lines of 60 bytes.
	maxTextCopied = 1 << 30
)

// Limits on evaluation. Past one of these, a value is unknown.
const (
	maxInstances    = 10_000 // of one block
	maxAllInstances = 50_000
	maxChain        = 1_000 // values that each need the next
	maxValueDepth   = 100
	maxValueSize    = 100_000   // in steps; see sizeOf
	maxSteps        = 2_000_000 // for one root

	bytesPerStep = 16
)

// An expression can outgrow its own text only through references, functions and
// loops. What follows makes references and loops pay as HCL evaluates them.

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
