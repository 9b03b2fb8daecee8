package ecspresso

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-jsonnet/ast"

	"github.com/tfhatch/tfhatch/internal/diag"
)

const (
	// maxSteps ends the reading of locals that refer to themselves, or to each other many times over.
	maxSteps = 20_000
	// longestText is far more than any name, so that doubling a text over and over gets nowhere.
	longestText = 4 << 10
	longestList = 1000
)

// readJsonnet takes what the literals make certain. Imports, conditions and functions are unknown.
func (r *reader) readJsonnet(path, source string) (node, error) {
	r.result.NeedsRender = true
	root, err := parseJsonnet(path, source)
	if err != nil {
		return node{}, err
	}
	l := literals{reader: r}
	content, err := r.expandAll(path, l.read(root, nil), new(int))
	r.findNeededVariables(path, root, map[string]bool{path: true})
	return content, err
}

// expandAll runs the templates, which ecspresso does after Jsonnet.
func (r *reader) expandAll(path string, n node, steps *int) (node, error) {
	if *steps++; *steps > maxSteps {
		return unknown, nil
	}
	text, err := r.expand(path, n.text)
	if fault, ok := errors.AsType[*diag.Error](err); ok && undeclaredFunction.MatchString(fault.Summary) {
		fault.Place.Line = 0 // it counts from the start of the string
		return node{}, fault
	}
	// Any other fault may be a template that spans several strings.
	out := node{text: text, unknown: n.unknown || err != nil, items: slices.Clone(n.items), fields: maps.Clone(n.fields)}
	for i, item := range n.items {
		if out.items[i], err = r.expandAll(path, item, steps); err != nil {
			return node{}, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(n.fields)) {
		if out.fields[name], err = r.expandAll(path, n.fields[name], steps); err != nil {
			return node{}, err
		}
	}
	return out, nil
}

// scope holds the locals, with nil for those that are functions.
type scope struct {
	locals map[ast.Identifier]ast.Node
	outer  *scope
}

func (s *scope) find(name ast.Identifier) (ast.Node, *scope) {
	for ; s != nil; s = s.outer {
		if body, ok := s.locals[name]; ok {
			return body, s
		}
	}
	return nil, nil
}

type literals struct {
	*reader
	steps int
}

func (l *literals) read(from ast.Node, in *scope) node {
	if l.steps++; l.steps > maxSteps {
		return unknown
	}
	switch from := from.(type) {
	case *ast.LiteralNull:
		return node{}
	case *ast.LiteralString:
		if text, ok := stringOf(from); ok {
			return node{text: text}
		}
	case *ast.Parens:
		return l.read(from.Inner, in)
	case *ast.Var:
		return l.read(in.find(from.Id))
	case *ast.Local:
		inner := &scope{map[ast.Identifier]ast.Node{}, in}
		for _, bind := range from.Binds {
			if inner.locals[bind.Variable] = bind.Body; bind.Fun != nil {
				inner.locals[bind.Variable] = nil
			}
		}
		return l.read(from.Body, inner)
	case *ast.Array:
		list := node{items: []node{}}
		for _, element := range from.Elements {
			list.items = append(list.items, l.read(element.Expr, in))
		}
		return list
	case *ast.Object:
		return l.object(from, in)
	case *ast.Apply:
		return l.call(from, in)
	case *ast.ApplyBrace:
		return l.plus(l.read(from.Left, in), l.read(from.Right, in))
	case *ast.Binary:
		switch from.Op {
		case ast.BopPlus:
			return l.plus(l.read(from.Left, in), l.read(from.Right, in))
		case ast.BopPercent:
			return l.format(l.read(from.Left, in), l.read(from.Right, in))
		}
	}
	return unknown
}

func (l *literals) object(from *ast.Object, outer *scope) node {
	in := &scope{map[ast.Identifier]ast.Node{}, outer}
	for _, field := range from.Fields {
		if field.Kind == ast.ObjectLocal {
			if in.locals[*field.Id] = field.Expr2; field.Method != nil {
				in.locals[*field.Id] = nil
			}
		}
	}
	object := node{fields: map[string]node{}}
	for _, field := range from.Fields {
		name, named := fieldName(field)
		switch {
		case field.Kind == ast.ObjectLocal || field.Kind == ast.ObjectAssert:
		case !named:
			object.unknown = true
		case field.Hide == ast.ObjectFieldHidden:
			object.fields[name] = node{}
		case field.SuperSugar:
			object.fields[name] = l.plus(unknown, l.read(field.Expr2, in))
		default:
			object.fields[name] = l.read(field.Expr2, in)
		}
	}
	return object
}

// call knows the native functions that have a twin in templates.
func (l *literals) call(from *ast.Apply, in *scope) node {
	target, args := from.Target, from.Arguments.Positional
	if local, ok := target.(*ast.Var); ok {
		target, _ = in.find(local.Id)
	}
	if len(args) == 0 {
		return unknown
	}
	name := nativeName(target)
	state, isState := l.states[name]
	if !isState && name != "must_env" && (name != "env" || len(args) != 2) {
		return unknown
	}
	switch first := l.read(args[0].Expr, in).text; {
	case first == "" || strings.Contains(first, "{{"):
		return unknown
	case isState:
		return node{text: l.state(state, first)}
	case name == "must_env":
		return node{text: l.mustEnv(first)}
	case l.env(first) != "":
		return node{text: l.env(first)}
	}
	return l.read(args[1].Expr, in)
}

func (l *literals) plus(a, b node) node {
	switch {
	case a.items != nil || b.items != nil:
		if len(a.items)+len(b.items) <= longestList {
			return node{items: append(slices.Clone(a.list()), b.list()...)}
		}
	case b.fields != nil:
		sum := node{fields: map[string]node{}, unknown: a.isOpaque() || b.unknown}
		if !b.unknown { // or it may override any of them
			maps.Copy(sum.fields, a.fields)
		}
		maps.Copy(sum.fields, b.fields)
		return sum
	case a.fields == nil && (!a.unknown || !b.unknown) && len(a.text)+len(b.text) <= longestText:
		return node{text: l.part(a) + l.part(b)}
	}
	return unknown
}

// format knows %s alone.
func (l *literals) format(pattern, values node) node {
	if values.items == nil {
		values.items = []node{values}
	}
	pieces := strings.Split(pattern.text, "%s")
	if len(pieces) != len(values.items)+1 || strings.Count(pattern.text, "%") != len(values.items) {
		return unknown
	}
	text := pieces[0]
	for i, value := range values.items {
		if text += l.part(value) + pieces[i+1]; len(text) > longestText {
			return unknown
		}
	}
	return node{text: text}
}

// part is n within a longer text.
func (l *literals) part(n node) string {
	if n.unknown || n.items != nil || n.fields != nil {
		return l.unknown("jsonnet")
	}
	return n.text
}
