package steps

import (
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// A root is destroyed in the parts in which it came up. Terraform alone would know nothing of ecspresso's
// service, nor of the repository, the secret or the grant that a service names only by a string.

// stage is one step of a teardown: a service of ecspresso's, or a part of a root.
type stage struct {
	service *service
	root    *removal
	part    string // the step's ID. destroyID takes all that is left
	changes []terraform.Change
}

func (d *down) stages() ([]stage, error) {
	var early, services, late []stage
	for _, r := range d.lastFirst() {
		switch parts := r.parts(len(d.deleted) > 0); {
		case len(d.deleted) == 0:
			late = append(late, parts...)
		case isBehindService(r.stack), r.awaitsService() && r.defersAll():
			early = append(early, parts...)
		case parts[0].part == dependentsID:
			early, late = append(early, parts[0]), append(late, parts[1:]...)
		default:
			late = append(late, parts...)
		}
	}
	for _, service := range slices.Backward(d.deleted) {
		if err := refuseOrder(service, early); err != nil {
			return nil, err
		}
		services = append(services, stage{service: service})
	}
	return slices.Concat(early, services, late), nil
}

// parts has what came up last, and then the rest. Within the first, Terraform destroys a service's dependents before it.
func (r *removal) parts(hasOutsideService bool) []stage {
	first, rest := stage{root: r, part: serviceID}, stage{root: r, part: destroyID}
	if hasOutsideService && r.awaitsService() {
		first.part = dependentsID
	}
	for _, change := range losses(r.plan) {
		if r.cameUpLast(change) {
			first.changes = append(first.changes, change)
		} else {
			rest.changes = append(rest.changes, change)
		}
	}
	if len(first.changes) == 0 || len(rest.changes) == 0 {
		return []stage{{root: r, part: destroyID, changes: losses(r.plan)}}
	}
	return []stage{first, rest}
}

// cameUpLast goes by the state too, since the files may no longer have a service, or not hold back a placeholder.
func (r *removal) cameUpLast(change terraform.Change) bool {
	return r.module.Defers(terraform.ConfigAddress(change.Address)) || slices.ContainsFunc(r.recorded.Resources, func(w terraform.Resource) bool {
		return project.IsWorkload(w.Type) && (w.Address == change.Address || slices.Contains(r.recorded.Dependencies[change.Address], terraform.ConfigAddress(w.Address)))
	})
}

func (r *removal) defersAll() bool {
	return !slices.ContainsFunc(losses(r.plan), func(change terraform.Change) bool { return !r.cameUpLast(change) })
}

// lastFirst is the order of a deploy, reversed.
func (d *down) lastFirst() (ordered []*removal) {
	left := slices.Clone(d.removals)
	slices.Reverse(left)
	for len(left) > 0 {
		i := slices.IndexFunc(left, func(r *removal) bool {
			return !slices.ContainsFunc(left, func(other *removal) bool { return other != r && other.order.comesAfter(r.order) })
		})
		i = max(i, 0) // Terragrunt's reading has refused a circle
		ordered = append(ordered, left[i])
		left = slices.Delete(left, i, i+1)
	}
	return ordered
}

func isBehindService(s *stack) bool {
	return slices.ContainsFunc(s.run.stacks, func(earlier *stack) bool {
		return earlier != s && earlier.awaitsService() && (slices.Contains(s.upstream, earlier.root0) || s.order.comesAfter(earlier.order))
	})
}

// refuseOrder is for a layout in which what would go before the service may be something that it needs.
func refuseOrder(service *service, early []stage) error {
	for _, stage := range early {
		holdsCluster := slices.ContainsFunc(stage.changes, func(change terraform.Change) bool {
			return change.Type == resources.Cluster && resources.Locate(change.Before).Name == service.workload.Cluster
		})
		if holdsCluster || (stage.root.awaitsService() && stage.root.awaitsGate(func(g *gate) bool { return g.command != nil })) {
			return cannotTakeDown("In "+stage.root.shortName()+", tfhatch cannot tell what needs the service "+service.workload.Name+" from what the service needs.", "",
				"Delete the service first, then run again:\n"+deleteCommand(service))
		}
	}
	return nil
}
