package config

import (
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// checkVersionFirst looks at the version before anything else is judged, since
// what is a mistake in this format may be right in a newer one.
func checkVersionFirst(top *yaml.Node) *diag.Error {
	if top.Kind != yaml.MappingNode {
		return nil
	}
	for _, e := range written(top) {
		if e.name() == "version" {
			return checkVersion(e.value)
		}
	}
	return nil
}

func checkVersion(n *yaml.Node) *diag.Error {
	version, err := strconv.ParseFloat(resolve(n).Value, 64)
	switch {
	case isUnset(n), version == 1, version == format:
		return nil
	case err == nil && version > format:
		return &diag.Error{
			Place: diag.Place{Line: n.Line}, Summary: fmt.Sprintf("The file is in format %v, and this tfhatch reads formats up to %d.", version, format),
			Fix: "To use this file, upgrade tfhatch.",
		}
	}
	return &diag.Error{Place: diag.Place{Line: n.Line}, Summary: "The version is not the number of a format.", Fix: fmt.Sprintf("Write version: %d", format)}
}

// stampVersion has an edited file say which format it is in now, so that an older tfhatch asks to be upgraded.
func stampVersion(top *yaml.Node) {
	number := &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(format)} // without a tag, so without quotes
	for i, e := range written(top) {
		if e.name() == "version" {
			number.LineComment, top.Content[2*i+1] = e.value.LineComment, number
			return
		}
	}
	if lookUp(top, "environments").key != nil {
		top.Content = append([]*yaml.Node{create(scalar("", "version")), number}, top.Content...)
	}
}
