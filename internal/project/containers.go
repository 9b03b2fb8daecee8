package project

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// ECS takes its containers as JSON text, in which much is unknown before an apply.

// jsonEncode gives a partial string, with a hole in quotes for each value that is unknown.
func jsonEncode(args []cty.Value) (cty.Value, error) {
	if !unknownIfPartial(args[0]).IsKnown() {
		return cty.UnknownVal(cty.String), nil
	}
	return stdlib.JSONEncode(withHoles(args[0]))
}

func withHoles(value cty.Value) cty.Value {
	switch {
	case !value.IsKnown():
		return unknownText.value()
	case value.IsWhollyKnown():
		return value
	case isMapping(value.Type()):
		entries := value.AsValueMap()
		for name, entry := range entries {
			entries[name] = withHoles(entry)
		}
		return cty.ObjectVal(entries)
	}
	return cty.TupleVal(lists.Map(value.AsValueSlice(), withHoles))
}

const jsonString = `"(?:[^"\\]|\\.)*"`

var (
	stringOrHole = regexp.MustCompile(jsonString + `|` + holePattern.String())
	imageEntry   = regexp.MustCompile(`"[iI]mage"\s*:\s*(` + jsonString + `)`)
)

// imagesInJSON gives the image of each container in a list of definitions, or in a single one.
func imagesInJSON(definitions partialString) []partialString {
	// A template leaves holes for numbers and lists too, and a hole's name may have quotes.
	text := holePattern.ReplaceAllStringFunc(string(definitions), strings.NewReplacer(`"`, "", `\`, "").Replace)
	text = stringOrHole.ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasPrefix(found, `"`) {
			return found
		}
		return `"` + found + `"`
	})
	var containers []json.RawMessage
	if json.Unmarshal([]byte(text), &containers) != nil {
		return imagesInFragments(text)
	}
	var images []partialString
	for _, definition := range containers {
		var container struct{ Image *partialString } // in either case, as the provider reads it
		if json.Unmarshal(definition, &container) != nil || container.Image == nil {
			images = append(images, unknownText)
		} else {
			images = append(images, *container.Image)
		}
	}
	return images
}

// imagesInFragments is for text that is no list as it stands, as when a hole stands for several entries.
func imagesInFragments(text string) []partialString {
	var images []partialString
	for _, match := range imageEntry.FindAllStringSubmatch(text, -1) {
		image := unknownText
		_ = json.Unmarshal([]byte(match[1]), &image) // it stays unknown
		images = append(images, image)
	}
	if images == nil {
		return []partialString{unknownText}
	}
	return images
}
