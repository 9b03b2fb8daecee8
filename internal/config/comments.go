package config

import (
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
