package project

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// An ephemeral password or key is drawn anew in each apply, so all that is made from it has to be in the same one.

var drawnEphemeral = regexp.MustCompile(`(^|\.)ephemeral\.(tls_|\w*random_)\w+\.[^.]+$`)

// DrawnFor lists the ephemeral values that are drawn for a resource. Only write-only arguments and provisioners can take them.
func (r *Root) DrawnFor(address string) []string {
	defer evaluating()()
	return r.drawnFor(address)
}

func (r *Root) drawnFor(address string) (sources []string) {
	for _, use := range r.uses(address, func(string) bool { return false }) {
		if drawnEphemeral.MatchString(use.Source) && (strings.HasSuffix(use.Path, "_wo") || use.Path == "provisioner") {
			sources = append(sources, use.Source)
		}
	}
	return lists.Distinct(sources)
}

// sharersOfDrawn gives the resources that are made from each such value.
func (r *Root) sharersOfDrawn() map[string][]string {
	var drawn []string
	r.scope.tree.walk(func(t *tree) {
		for key := range t.resources {
			if drawnEphemeral.MatchString(key) {
				drawn = append(drawn, t.prefix+key)
			}
		}
	})
	sharers := map[string][]string{}
	for _, address := range slices.Sorted(maps.Keys(r.graph.reach(drawn))) {
		for _, source := range r.drawnFor(address) {
			sharers[source] = append(sharers[source], address)
		}
	}
	return sharers
}

// heldFor returns all that has to wait for the reasons, to which it adds those that share a drawn value with one of them.
func (r *Root) heldFor(reasons map[string]string) map[string]string {
	sharers := r.sharersOfDrawn()
	for {
		held, known := r.graph.reach(slices.Sorted(maps.Keys(reasons))), len(reasons)
		isHeld := func(address string) bool { _, found := held[address]; return found }
		for _, source := range slices.Sorted(maps.Keys(sharers)) {
			first := slices.IndexFunc(sharers[source], isHeld)
			for _, address := range sharers[source] {
				if first >= 0 && !isHeld(address) {
					reasons[address] = "must get the same " + source + " as " + sharers[source][first]
				}
			}
		}
		if len(reasons) == known {
			return held
		}
	}
}
