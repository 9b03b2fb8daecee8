package config

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// entry is one key of a mapping, with its value.
type entry struct{ key, value *yaml.Node }

func (e entry) name() string { return resolve(e.key).Value }

func (e entry) isMerge() bool { return e.key.Tag == "!!merge" }

// merged returns the mappings that a merge key brings in.
func (e entry) merged() []*yaml.Node {
	if list := resolve(e.value); list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return []*yaml.Node{e.value}
}

// written returns a mapping's entries as they stand, merge keys among them.
func written(mapping *yaml.Node) []entry {
	var entries []entry
	for pair := range slices.Chunk(resolve(mapping).Content, 2) {
		entries = append(entries, entry{pair[0], pair[1]})
	}
	return entries
}

// flatten puts in place of each merge key the entries that it supplies. A
// mapping's own key beats a merged one, and an earlier merge beats a later.
func flatten(entries []entry) []entry {
	taken := map[string]bool{}
	for _, e := range entries {
		if !e.isMerge() {
			taken[e.name()] = true
		}
	}
	var flat []entry
	for _, e := range entries {
		if !e.isMerge() {
			flat = append(flat, e)
			continue
		}
		for _, mapping := range e.merged() {
			for _, inherited := range flatten(written(mapping)) {
				if !taken[inherited.name()] {
					taken[inherited.name()] = true
					flat = append(flat, inherited)
				}
			}
		}
	}
	return flat
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func null() *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"} }

func isNull(n *yaml.Node) bool {
	n = resolve(n)
	return n.Kind == yaml.ScalarNode && n.Tag == "!!null"
}

// isUnset reports whether n is absent, null or empty text.
func isUnset(n *yaml.Node) bool {
	return n == nil || isNull(n) || resolve(n).Kind == yaml.ScalarNode && resolve(n).Value == ""
}
