package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// What the roots need to know of ecspresso's services, and of an ecspresso that Terraform runs.

// findLateRunners holds back a provisioner that runs ecspresso from within a remote module, in place of the step that tfhatch has added.
func (s *stack) findLateRunners(t *runner.Task) error {
	for _, d := range s.deployers() {
		late := deployer{Deployment: d.Deployment, home: d.home}
		if d.by+d.runsLate != "" {
			continue
		}
		if late.findRunner(); late.byRoot != s || late.byHook {
			continue
		}
		d.runsLate, d.byRoot, d.filled = late.by, s, late.filled
		hold := &s.inputs.Gates[slices.IndexFunc(s.inputs.Gates, func(g project.Gate) bool { return g.ID == d.id() })]
		hold.Addresses = append(hold.Addresses, late.by)
		if err := s.readAgain(t); err != nil {
			return err
		}
	}
	return nil
}

// readDeployersAgain is for an ecspresso that Terraform runs, whose image may be named after what a remote module creates.
func (s *stack) readDeployersAgain(ctx context.Context, t *runner.Task) error {
	if err := s.findLateRunners(t); err != nil {
		return err
	}
	for _, d := range s.deployers() {
		if d.byRoot != s || d.isRead() {
			continue
		}
		if err := d.read(); err != nil {
			return err
		}
		if err := d.home.addLateImages(ctx, t, d.specs); err != nil {
			return err
		}
		s.noteWaits()
	}
	return nil
}

// deployersUndone says what of ecspresso's is left undone.
func (s *stack) deployersUndone() (list []runner.Failure) {
	for _, path := range s.leftOutConfigs {
		if s == s.main {
			list = append(list, runner.Failure{
				ID: "ecspresso-left-out", Where: s.Shown(path), Summary: "By its states or names, this config of ecspresso's is not this run's, so it is left out.",
				Fix: "If it is meant, pass " + prose.Command("--ecspresso", s.Shown(path)),
			})
		}
	}
	for _, d := range s.deployers() {
		if d.byRoot == s && (len(d.workload.Images) == 0 || slices.Contains(d.workload.Images, "")) && s.provider.Project != "" && !s.module.HasUnreadParts() {
			list = append(list, runner.Failure{
				ID: "image-unknown", Where: s.Shown(d.Path), Summary: d.by + " runs ecspresso, and the files alone do not tell which image it deploys, so that is not built.",
				Fix: "Push it yourself, or take that call out and let tfhatch run ecspresso.",
			})
		}
	}
	return list
}

// outsideWorkloads are the services that ecspresso deploys for this root, as far as their names are known.
func (s *stack) outsideWorkloads() (list []project.Workload) {
	for _, d := range s.deployers() {
		if d.home == s && d.isNamed() && d.HasService && !d.isTerraforms() {
			list = append(list, d.workload)
		}
	}
	return list
}

func (u *up) deployerSecrets() (secrets []string) {
	for _, d := range u.deployers() {
		secrets = append(secrets, d.secrets...)
	}
	return secrets
}

// wantedImages are those of the root, and those of the services that ecspresso deploys for it.
func (s *stack) wantedImages() []project.Image {
	images := slices.Clone(s.module.Images)
	for _, d := range s.deployers() {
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
