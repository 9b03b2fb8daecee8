package config

import (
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
