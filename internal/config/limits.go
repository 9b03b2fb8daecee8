package config

import (
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/tfhatch/tfhatch/internal/diag"
)

const (
	maxBytes = 1 << 20
	maxDepth = 64

	// With its aliases written out a file may weigh maxWeight, each value
	// counting as its length plus nodeWeight.
	maxWeight  = 4 << 20
	nodeWeight = 16
)

// checkExpansion makes it safe for the rest of the package to follow aliases.
func checkExpansion(top *yaml.Node) *diag.Error {
	weight := 0
	var visit func(n *yaml.Node, depth int) *diag.Error
	visit = func(n *yaml.Node, depth int) *diag.Error {
		weight += nodeWeight + len(n.Value)
		switch {
		case depth > maxDepth:
			return tooDeep(n.Line)
		case weight > maxWeight:
			return &diag.Error{
				Place: diag.Place{Line: n.Line}, Summary: "The file holds too many values, counting what its aliases repeat.",
				Fix: "Remove the entries and aliases that are not needed.",
			}
		case n.Kind == yaml.AliasNode:
			fault := visit(n.Alias, depth+1)
			if fault != nil {
				fault.Place.Line = n.Line // the anchor is harmless by itself
			}
			return fault
		}
		for _, child := range n.Content {
			if fault := visit(child, depth+1); fault != nil {
				return fault
			}
		}
		return nil
	}
	return visit(top, 0)
}

func tooDeep(line int) *diag.Error {
	return &diag.Error{
		Place: diag.Place{Line: line}, Summary: "The values are nested too deeply.",
		Fix: "Remove the extra levels, or the alias that refers to a block it is part of.",
	}
}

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
