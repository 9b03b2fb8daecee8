package discover

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// CloudKind is the cloud to which tfhatch signs in for the root.
func (r *Root) CloudKind() project.Cloud {
	if r.cloud != "" {
		return r.cloud // whatever init has downloaded since
	}
	var own, run project.Cloud
	if r.Module != nil {
		own = r.Module.Cloud
	}
	if r.Project.MainRoot != nil && r.Project.MainRoot.Module != nil {
		run = r.Project.MainRoot.Module.Cloud
	}
	return project.CloudFor(own, run, r.IsUnit() || (r.Module != nil && r.Module.Providers.Untold && r.Module.Providers.Cloud() == ""))
}

// IsAppliedAsItIs holds for a root whose resources are in no cloud that tfhatch knows, wherever its state is.
func (r *Root) IsAppliedAsItIs() bool {
	return r.CloudKind() == project.Other || r.Module.KeepsOnlyStateIn(r.CloudKind())
}

// CloudName is the cloud of the root's resources, as inspect --json has it.
func (r *Root) CloudName() string {
	if r.IsAppliedAsItIs() {
		return r.Module.Providers.CloudID()
	}
	return string(r.CloudKind())
}

// DescribeProviders names a root's cloud if it is a known one, and else its providers.
func DescribeProviders(p project.Providers) string {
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

// Home says where the root acts.
func (r *Root) Home() string {
	if r.Provider.Project == "" && r.IsAppliedAsItIs() {
		return "no project or account is needed"
	}
	return r.Terms().Home + " " + cmp.Or(r.Provider.Project, "unknown")
}

// HasStore holds for a backend whose bucket tfhatch sees to: one in the root's own cloud.
func (r *Root) HasStore() bool { return r.Backend.Type == r.Terms().Backend }

// SignIn reaches the root's cloud as its provider and that backend do.
func (r *Root) SignIn(ctx context.Context, t *runner.Task, backend project.Backend) (cloud.Account, error) {
	return r.Cloud().SignIn(ctx, t, r.ForCloud(), backend)
}

func (r *Root) Cloud() cloud.Provider { return r.Project.Tools.Clouds[r.CloudKind()] }
func (r *Root) Terms() cloud.Terms    { return r.Cloud().Terms() }

// TermsOf is for another cloud than the root's may be. They are empty for one that is not known.
func (p *Project) TermsOf(kind project.Cloud) cloud.Terms {
	return p.Tools.Clouds[cmp.Or(kind, project.Other)].Terms()
}

func (r *Root) ForCloud() cloud.Root {
	return cloud.Root{Paths: r.Project.Paths, Dir: r.Dir, Module: r.Module, Inputs: r.Inputs, Provider: r.Provider, Backend: r.Backend, Region: r.ChosenRegion.Text}
}

// TerraformEnv is what Terraform needs beyond the user's environment.
func (r *Root) TerraformEnv() map[string]string { return r.Cloud().TerraformEnv(r.ForCloud()) }
