package diagnose

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// longestMatch is what the windows onto a long text overlap by, in bytes.
const longestMatch = 4000

// pattern is a regular expression that ignores case. Hundreds of them would take
// minutes over a long log, so each runs only where its fixed words are.
type pattern struct {
	*regexp.Regexp
	words fixedWords
}

// patterns are alternatives, tried in order.
type patterns []pattern

func (p *pattern) UnmarshalYAML(node *yaml.Node) (err error) {
	if p.Regexp, err = regexp.Compile("(?i)" + node.Value); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	tree, _ := syntax.Parse(node.Value, syntax.Perl) // it has just compiled
	p.words = wordsOf(tree)
	return nil
}

// fixedWords is what a text must hold, in lower case, for a pattern to match. The zero value asks for nothing.
type fixedWords struct {
	literal    string
	all, oneOf []fixedWords
}

func wordsOf(tree *syntax.Regexp) fixedWords {
	parts := lists.Map(tree.Sub, wordsOf)
	switch tree.Op {
	case syntax.OpLiteral:
		return fixedWords{literal: strings.ToLower(string(tree.Rune))}
	case syntax.OpAlternate:
		return fixedWords{oneOf: parts}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return fixedWords{all: parts}
	}
	return fixedWords{}
}

func (w fixedWords) in(lower string) bool {
	for _, part := range w.all {
		if !part.in(lower) {
			return false
		}
	}
	for _, part := range w.oneOf {
		if part.in(lower) {
			return true
		}
	}
	return len(w.oneOf) == 0 && strings.Contains(lower, w.literal)
}

func (p pattern) find(r reading) []string {
	if !p.words.in(r.lower) {
		return nil
	}
	const window = 4 * longestMatch
	for from, to := 0, 0; to < len(r.text); from += window - longestMatch {
		if to = min(len(r.text), from+window); p.words.in(r.lower[from:to]) {
			if match := p.FindStringSubmatch(r.text[from:to]); match != nil {
				return match
			}
		}
	}
	return nil
}

// find returns the named groups of the first pattern that matches.
func (ps patterns) find(r reading) (map[string]string, bool) {
	for _, p := range ps {
		match := p.find(r)
		if match == nil {
			continue
		}
		groups := map[string]string{}
		for i, name := range p.SubexpNames() {
			if name != "" && match[i] != "" {
				groups[name] = match[i]
			}
		}
		return groups, true
	}
	return nil, false
}

func (ps patterns) in(r reading) bool {
	return slices.ContainsFunc(ps, func(p pattern) bool { return p.find(r) != nil })
}
