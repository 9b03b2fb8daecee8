package steps

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
)

// What the roots need to know of ecspresso's services, and of an ecspresso that Terraform runs.

// outsideWorkloads are the services that ecspresso deploys for this root, as far as their names are known.
func (s *root0) outsideWorkloads() (list []project.Workload) {
	for _, d := range s.proj.deployers() {
		if d.home == s && d.isNamed() && d.HasService && !d.isTerraforms() {
			list = append(list, d.workload)
		}
	}
	return list
}

func (u *proj) deployerSecrets() (secrets []string) {
	for _, d := range u.deployers() {
		secrets = append(secrets, d.secrets...)
	}
	return secrets
}

// wantedImages are those of the root, and those of the services that ecspresso deploys for it.
func (s *root0) wantedImages() []project.Image {
	images := slices.Clone(s.module.Images)
	for _, d := range s.proj.deployers() {
		if d.home == s {
			images = append(images, d.specs...)
		}
	}
	return images
}

func isOutside(spec project.Image) bool {
	return len(spec.Slots) > 0 && isOutsideWorkload(spec.Slots[0].Workload)
}

// outsidePrefix starts the address of a service that no resource makes.
const outsidePrefix = "ecspresso."

func isOutsideWorkload(w project.Workload) bool { return strings.HasPrefix(w.Address, outsidePrefix) }

// namedWorkloads are those that can be looked for without the state.
func (s *root0) namedWorkloads() (named []project.Workload) {
	for _, w := range slices.Concat(s.module.Workloads, s.outsideWorkloads()) {
		if s.isNamed(project.Slot{Workload: w}) {
			named = append(named, s.located(w))
		}
	}
	return named
}
