package builds

import (
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfhatch/tfhatch/internal/lists"
)

const (
	// maxNodes is the size of the largest file that is read, with its aliases written out.
	maxNodes = 50_000
	// bytesPerNode makes a long text count as several.
	bytesPerNode = 32
)

// node is a part of a YAML document. A part that is not there is empty.
type node struct{ *yaml.Node }

// parseYAML returns an empty document for one that is broken or too large.
func parseYAML(text string) node {
	if documents := parseDocuments(text); len(documents) > 0 {
		return documents[0]
	}
	return node{&yaml.Node{}}
}

// parseDocuments stops at the first that is broken or too large.
func parseDocuments(text string) []node {
	var documents []node
	decoder, left := yaml.NewDecoder(strings.NewReader(text)), maxNodes
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil || len(document.Content) == 0 || !isSmall(&document, &left) {
			return documents
		}
		documents = append(documents, nodeOf(document.Content[0]))
	}
}

func isSmall(n *yaml.Node, left *int) bool {
	if *left -= 1 + len(n.Value)/bytesPerNode; *left < 0 || (n.Alias != nil && !isSmall(n.Alias, left)) {
		return false
	}
	return !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !isSmall(child, left) })
}

func nodeOf(n *yaml.Node) node {
	if n.Alias != nil {
		return node{n.Alias}
	}
	return node{n}
}

func (n node) isText() bool { return n.Kind == yaml.ScalarNode }

// firstLine is where the text of a scalar starts.
func (n node) firstLine() int {
	if n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		return n.Line + 1
	}
	return n.Line
}

// items lists a sequence. Anything else is a list of itself.
func (n node) items() []node {
	if n.Kind == 0 {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return []node{n}
	}
	return lists.Map(n.Content, nodeOf)
}

// fields goes through a mapping: what it merges in with << first, so that its own keys come later and win.
func (n node) fields() iter.Seq2[string, node] {
	return func(yield func(string, node) bool) {
		pairs := n.appendPairs(nil)
		for i := 0; i+1 < len(pairs); i += 2 {
			if !yield(pairs[i].Value, nodeOf(pairs[i+1])) {
				return
			}
		}
	}
}

func (n node) appendPairs(pairs []*yaml.Node) []*yaml.Node {
	var own []*yaml.Node
	for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value != "<<" {
			own = append(own, n.Content[i:i+2]...)
			continue
		}
		for _, merged := range nodeOf(n.Content[i+1]).items() {
			pairs = merged.appendPairs(pairs)
		}
	}
	return append(pairs, own...)
}

func (n node) get(path ...string) node {
	for _, wanted := range path {
		found := node{&yaml.Node{}}
		for key, value := range n.fields() {
			if key == wanted {
				found = value
			}
		}
		n = found
	}
	return n
}
