package project

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v3"
)

const unaffordable = maxSteps + 1

// paying makes a function pay for its work before it starts, and for its result after.
func (b *budget) paying(name string, f function.Function) function.Function {
	params, rest := f.Params(), f.VarParam()
	for i, param := range params {
		params[i] = anything(param.Type)
	}
	if rest != nil {
		*rest = anything(rest.Type)
	}
	return newFunction(params, rest, func(args []cty.Value) (cty.Value, error) {
		if slices.ContainsFunc(args, isHugeNumber) || !b.affords(1+costOf(name, args)) {
			return cty.DynamicVal, nil
		}
		result, err := f.Call(args)
		if err != nil {
			return cty.NilVal, err
		}
		return b.admit(result), nil
	})
}

// costOf estimates the steps of the functions that can take far more than their arguments do.
func costOf(name string, args []cty.Value) int {
	text := func(i int) string { text, _ := rawString(args[i]); return text }
	switch name {
	case "format":
		return formatCost(text(0), args[1:], sizeOf)
	case "formatlist":
		rows := 1
		for _, arg := range args {
			rows = max(rows, countOf(arg))
		}
		return times(rows, formatCost(text(0), args[1:], itemSize))
	case "setproduct":
		rows, rowSize := 1, 0
		for _, arg := range args {
			rows, rowSize = times(rows, max(1, countOf(arg))), rowSize+itemSize(arg)
		}
		// A larger result would only be thrown away, and a set of it is slow to make.
		if size := times(rows, 1+rowSize); size <= maxValueSize {
			return size
		}
		return unaffordable
	case "join":
		items := 0
		for _, arg := range args {
			items += countOf(arg)
		}
		return times(items, len(text(0))/bytesPerStep)
	case "indent":
		return times(1+strings.Count(text(1), "\n"), atoi(text(0))/bytesPerStep)
	case "split":
		return strings.Count(text(1), text(0))
	case "replace":
		return replaceCost(text(0), text(1), text(2))
	case "regex":
		return searchCost(text(0), text(1))
	case "regexall":
		return searchCost(text(0), text(1)) + times(len(text(1)), 1+strings.Count(text(0), "("))
	case "distinct", "matchkeys": // these compare each item with each
		return times(countOf(args[0]), sizeOf(args[len(args)-1]))
	case "tolist", "toset", "tomap": // and these each item's type
		const comparisonsPerStep = 50
		return times(countOf(args[0])/comparisonsPerStep, sizeOf(args[0]))
	case "parseint":
		return times(len(text(0)), len(text(0))/maxDigits)
	case "csvdecode":
		return strings.Count(text(0), ",") + strings.Count(text(0), "\n")
	case "jsondecode":
		return jsonCost(text(0))
	case "yamldecode":
		return yamlCost(text(0))
	}
	return 0
}

// atoi is 0 for what is no whole number or is negative, and stops short of overflow.
func atoi(text string) int {
	number, _ := strconv.Atoi(text)
	return min(max(0, number), unaffordable*bytesPerStep)
}

func itemSize(list cty.Value) int { return 1 + sizeOf(list)/max(1, countOf(list)) }

var (
	widthOrPrecision = regexp.MustCompile(`\d+`)
	hugeNumber       = regexp.MustCompile(`^[-+]?[\d.]+[eEpP][-+]?\d{4,}$`)
)

func formatCost(layout string, args []cty.Value, size func(cty.Value) int) int {
	largest, hasHugeNumber := 0, false
	for _, arg := range args {
		largest = max(largest, size(arg))
		hasHugeNumber = hasHugeNumber || slices.ContainsFunc(stringsWithin(arg), hugeNumber.MatchString)
	}
	cost := len(layout) / bytesPerStep
	for _, verb := range formatVerb.FindAllStringSubmatch(layout, -1) {
		// A commit's short hash can look like such a number, so it matters only where it is read as one.
		if hasHugeNumber && !strings.ContainsAny(verb[0], "svq") {
			return unaffordable
		}
		for _, width := range widthOrPrecision.FindAllString(verb[1], -1) {
			cost += atoi(width) / bytesPerStep
		}
		cost = min(cost+largest, unaffordable)
	}
	return cost
}

func replaceCost(text, pattern, replacement string) int {
	expression, isRegexp := slashedPattern(pattern)
	if !isRegexp {
		return times(strings.Count(text, pattern), len(replacement)/bytesPerStep)
	}
	return searchCost(expression, text) + times(1+len(text)/bytesPerStep, len(replacement))
}

func searchCost(pattern, text string) int {
	const statesPerStep = 4
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0 // the function fails as quickly
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return 0
	}
	return times(1+len(program.Inst)/statesPerStep, 1+len(text)/bytesPerStep)
}

func jsonCost(text string) int {
	if skimJSON([]byte(text), false) != nil {
		return unaffordable
	}
	return len(text) / 4
}

// yamlCost counts what the aliases of a document stand for.
func yamlCost(text string) int {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) != nil {
		return unaffordable // too deep, or wrong to a parser that is not quite Terraform's
	}
	nodes := 0
	var fits func(node *yaml.Node, depth int) bool
	fits = func(node *yaml.Node, depth int) bool {
		if nodes++; nodes > maxValueSize || depth > maxValueDepth {
			return false
		}
		if node.Alias != nil {
			return fits(node.Alias, depth+1)
		}
		return !slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return !fits(child, depth+1) })
	}
	if !fits(&document, 0) {
		return unaffordable
	}
	return nodes + len(text)/4
}
