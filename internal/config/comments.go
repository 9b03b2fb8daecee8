package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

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
