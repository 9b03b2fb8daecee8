package project

import (
	"math"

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
