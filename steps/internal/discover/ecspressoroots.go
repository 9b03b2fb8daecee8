package discover

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
)

// What the roots need to know of ecspresso's services, and of an ecspresso that Terraform runs.

// ExternalWorkloads are the services that ecspresso deploys for this root, as far as their names are known.
func (r *Root) ExternalWorkloads() (list []project.Workload) {
	for _, d := range r.Project.Services() {
		if d.Home == r && d.IsNamed() && d.HasService && !d.IsTerraforms() {
			list = append(list, d.Workload)
		}
	}
	return list
}

func (p *Project) ServiceSecrets() (secrets []string) {
	for _, d := range p.Services() {
		secrets = append(secrets, d.secrets...)
	}
	return secrets
}

// WantedImages are those of the root, and those of the services that ecspresso deploys for it.
func (r *Root) WantedImages() []project.Image {
	images := slices.Clone(r.Module.Images)
	for _, d := range r.Project.Services() {
		if d.Home == r {
			images = append(images, d.Specs...)
		}
	}
	return images
}

func IsExternal(spec project.Image) bool {
	return len(spec.Slots) > 0 && IsExternalWorkload(spec.Slots[0].Workload)
}

// externalPrefix starts the address of a service that no resource makes.
const externalPrefix = "ecspresso."

func IsExternalWorkload(w project.Workload) bool { return strings.HasPrefix(w.Address, externalPrefix) }

// NamedWorkloads are those that can be looked for without the state.
func (r *Root) NamedWorkloads() (named []project.Workload) {
	for _, w := range slices.Concat(r.Module.Workloads, r.ExternalWorkloads()) {
		if r.IsNamed(project.Slot{Workload: w}) {
			named = append(named, r.Located(w))
		}
	}
	return named
}
