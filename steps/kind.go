package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// cloudKind is the cloud to which tfhatch signs in for the root.
func (s *root0) cloudKind() project.Cloud {
	if s.signedInTo != "" {
		return s.signedInTo // whatever init has downloaded since
	}
	var own, run project.Cloud
	if s.module != nil {
		own = s.module.Cloud
	}
	if s.proj.main != nil && s.proj.main.module != nil {
		run = s.proj.main.module.Cloud
	}
	return project.CloudFor(own, run, s.isUnit() || (s.module != nil && s.module.Providers.Untold && s.module.Providers.Cloud() == ""))
}

// isAppliedAsItIs holds for a root whose resources are in no cloud that tfhatch knows, wherever its state is.
func (s *root0) isAppliedAsItIs() bool {
	return s.cloudKind() == project.Other || s.module.KeepsOnlyStateIn(s.cloudKind())
}

// cloudName is the cloud of the root's resources, as inspect --json has it.
func (s *root0) cloudName() string {
	if s.isAppliedAsItIs() {
		return s.module.Providers.CloudID()
	}
	return string(s.cloudKind())
}

// describeProviders names a root's cloud if it is a known one, and else its providers.
func describeProviders(p project.Providers) string {
	switch names := slices.DeleteFunc(slices.Clone(p.Names), func(name string) bool { return name == "terraform" }); {
	case p.Cloud() != "":
		return p.Cloud()
	case len(p.Names) == 0:
		return "no provider that its files name"
	case len(names) == 0:
		return "Terraform's built-in provider"
	case len(names) == 1:
		return "the provider " + names[0]
	default:
		return "the providers " + prose.Some(names)
	}
}

// home says where the root acts.
func (s *root0) home() string {
	if s.provider.Project == "" && s.isAppliedAsItIs() {
		return "no project or account is needed"
	}
	return s.terms().Home + " " + cmp.Or(s.provider.Project, "unknown")
}

// hasStore holds for a backend whose bucket tfhatch sees to: one in the root's own cloud.
func (s *root0) hasStore() bool { return s.backend.Type == s.terms().Backend }

// signIn reaches the root's cloud as its provider and that backend do.
func (s *root0) signIn(ctx context.Context, t *runner.Task, backend project.Backend) (cloud.Account, error) {
	return s.cloud().SignIn(ctx, t, s.forCloud(), backend)
}

func (s *root0) cloud() cloud.Provider { return s.proj.tools.Clouds[s.cloudKind()] }
func (s *root0) terms() cloud.Terms    { return s.cloud().Terms() }

// termsOf is for another cloud than the root's may be. They are empty for one that is not known.
func (u *proj) termsOf(kind project.Cloud) cloud.Terms {
	return u.tools.Clouds[cmp.Or(kind, project.Other)].Terms()
}

func (s *root0) forCloud() cloud.Root {
	return cloud.Root{Paths: s.proj.Paths, Dir: s.dir, Module: s.module, Inputs: s.inputs, Provider: s.provider, Backend: s.backend, Region: s.chosenRegion.Text}
}

// terraformEnv is what Terraform needs beyond the user's environment.
func (s *root0) terraformEnv() map[string]string { return s.cloud().TerraformEnv(s.forCloud()) }
