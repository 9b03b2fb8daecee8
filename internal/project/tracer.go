package project

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// tracer follows values back to the root's variables, through locals and the inputs and outputs of modules.
// Unlike the graph, it tells a value from what only chooses it, and one attribute of an object from the others.
type tracer struct {
	uses map[string][]variableUse
	seen map[string]bool
}

type variableUse struct {
	path    []string // the attributes within the variable
	isWhole bool     // it is the traced value, and not just a part of that
}

// longestPath ends the tracing of locals that refer to each other.
const longestPath = 5

func newTracer() tracer { return tracer{uses: map[string][]variableUse{}, seen: map[string]bool{}} }

// input traces what a call in t passes for one of its module's variables.
func (tr tracer) input(t *tree, call *block, name string, path []string, isWhole bool) {
	if expr := call.attrs[name]; expr != nil {
		tr.expression(t, call.attrs["for_each"], expr, path, isWhole)
	}
}

// expression traces the attributes at path of a value. each is the for_each in force, or nil.
func (tr tracer) expression(t *tree, each, expr hcl.Expression, path []string, isWhole bool) {
	same := func(inner ...hclsyntax.Expression) {
		for _, e := range inner {
			tr.expression(t, each, e, path, isWhole)
		}
	}
	switch e := native(expr).(type) {
	case *hclsyntax.ScopeTraversalExpr:
		tr.reference(t, each, append(names(e.Traversal), path...), isWhole && len(names(e.Traversal)) == len(e.Traversal))
		return
	case adapted:
		same(e.Expression)
		return
	case *hclsyntax.ParenthesesExpr:
		same(e.Expression)
		return
	case *hclsyntax.TemplateWrapExpr:
		same(e.Wrapped)
		return
	case *hclsyntax.ConditionalExpr:
		same(e.TrueResult, e.FalseResult)
		return
	case *hclsyntax.IndexExpr:
		tr.expression(t, each, e.Collection, nil, false)
		return
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			if key, isKnown := keyOf(item); len(path) == 0 || !isKnown {
				tr.expression(t, each, item.ValueExpr, nil, false)
			} else if key == path[0] {
				tr.expression(t, each, item.ValueExpr, path[1:], isWhole)
			}
		}
		return
	case *hclsyntax.FunctionCallExpr:
		if slices.Contains([]string{"merge", "try", "coalesce", "sensitive", "tostring", "tomap", "trimspace"}, e.Name) {
			same(e.Args...)
			return
		}
	}
	for _, traversal := range expr.Variables() {
		tr.reference(t, each, names(traversal), false)
	}
}

func keyOf(item hclsyntax.ObjectConsItem) (string, bool) {
	key, _ := item.KeyExpr.Value(nil)
	return asString(key)
}

func (tr tracer) reference(t *tree, each hcl.Expression, path []string, isWhole bool) {
	if len(path) < 2 {
		return
	} else if path[0] == "each" && path[1] == "value" && each != nil {
		tr.expression(t, nil, each, nil, false)
		return
	}
	path = path[:min(len(path), longestPath)]
	key := fmt.Sprint(t.prefix, path, isWhole)
	if tr.seen[key] {
		return
	}
	tr.seen[key] = true
	switch kind, name, rest := path[0], path[1], path[2:]; {
	case kind == "var" && t.parent == nil:
		tr.uses[name] = append(tr.uses[name], variableUse{rest, isWhole})
	case kind == "var":
		tr.input(t.parent, t.call, name, rest, isWhole)
	case kind == "local" && t.locals[name] != nil:
		tr.expression(t, nil, t.locals[name], rest, isWhole)
	case kind == "module" && t.children[name] != nil && len(rest) > 0:
		if output := t.children[name].outputs[rest[0]]; output != nil && output.attrs["value"] != nil {
			tr.expression(t.children[name], nil, output.attrs["value"], rest[1:], isWhole)
		}
	}
}
