package config

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// reader turns YAML nodes into a File. It keeps the first fault and carries on
// with empty values, so that its callers need no check after each key.
type reader struct {
	dir   folder
	lines []string
	fault *diag.Error
}

func (r *reader) fail(line int, summary, fix string) {
	if r.fault == nil {
		r.fault = &diag.Error{Place: diag.Place{Line: line}, Summary: summary, Fix: fix}
	}
}

var shapeNames = map[yaml.Kind]string{
	yaml.ScalarNode:   "a single value",
	yaml.SequenceNode: "a list",
	yaml.MappingNode:  "keys with values",
}

// has reports whether n is set and of the given kind. Another kind is a fault,
// which does not repeat the value: it may be a secret in the wrong place.
func (r *reader) has(n *yaml.Node, kind yaml.Kind, what, fix string) bool {
	if n == nil {
		return false
	}
	found := resolve(n)
	switch {
	case !strings.HasPrefix(found.Tag, "!!"), found.Tag == "!!binary":
		r.fail(n.Line, fmt.Sprintf("The YAML tag %s is not supported.", quote(found.Tag)), "Remove it, or quote a value that starts with !.")
	case isUnset(n):
	case found.Kind != kind:
		r.fail(n.Line, fmt.Sprintf("Expected %s for %s, but found %s.", shapeNames[kind], what, shapeNames[found.Kind]), fix)
	default:
		return true
	}
	return false
}

func (r *reader) text(n *yaml.Node, what string) Text {
	if !r.has(n, yaml.ScalarNode, what, "Write one value, in quotes if it starts with [ or {.") {
		return Text{}
	}
	return Text{Value: resolve(n).Value, Line: resolve(n).Line}
}

func (r *reader) list(n *yaml.Node, what, example string) []*yaml.Node {
	if !r.has(n, yaml.SequenceNode, what, "Write it like this: "+example) {
		return nil
	}
	return resolve(n).Content
}

// texts reads a list of values, or a single one.
func (r *reader) texts(n *yaml.Node, what, example string) []Text {
	items := []*yaml.Node{n}
	if n != nil && resolve(n).Kind != yaml.ScalarNode {
		items = r.list(n, what, what+": "+example)
	}
	var texts []Text
	for _, item := range items {
		if text := r.text(item, "an entry of "+what); text.Value != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// entries returns what a mapping holds, merged keys included.
func (r *reader) entries(n *yaml.Node, what, example string) []entry {
	if !r.has(n, yaml.MappingNode, what, "Write it like this: "+example) {
		return nil
	}
	if r.checkKeys(n); r.fault != nil {
		return nil
	}
	return flatten(written(n))
}

func (r *reader) checkKeys(mapping *yaml.Node) {
	firstLine := map[string]int{}
	for _, e := range written(mapping) {
		if r.text(e.key, "a key").Value == "" {
			r.fail(e.key.Line, "A key has no name.", "Name it. The names null and ~ need quotes.")
		}
		if first, twice := firstLine[e.name()]; twice {
			r.fail(e.key.Line, fmt.Sprintf("The key %s is already set on line %d.", quote(e.name()), first), "Keep one of the two.")
		}
		firstLine[e.name()] = e.key.Line
		if !e.isMerge() {
			continue
		}
		for _, merged := range e.merged() {
			if resolve(merged).Kind != yaml.MappingNode {
				r.fail(e.key.Line, "Only keys with values can be merged with <<.", "Write <<: *name, where &name marks a block of keys.")
				return
			}
			r.checkKeys(merged)
		}
	}
}

// fields returns the values of a mapping by key, and refuses keys that s lacks.
func (r *reader) fields(n *yaml.Node, what string, s section) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	for _, e := range r.entries(n, what, s.example) {
		if !slices.Contains(s.keys, e.name()) {
			r.fail(e.key.Line, fmt.Sprintf("There is no key %s %s.", quote(e.name()), s.where), s.fixFor(e.name()))
			break
		}
		values[e.name()] = e.value
	}
	return values
}
