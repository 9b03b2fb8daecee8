package project

import (
	"iter"
	"maps"
	"slices"
	"strconv"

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
func digString(value cty.Value, path ...string) string {
	text, _ := asString(digOr(cty.DynamicVal, value, path...))
	return text
}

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
			if !item.IsKnown() || item.IsNull() || !isMapping(item.Type()) {
				continue
			}
			entries := item.AsValueMap()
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
