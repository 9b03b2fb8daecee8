package project

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// targets lists the addresses that cover everything that is not held.
func targets(root *scope, held map[string]string) []string {
	current, former := root.addressesOutside(held)
	if len(current) == 0 {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(append(current, former...))))
}

// addressesOutside returns the addresses of what is not held, and those that
// things have moved from: Terraform refuses a targeted plan that leaves out
// either end of a pending move.
func (s *scope) addressesOutside(held map[string]string) (current, former []string) {
	isHeld := func(node string) bool { _, found := held[s.tree.prefix+node]; return found }
	for key, b := range s.tree.resources {
		if b.kind == "resource" && !isHeld(key) {
			current = append(current, s.address+key)
		}
	}
	for name := range s.tree.calls {
		if !isHeld("module." + name) {
			current = append(current, s.address+"module."+name)
		} else if children := s.children(name); children.repetition != unknownRepetition {
			// A target inside a module needs the instance's key. Without known
			// keys the whole module is left to the full apply.
			for _, child := range children.items {
				childCurrent, childFormer := child.addressesOutside(held)
				current, former = append(current, childCurrent...), append(former, childFormer...)
			}
		}
	}
	// An old address pulls nothing in, unless only its key has changed and it is held.
	for _, move := range s.tree.moves {
		if from := move.staticNames("from"); len(from) > 0 && !isHeld(strings.Join(from, ".")) {
			traversal, _ := hcl.AbsTraversalForExpr(move.attrs["from"])
			former = append(former, s.address+string(hclwrite.TokensForTraversal(traversal).Bytes()))
		}
	}
	return current, former
}
