package project

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

const imageDataSource = "google_artifact_registry_docker_image"

// Deferred is a resource that has to wait for the push.
type Deferred struct {
	Address string // without instance keys
	Because string
}

// Defers reports whether a resource, named without instance keys, has to wait.
func (r *Root) Defers(configAddress string) bool {
	return slices.ContainsFunc(r.Deferred, func(d Deferred) bool { return d.Address == configAddress })
}

// holdBack fills in Deferred and Targets, given the workloads that wait for an image.
func (r *Root) holdBack(root *scope, waiting []configuredWorkload) error {
	reasons := map[string]string{}
	root.tree.walk(func(t *tree) {
		for key, b := range t.resources {
			if b.kind == "data" && b.labels[0] == imageDataSource {
				reasons[t.prefix+key] = "reads an image from the registry"
			}
		}
	})
	for _, w := range waiting {
		reasons[w.configAddress] = "runs an image that must be pushed first"
	}
	for address, name := range namersOf(root, waiting) {
		reasons[address] = "names " + name
	}
	held := newGraph(root.tree).reach(slices.Sorted(maps.Keys(reasons)))

	var err error
	root.tree.walk(func(t *tree) {
		for _, key := range slices.Sorted(maps.Keys(t.resources)) {
			address := t.prefix + key
			if _, isHeld := held[address]; !isHeld {
				continue
			}
			because := explain(address, held, reasons)
			r.Deferred = append(r.Deferred, Deferred{address, because})
			if r.storesImages(address) {
				err = &Error{
					Place: t.resources[key].place, Detail: address + " " + because + ".",
					Summary: "The image's repository waits for something that waits for the image.",
					Fix:     "Remove that dependency from the repository.",
				}
			}
		}
	})
	r.Targets = targets(root, held)
	slices.Sort(r.Targets)
	r.Targets = slices.Compact(r.Targets)
	return err
}

func explain(address string, through, reasons map[string]string) string {
	var chain []string
	for at := through[address]; at != ""; at = through[at] {
		chain = append(chain, strings.TrimSuffix(at, ".(start)"))
	}
	if len(chain) == 0 {
		return reasons[address]
	}
	return "needs " + strings.Join(chain, ", which needs ")
}

// workloadNamePath says where a resource that attaches to a Cloud Run workload keeps its name.
func workloadNamePath(resourceType string) []string {
	switch {
	case strings.HasPrefix(resourceType, "google_cloud_run_service_iam_"):
		return []string{"service"}
	case strings.HasPrefix(resourceType, "google_cloud_run_v2_") && strings.Contains(resourceType, "_iam_"):
		return []string{"name"}
	case resourceType == "google_cloud_run_domain_mapping":
		return []string{"spec", "route_name"}
	case resourceType == "google_compute_region_network_endpoint_group":
		return []string{"cloud_run", "service"}
	}
	return nil
}

// namersOf finds the resources that name a waiting workload by a string.
// Terraform's own graph has no edge for those.
func namersOf(root *scope, waiting []configuredWorkload) map[string]string {
	namers := map[string]string{}
	for _, resource := range root.resources(func(kind string) bool { return workloadNamePath(kind) != nil }) {
		for _, value := range dig(resource.value(), workloadNamePath(resource.block.labels[0])...) {
			name, known := asString(value)
			for _, w := range waiting {
				// A name that is not known yet may be the workload's. Waiting does no harm.
				if known && path.Base(name) == w.Name {
					namers[resource.configAddress()] = "the workload " + w.Name
				} else if _, found := namers[resource.configAddress()]; !found && (!known || w.Name == "") {
					namers[resource.configAddress()] = "a workload that is not there yet"
				}
			}
		}
	}
	return namers
}

// targets lists the addresses that cover everything that is not held.
func targets(s *scope, held map[string]string) []string {
	isHeld := func(node string) bool { _, found := held[s.tree.prefix+node]; return found }
	var list []string
	for key, b := range s.tree.resources {
		if b.kind == "resource" && !isHeld(key) {
			list = append(list, s.address+key)
		}
	}
	for name := range s.tree.calls {
		if !isHeld("module." + name) {
			list = append(list, s.address+"module."+name)
		} else if children := s.children(name); children.repetition != unknownRepetition {
			// A target inside a module needs the instance's key. Without known
			// keys the whole module is left to the full apply.
			for _, child := range children.items {
				list = append(list, targets(child, held)...)
			}
		}
	}
	// Terraform refuses a targeted plan that covers only one end of a move.
	for _, move := range s.tree.moves {
		if move.attrs["from"] != nil && !isHeld(strings.Join(move.staticNames("to"), ".")) {
			if from, diags := hcl.AbsTraversalForExpr(move.attrs["from"]); !diags.HasErrors() {
				list = append(list, s.address+string(hclwrite.TokensForTraversal(from).Bytes()))
			}
		}
	}
	return list
}
