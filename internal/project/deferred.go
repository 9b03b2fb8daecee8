package project

import (
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	imageDataSource = "google_artifact_registry_docker_image"
	longestChain    = 4 // links that an explanation spells out
)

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
	// A reference explains better than a name, so names count only for the rest.
	dependencies := newGraph(root.tree)
	referring := dependencies.reach(slices.Sorted(maps.Keys(reasons)))
	for address, name := range namersOf(root, waiting) {
		if _, refers := referring[address]; !refers {
			reasons[address] = "names " + name
		}
	}
	held := dependencies.reach(slices.Sorted(maps.Keys(reasons)))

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
	if len(chain) > longestChain {
		return "needs " + chain[0] + ", which in the end needs " + chain[len(chain)-1]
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
	case resourceType == "google_eventarc_trigger":
		return []string{"destination", "cloud_run_service", "service"}
	case resourceType == "google_firebase_hosting_version":
		return []string{"config", "rewrites", "run", "service_id"}
	case strings.HasPrefix(resourceType, "google_iap_web_cloud_run_service_iam_"):
		return []string{"cloud_run_service_name"}
	}
	return nil
}

// namersOf finds the resources that name a waiting workload by a string.
// Terraform's own graph has no edge for those.
func namersOf(root *scope, waiting []configuredWorkload) map[string]string {
	awaited := map[string]bool{}
	for _, w := range waiting {
		awaited[w.Name] = true
	}
	namers := map[string]string{}
	for _, resource := range root.resources(func(kind string) bool { return workloadNamePath(kind) != nil }) {
		address := resource.configAddress()
		for _, value := range dig(resource.value(), workloadNamePath(resource.block.labels[0])...) {
			switch name, known := asString(value); {
			case known && awaited[path.Base(name)]:
				namers[address] = "the workload " + path.Base(name)
			case namers[address] == "" && len(waiting) > 0 && (!known || awaited[""]):
				// A name that is not known yet may be the workload's. Waiting does no harm.
				namers[address] = "a workload that is not there yet"
			}
		}
	}
	return namers
}
