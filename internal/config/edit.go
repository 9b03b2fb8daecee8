package config

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// edit returns a node that says want, keeping all it can of old, which says
// have. It never changes old, because aliases elsewhere may refer to it.
func edit(old *yaml.Node, have, want outline) *yaml.Node {
	if have.equal(want) {
		return old
	}
	n := &yaml.Node{Kind: want.kind, HeadComment: old.HeadComment, LineComment: old.LineComment, FootComment: old.FootComment}
	if old.Kind == yaml.AliasNode {
		old = withoutComments(old.Alias)
	}
	switch want.kind {
	case yaml.MappingNode:
		n.Style = flowStyle(old)
		for _, e := range editEntries(written(old), have, want) {
			n.Content = append(n.Content, e.key, e.value)
		}
	case yaml.SequenceNode:
		n.Style = flowStyle(old)
		if want.oneLine && isUnset(old) {
			n.Style = yaml.FlowStyle
		}
		items := old.Content
		if old.Kind == yaml.ScalarNode && !isUnset(old) { // a single file
			items, n.Style = []*yaml.Node{withoutComments(old)}, yaml.FlowStyle
		}
		n.Content = editItems(items, have, want)
	default:
		n.Tag, n.Value = "!!str", want.text
		n.Style = old.Style & (yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle)
	}
	return n
}

func create(want outline) *yaml.Node { return edit(null(), outline{}, want) }

// flowStyle keeps brackets, unless they were there only to spell "empty".
func flowStyle(old *yaml.Node) yaml.Style {
	if len(old.Content) == 0 {
		return 0
	}
	return old.Style & yaml.FlowStyle
}

func editItems(old []*yaml.Node, have, want outline) []*yaml.Node {
	old = slices.DeleteFunc(slices.Clone(old), isUnset) // now it lines up with have
	position := map[string]int{}
	for i, child := range have.children {
		position[child.name] = i
	}
	var items []*yaml.Node
	for _, child := range want.children {
		if i, found := position[child.name]; found {
			items = append(items, edit(old[i], have.children[i], child))
			delete(position, child.name)
		} else {
			items = append(items, create(child))
		}
	}
	return items
}

func editEntries(old []entry, have, want outline) []entry {
	had, wanted := have.byName(), want.byName()
	isRemoved := func(e entry) bool {
		return !e.isMerge() && had[e.name()].kind != 0 && wanted[e.name()].kind == 0
	}
	// A merged key can be overridden, but neither removed nor moved.
	merges := slices.DeleteFunc(slices.Clone(old), func(e entry) bool { return !e.isMerge() })
	if want.ordered || slices.ContainsFunc(flatten(merges), isRemoved) {
		old = writeOutMerges(old)
	}
	entries := slices.DeleteFunc(slices.Clone(old), isRemoved)
	position := map[string]int{}
	for i, e := range entries {
		if !e.isMerge() {
			position[e.name()] = i
		}
	}
	for _, child := range want.children {
		if i, found := position[child.name]; found {
			entries[i].value = edit(entries[i].value, had[child.name], child)
			delete(position, child.name)
		} else if !had[child.name].equal(child) {
			entries = append(entries, entry{create(scalar("", child.name)), create(child)})
		}
	}
	if want.ordered {
		sortLike(entries, want)
	}
	return entries
}

// writeOutMerges is flatten, but leaves comments where they were written.
func writeOutMerges(entries []entry) []entry {
	own := map[*yaml.Node]bool{}
	for _, e := range entries {
		own[e.key] = true
	}
	flat := flatten(entries)
	for i, e := range flat {
		if !own[e.key] {
			flat[i] = entry{withoutComments(e.key), withoutComments(e.value)}
		}
	}
	return flat
}

// sortLike puts entries in want's order. One that want lacks, being null,
// stays behind its neighbour.
func sortLike(entries []entry, want outline) {
	rank := map[string]int{}
	for i, child := range want.children {
		rank[child.name] = i
	}
	previous := -1
	for _, e := range entries {
		if _, found := rank[e.name()]; !found {
			rank[e.name()] = previous
		}
		previous = rank[e.name()]
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return rank[a.name()] - rank[b.name()] })
}

// withoutComments copies n for use in a second place.
func withoutComments(n *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value, Alias: n.Alias, Content: lists.Map(n.Content, withoutComments)}
}
