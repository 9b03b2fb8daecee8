package config

import (
	"slices"
	"strings"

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

// commentsOf returns the comments of a text without values, which the YAML
// library drops.
func commentsOf(text string) string {
	var comments strings.Builder
	for line := range strings.Lines(text) {
		if _, comment, found := strings.Cut(line, "#"); found {
			comments.WriteString("#" + strings.TrimSuffix(comment, "\n") + "\n")
		}
	}
	return comments.String()
}

// restoreBracketComments puts back the comments between an opening bracket and
// its first item, which the YAML library drops too.
func restoreBracketComments(n *yaml.Node, lines []string) {
	for _, child := range n.Content {
		restoreBracketComments(child, lines)
	}
	if n.Style&yaml.FlowStyle == 0 || len(n.Content) == 0 {
		return
	}
	first := n.Content[0]
	if first.Line <= n.Line || first.Line > len(lines) {
		return
	}
	opening := []rune(lines[n.Line-1])
	gap := string(opening[min(n.Column, len(opening)):]) + "\n" + strings.Join(lines[n.Line:first.Line-1], "\n")
	first.HeadComment = strings.TrimSpace(commentsOf(gap))
}

// carryComments takes the comments along when an entry of roots gets a name, or an environment a new one.
// Save is given one such change at a time, and has put the new name last.
func carryComments(oldTop, newTop *yaml.Node) {
	named := lookUp(newTop, "environments")
	if named.key == nil || len(named.value.Content) == 0 {
		return
	}
	added := written(named.value)[len(named.value.Content)/2-1]
	if before := lookUp(oldTop, "environments"); before.key != nil {
		for _, e := range written(before.value) {
			if lookUp(named.value, e.name()).key == nil {
				addComments(e.key, added.key)
				copyComments(e.value, added.value)
			}
		}
	}
	oldList, newList := lookUp(oldTop, "roots"), lookUp(newTop, "roots")
	if oldList.key == nil {
		return
	}
	if newList.key == nil {
		addComments(oldList.key, named.key)
	}
	for _, item := range oldList.value.Content {
		if newList.key == nil || (len(newList.value.Content) < len(oldList.value.Content) && !slices.Contains(newList.value.Content, item)) {
			addComments(item, added.key)
			copyComments(&yaml.Node{Kind: item.Kind, Content: item.Content}, added.value)
		}
	}
}

func lookUp(mapping *yaml.Node, name string) entry {
	for _, e := range written(mapping) {
		if e.name() == name {
			return e
		}
	}
	return entry{}
}

func addComments(from, to *yaml.Node) {
	to.HeadComment = strings.TrimSpace(to.HeadComment + "\n" + from.HeadComment)
	to.LineComment = strings.TrimSpace(to.LineComment + " " + from.LineComment)
	to.FootComment = strings.TrimSpace(to.FootComment + "\n" + from.FootComment)
}

// copyComments gives each part of to the comments of its namesake in from.
func copyComments(from, to *yaml.Node) {
	addComments(from, to)
	switch {
	case from.Kind != to.Kind:
	case from.Kind == yaml.MappingNode:
		for _, e := range written(from) {
			namesake := lookUp(to, e.name())
			if e.name() == "path" && namesake.key == nil {
				namesake = lookUp(to, "root")
			}
			if namesake.key != nil {
				addComments(e.key, namesake.key)
				copyComments(e.value, namesake.value)
			}
		}
	case from.Kind == yaml.SequenceNode:
		for i := range min(len(from.Content), len(to.Content)) {
			copyComments(from.Content[i], to.Content[i])
		}
	}
}
