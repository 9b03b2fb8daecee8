package project

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// asString returns "" for null, and false for a value that is unknown or no string.
func asString(value cty.Value) (string, bool) {
	text := partialOf(value)
	return text.text(), text.isKnown()
}

// rawString is asString, but takes a partial string for a string.
func rawString(value cty.Value) (string, bool) {
	value, err := convert.Convert(value, cty.String)
	switch {
	case err != nil || !value.IsKnown():
		return "", false
	case value.IsNull():
		return "", true
	}
	return value.AsString(), true
}

// stringsWithin lists the known strings of a value, at any depth.
func stringsWithin(value cty.Value) []string {
	var found []string
	for _, item := range cty.DeepValues(value) {
		if item.Type() == cty.String && item.IsKnown() && !item.IsNull() {
			found = append(found, item.AsString())
		}
	}
	return found
}

// dig follows attribute names through objects and through the lists that
// nested blocks become. An unknown value on the way is returned as found.
func dig(value cty.Value, path ...string) []cty.Value {
	kind := value.Type()
	switch {
	case value.IsNull():
		return nil
	case !value.IsKnown() || len(path) == 0:
		return []cty.Value{value}
	case kind.IsObjectType() && kind.HasAttribute(path[0]):
		return dig(value.GetAttr(path[0]), path[1:]...)
	case kind.IsMapType() && value.HasIndex(cty.StringVal(path[0])).True():
		return dig(value.Index(cty.StringVal(path[0])), path[1:]...)
	case kind.IsTupleType() || kind.IsListType():
		var found []cty.Value
		for _, item := range value.AsValueSlice() {
			found = append(found, dig(item, path...)...)
		}
		return found
	}
	return nil
}

// digOr returns the first value at path, or fallback if there is none.
func digOr(fallback, value cty.Value, path ...string) cty.Value {
	if found := dig(value, path...); len(found) > 0 {
		return found[0]
	}
	return fallback
}

// digString is "" for a value that is absent or unknown.
func digString(value cty.Value, path ...string) string { return digPartial(value, path...).text() }

// digPartial is "" for a value that is absent.
func digPartial(value cty.Value, path ...string) partialString {
	return partialOf(digOr(cty.StringVal(""), value, path...))
}

func digBool(value cty.Value, path ...string) bool {
	isOn, _ := strconv.ParseBool(digString(value, path...)) // what is absent or unknown is off
	return isOn
}

// digStrings is nil unless all of them are known.
func digStrings(value cty.Value, path ...string) []string {
	var texts []string
	for _, item := range digItems(value, path...) {
		text, known := asString(item)
		if !known {
			return nil
		} else if text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// entriesOf is nil unless the value is a map or an object, with known names.
func entriesOf(value cty.Value) bindings {
	if !value.IsKnown() || value.IsNull() || !isMapping(value.Type()) {
		return nil
	}
	return value.AsValueMap()
}

// knownEntries gives those of a map whose values are known. It is nil for what is no map.
func knownEntries(value cty.Value) map[string]string {
	if !value.IsKnown() || value.IsNull() || !isMapping(value.Type()) {
		return nil
	}
	entries := map[string]string{}
	for name, entry := range value.AsValueMap() {
		if text, known := asString(entry); known {
			entries[name] = text
		}
	}
	return entries
}

// entriesWithin visits the entries of every map and object in a value, at any depth, in a fixed order.
func entriesWithin(value cty.Value) iter.Seq2[string, cty.Value] {
	return func(yield func(string, cty.Value) bool) {
		for _, item := range cty.DeepValues(value) {
			entries := entriesOf(item)
			for _, name := range slices.Sorted(maps.Keys(entries)) {
				if !yield(name, entries[name]) {
					return
				}
			}
		}
	}
}

// isUnknown reports whether an attribute is set to a value that is not known.
func isUnknown(value cty.Value, attr string) bool {
	return !unknownIfPartial(digOr(cty.False, value, attr)).IsKnown()
}

func stringOrUnknown(text string) cty.Value {
	if text == "" {
		return cty.UnknownVal(cty.String)
	}
	return cty.StringVal(text)
}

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
