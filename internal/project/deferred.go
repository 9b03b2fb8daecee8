package project

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/lists"
)

const longestChain = 4 // links that an explanation spells out

// Deferred is a resource, or a module that is not read yet, that has to wait for the push or for a gate.
type Deferred struct {
	Address string // without instance keys
	Because string
	Place   diag.Place
}

// Defers reports whether a resource, named without instance keys, has to wait.
func (r *Root) Defers(configAddress string) bool {
	return slices.ContainsFunc(r.Deferred, func(d Deferred) bool { return d.Address == configAddress })
}

// waitingForImages gives the reason for each node that itself needs an image, and the containers of the workloads among them.
func (r *Root) waitingForImages() (reasons map[string]string, workloads []ContainerRef) {
	reasons = map[string]string{}
	for _, read := range r.imageReads {
		if !slices.ContainsFunc(r.SelfPushed, func(i Image) bool { return r.graph.dependsOn(read.configAddress, i.PushedBy) }) {
			reasons[read.configAddress] = "reads an image from the registry"
		}
	}
	for _, image := range slices.Concat(r.SelfPushed, r.Images) {
		if image.Placeholder != "" {
			continue
		}
		for _, variable := range image.Variables {
			if variable.Role.NeedsDigest() {
				reasons["var."+variable.Name] = "holds a digest"
			}
		}
		for _, slot := range image.Containers {
			switch {
			case image.PushedBy == "":
				reasons[slot.configAddress] = "runs an image that must be pushed first"
			case r.graph.dependsOn(slot.configAddress, image.PushedBy):
				continue // Terraform keeps that order itself
			default:
				reasons[slot.configAddress] = "runs an image that " + image.PushedBy + " must push first"
			}
			workloads = append(workloads, slot)
		}
	}
	return reasons, workloads
}

// WaitsForImages reports whether something is deferred for an image, and not only for a gate.
func (r *Root) WaitsForImages() bool { return r.waitsForImages }

// appliedBlocks gives a module's resources and data sources, and its calls of unread modules.
func (t *tree) appliedBlocks() map[string]*block {
	blocks := map[string]*block{}
	maps.Copy(blocks, t.resources)
	for name, call := range t.calls {
		if t.children[name] == nil {
			blocks["module."+name] = call
		}
	}
	return blocks
}

// walkApplied visits the applied blocks of t and of every module below it, in a fixed order.
func (t *tree) walkApplied(visit func(address string, b *block)) {
	t.walk(func(t *tree) {
		blocks := t.appliedBlocks()
		for _, key := range slices.Sorted(maps.Keys(blocks)) {
			visit(t.prefix+key, blocks[key])
		}
	})
}

func (t *tree) appliesAny(wanted func(*block) bool) (found bool) {
	t.walkApplied(func(_ string, b *block) { found = found || wanted(b) })
	return found
}

// holdBack fills in Deferred, Targets, ExternalSteps and EarlyOutputs.
func (r *Root) holdBack(root *scope) {
	reasons, waiting := r.waitingForImages()
	// A reference explains better than a name, so names count only for the rest.
	referring := r.graph.reach(slices.Sorted(maps.Keys(reasons)))
	for address, name := range r.namersOf(root, waiting) {
		if _, refers := referring[address]; !refers {
			reasons[address] = "names " + name
		}
	}
	heldForImages := r.heldFor(reasons)
	for _, gate := range r.inputs.ExternalSteps {
		waiting := r.waitingAt(gate, root.tree)
		if len(waiting) > 0 || gate.Everything {
			r.ExternalSteps = append(r.ExternalSteps, gate.ID)
		}
		for address, reason := range waiting {
			reasons[address] = cmp.Or(reasons[address], reason)
		}
	}
	held := r.heldFor(reasons)

	root.tree.walkApplied(func(address string, b *block) {
		if _, isHeld := held[address]; !isHeld {
			return
		}
		_, isForImage := heldForImages[address]
		r.waitsForImages = r.waitsForImages || isForImage
		because := explain(address, held, reasons)
		r.Deferred = append(r.Deferred, Deferred{address, because, b.place})
		if r.storesImages(address) {
			r.Faults = append(r.Faults, &diag.Error{
				Place: b.place, Detail: address + " " + because + ".",
				Summary: "The image's repository waits for something that waits for the image.",
				Fix:     "Remove that dependency from the repository.",
			})
		}
	})
	r.Targets = targets(root, held)
	for _, name := range slices.Sorted(maps.Keys(root.tree.outputs)) {
		if _, isHeld := held["output."+name]; !isHeld {
			r.EarlyOutputs = append(r.EarlyOutputs, name)
		}
	}
}

func explain(address string, through, reasons map[string]string) string {
	var chain []string
	verb := "needs "
	for at := through[address]; at != ""; at = through[at] {
		module, isStart := strings.CutSuffix(at, ".(start)")
		if isStart && len(chain) == 0 {
			verb = "is in "
		}
		chain = append(chain, module)
	}
	switch {
	case len(chain) == 0:
		return reasons[address]
	case len(chain) > longestChain:
		return verb + chain[0] + ", which in the end needs " + chain[len(chain)-1]
	}
	return verb + strings.Join(chain, ", which needs ")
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
	case resourceType == "google_tags_location_tag_binding":
		return []string{"parent"}
	}
	return nil
}

// namersOf finds the resources that name a waiting workload by a string.
// Terraform's own graph has no edge for those.
func (r *Root) namersOf(root *scope, slots []ContainerRef) map[string]string {
	if len(slots) == 0 || r.Cloud == AWS {
		return r.namersOfWaiting(slots)
	}
	waiting := lists.Map(slots, func(slot ContainerRef) partialString { return slot.name })
	workloads := root.resources(func(kind string) bool {
		return isCloudRun(kind) || kind == "google_cloudfunctions2_function" // which makes a Cloud Run service of its own
	})
	refersToWorkload := r.graph.reach(lists.Map(workloads, resourceInstance.configAddress))

	namers := map[string]string{}
	for _, resource := range root.resources(func(kind string) bool { return workloadNamePath(kind) != nil }) {
		address := resource.configAddress()
		_, refers := refersToWorkload[address]
		for _, value := range dig(resource.value(), workloadNamePath(resource.block.labels[0])...) {
			switch name := partialString(path.Base(string(partialOf(value)))); {
			case name.hasText() && slices.Contains(waiting, name):
				namers[address] = "the workload " + name.String()
			case namers[address] == "" && !refers && slices.ContainsFunc(waiting, name.mayEqual):
				// A name that is not known yet may be the workload's. Waiting does no harm.
				namers[address] = "a workload that is not there yet"
			}
		}
	}
	return namers
}

// WaitWhole holds back all of the root but its data sources. What is deferred already keeps its reason.
func (r *Root) WaitWhole(because string) {
	already := map[string]bool{}
	for _, d := range r.Deferred {
		already[d.Address] = true
	}
	r.scope.tree.walkApplied(func(address string, b *block) {
		if (b.kind == "resource" || b.kind == "module") && !already[address] {
			r.Deferred = append(r.Deferred, Deferred{Address: address, Because: because, Place: b.place})
		}
	})
	r.Targets, r.EarlyOutputs = nil, nil
}

// ExternalStep is a step outside Terraform, such as a deploy by ecspresso, for which resources wait.
type ExternalStep struct {
	ID      string
	Because string // completes "waits for …", such as "the command migrate"
	// Service is the ECS service that it creates, or nil. What names that service waits.
	Service *ServiceName
	// Addresses are resources, data sources or modules that wait. Instance keys are ignored.
	Addresses []string
	// Everything makes the whole root wait.
	Everything bool
}

// ServiceName names an ECS service. A part that is not known is "".
type ServiceName struct{ Cluster, Name string }

// waitingAt gives the reason for each node that itself waits for the gate.
func (r *Root) waitingAt(gate ExternalStep, root *tree) map[string]string {
	reasons := map[string]string{}
	if gate.Service != nil {
		service := serviceMention(partialString(gate.Service.Cluster), partialString(gate.Service.Name))
		for _, n := range r.namers {
			switch may, sure := n.matches(service); {
			case n.refers && (n.nameRef != service || !(n.cluster + n.name).isKnown()):
			case sure:
				reasons[n.configAddress] = "names the service " + n.name.String() + ", which waits for " + gate.Because
			case may && reasons[n.configAddress] == "":
				name := cmp.Or(gate.Service.Name, n.name.String())
				reasons[n.configAddress] = "probably names the service " + name + ", which waits for " + gate.Because
			}
		}
	}
	covered := lists.Map(gate.Addresses, withoutKeys)
	root.walkApplied(func(address string, _ *block) {
		if gate.Everything || slices.ContainsFunc(covered, func(gated string) bool { return covers(gated, address) }) {
			reasons[address] = "waits for " + gate.Because
		}
	})
	if gate.Everything {
		for name := range root.outputs {
			reasons["output."+name] = "waits for " + gate.Because
		}
	}
	return reasons
}

// covers reports whether an address is that of a block, of a module around it or, for an unread module, of something in it.
func covers(address, blockAddress string) bool {
	return strings.HasPrefix(blockAddress+".", address+".") || strings.HasPrefix(address, blockAddress+".")
}

// Declares reports whether the root has a resource, a data source or a module of that address.
// Within a module or a source that is not read yet, it may have any.
func (r *Root) Declares(address string) bool {
	address = withoutKeys(address)
	found := address != "" && r.hasUnreadSource()
	r.scope.tree.walk(func(t *tree) {
		found = found || t.prefix == address+"."
		for key, b := range t.appliedBlocks() {
			found = found || address == t.prefix+key || (b.kind == "module" && strings.HasPrefix(address, t.prefix+key+"."))
		}
	})
	return found
}

func (r *Root) hasUnreadSource() bool { return r.Unit != nil && r.Unit.SourceUnread }
