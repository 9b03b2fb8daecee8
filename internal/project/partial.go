package project

import (
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// partialString is text with holes where a part is not known yet, such as
// europe-docker.pkg.dev/${var.project}/apps/api. To Terraform the whole would be
// unknown, but the known parts tell whose image it is and what it is called.
type partialString string

// A hole is a name between two of Unicode's noncharacters, which no real text holds.
const (
	holeStart, holeEnd = "\uFDD0", "\uFDD1"

	// What a hole's name starts with.
	variableHole = "var." // a root variable that has no value
	computedHole = "?"    // anything that only a plan can tell
	fallbackHole = "="    // the same, with a placeholder image to fall back on

	// unknownText is a text of which nothing is known, not even where it comes from.
	unknownText partialString = holeStart + computedHole + "…" + holeEnd
)

var holePattern = regexp.MustCompile(holeStart + "([^" + holeEnd + "]*)" + holeEnd + "?")

func hole(name string) partialString { return partialString(holeStart + name + holeEnd) }

func (s partialString) value() cty.Value { return cty.StringVal(string(s)) }

func (s partialString) isKnown() bool { return !strings.Contains(string(s), holeStart) }

// isComputed reports whether a part has to wait for a plan.
func (s partialString) isComputed() bool { return strings.Contains(string(s), holeStart+computedHole) }

// text is "" unless all of it is known.
func (s partialString) text() string {
	if !s.isKnown() {
		return ""
	}
	return string(s)
}

// String spells each hole as an interpolation.
func (s partialString) String() string {
	return holePattern.ReplaceAllStringFunc(string(s), func(found string) string {
		return "${" + strings.TrimLeft(strings.Trim(found, holeStart+holeEnd), computedHole+fallbackHole) + "}"
	})
}

// hasText reports whether there is anything besides holes.
func (s partialString) hasText() bool { return holePattern.ReplaceAllString(string(s), "") != "" }

// soleHole returns the rest of the hole's name, if the partial string is one hole of that kind and nothing else.
func (s partialString) soleHole(kind string) (string, bool) {
	match := holePattern.FindStringSubmatch(string(s))
	if match == nil || match[0] != string(s) {
		return "", false
	}
	return strings.CutPrefix(match[1], kind)
}

// mayEqual reports whether filling the holes could make two partial strings the same.
func (s partialString) mayEqual(other partialString) bool {
	if s.isKnown() {
		s, other = other, s
	}
	own, others := holePattern.Split(string(s), -1), holePattern.Split(string(other), -1)
	switch {
	case s.isKnown():
		return s == other
	case other.isKnown():
		for i, part := range own {
			own[i] = regexp.QuoteMeta(part)
		}
		matches, _ := regexp.MatchString("^"+strings.Join(own, ".*")+"$", string(other))
		return matches
	}
	firstA, firstB, lastA, lastB := own[0], others[0], own[len(own)-1], others[len(others)-1]
	return (strings.HasPrefix(firstA, firstB) || strings.HasPrefix(firstB, firstA)) &&
		(strings.HasSuffix(lastA, lastB) || strings.HasSuffix(lastB, lastA))
}

// partialOf is "" for null, and one hole for a value that is unknown or no string.
func partialOf(value cty.Value) partialString {
	if text, ok := rawString(value); ok {
		return partialString(text)
	}
	return unknownText
}

// unknownIfPartial makes each partial string within a value unknown, for where its text would be taken for the real one.
func unknownIfPartial(value cty.Value) cty.Value {
	hasHole := func(item cty.Value) bool {
		return item.Type() == cty.String && item.IsKnown() && !item.IsNull() && !partialString(item.AsString()).isKnown()
	}
	for _, item := range cty.DeepValues(value) {
		if hasHole(item) {
			blurred, _ := cty.Transform(value, func(_ cty.Path, item cty.Value) (cty.Value, error) {
				if hasHole(item) {
					return cty.UnknownVal(cty.String), nil
				}
				return item, nil
			})
			return blurred
		}
	}
	return value
}
