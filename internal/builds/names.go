package builds

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tfhatch/tfhatch/internal/imageref"
	"github.com/tfhatch/tfhatch/internal/lists"
)

// A name is the sorted words that tell one program from another: prod-shop-API-image is api, shop.
type name struct {
	words []string
	// joined has the words in their order, so that web-app equals webapp.
	joined string
	// spelled has the filler words too, so that mail-service equals mailservice.
	spelled string
}

var humps = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

func wordsOf(text string) []string {
	if strings.ContainsFunc(text, unicode.IsUpper) {
		text = strings.ToLower(humps.ReplaceAllString(text, "$1 $2"))
	}
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) })
}

func nameOf(text string) name {
	words := withoutEnvironments(wordsOf(text))
	n := nameFrom(lists.Without(words, fillerWords))
	n.spelled = strings.Join(words, "")
	return n
}

// properName is for an image or a folder, which may well be called just "service".
func properName(text string) name {
	if n := nameOf(text); !n.isEmpty() {
		return n
	}
	return nameFrom(withoutEnvironments(wordsOf(text)))
}

func nameFrom(words []string) name {
	joined := strings.Join(words, "")
	return name{words: lists.SortedDistinct(words), joined: joined, spelled: joined}
}

func (n name) isEmpty() bool { return len(n.words) == 0 }

func (n name) equals(other name) bool {
	return !n.isEmpty() && (n.joined == other.joined || n.spelled == other.spelled || slices.Equal(n.words, other.words))
}

// overlap is the shorter name's words if the longer has them all.
func (n name) overlap(other name) []string {
	switch {
	case len(lists.Without(n.words, other.words)) == 0:
		return n.words
	case len(lists.Without(other.words, n.words)) == 0:
		return other.words
	}
	return nil
}

// withRoles spells each synonym the same way.
func (n name) withRoles() name {
	return nameFrom(lists.Map(n.words, func(word string) string { return cmp.Or(roles[word], word) }))
}

func rolesOf(names ...name) []string {
	var found []string
	for _, n := range names {
		for _, word := range n.words {
			if role, ok := roles[word]; ok {
				found = append(found, role)
			}
		}
	}
	return found
}

// distinctive drops the words that many programs go by.
func distinctive(words []string) []string {
	return lists.Filter(words, func(word string) bool { return roles[word] == "" && !slices.Contains(vagueWords, word) })
}

// environmentOf is the environment that the first such word means, or "".
func environmentOf(words []string) string {
	for _, word := range words {
		if environment, ok := environments[word]; ok {
			return environment
		}
	}
	return ""
}

func withoutEnvironments(words []string) []string {
	return lists.Filter(words, func(word string) bool { return environments[word] == "" })
}

// lastPart is api for host/shop/api:v1.
func lastPart(reference string) string {
	_, last := path.Split(imageref.Split(reference).Path)
	return last
}
