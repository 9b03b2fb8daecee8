package teardown

import (
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// A root is destroyed in the parts in which it came up. Terraform alone would know nothing of ecspresso's
// service, nor of the repository, the secret or the grant that a service names only by a string.

// Stage is one step of a teardown: a service of ecspresso's, or a part of a root.
type Stage struct {
	Service *tfroot.Service
	Root    *Removal
	Part    string // the step's ID. destroyID takes all that is left
	Changes []terraform.Change
}

func (d *Down) Stages() ([]Stage, error) {
	var early, services, late []Stage
	for _, r := range d.lastFirst() {
		switch parts := r.parts(len(d.deleted) > 0); {
		case len(d.deleted) == 0:
			late = append(late, parts...)
		case isBehindService(r.Session), r.AwaitsService() && r.defersAll():
			early = append(early, parts...)
		case parts[0].Part == DependentsID:
			early, late = append(early, parts[0]), append(late, parts[1:]...)
		default:
			late = append(late, parts...)
		}
	}
	for _, service := range slices.Backward(d.deleted) {
		if err := refuseOrder(service, early); err != nil {
			return nil, err
		}
		services = append(services, Stage{Service: service})
	}
	return slices.Concat(early, services, late), nil
}

// parts has what came up last, and then the rest. Within the first, Terraform destroys a service's dependents before it.
func (r *Removal) parts(hasOutsideService bool) []Stage {
	first, rest := Stage{Root: r, Part: ServiceID}, Stage{Root: r, Part: DestroyID}
	if hasOutsideService && r.AwaitsService() {
		first.Part = DependentsID
	}
	for _, change := range Losses(r.Plan) {
		if r.cameUpLast(change) {
			first.Changes = append(first.Changes, change)
		} else {
			rest.Changes = append(rest.Changes, change)
		}
	}
	if len(first.Changes) == 0 || len(rest.Changes) == 0 {
		return []Stage{{Root: r, Part: DestroyID, Changes: Losses(r.Plan)}}
	}
	return []Stage{first, rest}
}

// cameUpLast goes by the state too, since the files may no longer have a service, or not hold back a placeholder.
func (r *Removal) cameUpLast(change terraform.Change) bool {
	return r.Module.Defers(terraform.ConfigAddress(change.Address)) || slices.ContainsFunc(r.recorded.Resources, func(w terraform.Resource) bool {
		return project.IsWorkload(w.Type) && (w.Address == change.Address || slices.Contains(r.recorded.Dependencies[change.Address], terraform.ConfigAddress(w.Address)))
	})
}

func (r *Removal) defersAll() bool {
	return !slices.ContainsFunc(Losses(r.Plan), func(change terraform.Change) bool { return !r.cameUpLast(change) })
}

// lastFirst is the order of a deploy, reversed.
func (d *Down) lastFirst() (ordered []*Removal) {
	left := slices.Clone(d.Removals)
	slices.Reverse(left)
	for len(left) > 0 {
		i := slices.IndexFunc(left, func(r *Removal) bool {
			return !slices.ContainsFunc(left, func(other *Removal) bool { return other != r && other.Order.ComesAfter(r.Order) })
		})
		i = max(i, 0) // Terragrunt's reading has refused a circle
		ordered = append(ordered, left[i])
		left = slices.Delete(left, i, i+1)
	}
	return ordered
}

func isBehindService(s *tfroot.Session) bool {
	return slices.ContainsFunc(s.Run.Sessions, func(earlier *tfroot.Session) bool {
		return earlier != s && earlier.AwaitsService() && (slices.Contains(s.Upstream, earlier.Root) || s.Order.ComesAfter(earlier.Order))
	})
}

// refuseOrder is for a layout in which what would go before the service may be something that it needs.
func refuseOrder(service *tfroot.Service, early []Stage) error {
	for _, stage := range early {
		holdsCluster := slices.ContainsFunc(stage.Changes, func(change terraform.Change) bool {
			return change.Type == resources.Cluster && resources.Locate(change.Before).Name == service.Workload.Cluster
		})
		if holdsCluster || (stage.Root.AwaitsService() && stage.Root.AwaitsStep(func(g *discover.ExternalStep) bool { return g.Command != nil })) {
			return CannotTakeDown("In "+stage.Root.ShortName()+", tfhatch cannot tell what needs the service "+service.Workload.Name+" from what the service needs.", "",
				"Delete the service first, then run again:\n"+deleteCommand(service))
		}
	}
	return nil
}
