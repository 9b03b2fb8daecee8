package steps

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfhatch/tfhatch/internal/ecspresso"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/subprocess"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// service is one that ecspresso deploys, on its way through a run.
type service struct {
	*deployer
	home       *stack
	isApproved bool
}

// images are those of its images that this run pushes.
func (d *service) images() []*image {
	return slices.DeleteFunc(slices.Clone(d.home.images), func(img *image) bool { return !slices.ContainsFunc(d.specs, img.SameAs) })
}

func (d *service) exists(ctx context.Context) (bool, error) {
	if !d.isNamed() || d.home.account == nil {
		return false, errors.New("only ecspresso can tell the service's name")
	}
	images, err := d.home.account.Images(ctx, d.workload)
	return len(images) > 0, err
}

// render has ecspresso itself say what its files mean.
func (d *service) render(ctx context.Context, t *runner.Task) error {
	call, err := d.call(ctx, t)
	if err != nil {
		return err
	}
	read, err := d.home.run.ecspresso.Render(ctx, call)
	if err != nil {
		return err
	}
	read.Path, read.States, read.Commands, read.PluginsUnknown = d.Path, d.States, d.Commands, d.PluginsUnknown
	d.take(read)
	d.isRendered = true
	return nil
}

// nameByRendering is for a project that may be live. Where there is no state yet, it fails, and no harm is done.
func (d *service) nameByRendering(ctx context.Context, t *runner.Task) {
	hasState := slices.ContainsFunc(d.home.run.stacks, func(s *stack) bool { return s.seen.state.HasContent })
	if d.isNamed() || d.by != "" || !hasState || len(d.unset()) > 0 || ((len(d.Commands) > 0 || d.PluginsUnknown) && len(d.home.run.unshownCommands()) > 0) {
		return
	}
	if err := d.render(ctx, t); err != nil {
		t.Log("ecspresso cannot say yet which service " + d.home.Shown(d.Path) + " describes: " + prose.FirstLine(err.Error()))
	}
}

// clusters is there wherever ecspresso's files are looked for.
func (d *service) clusters() cloud.ServiceDeleter { return d.home.account.(cloud.ServiceDeleter) }

// clustersIn is nil unless the root acts in that account, and that has clusters.
func (s *stack) clustersIn(account string) cloud.ServiceDeleter {
	if clusters, ok := s.account.(cloud.ServiceDeleter); ok && !s.account.Home().Excludes(account) {
		return clusters
	}
	return nil
}

func (u *up) findEcspresso(ctx context.Context) error {
	var err error
	if u.ecspresso == nil {
		u.ecspresso, u.ecspressoVersion, err = u.tools.Ecspresso(ctx)
	}
	if err == nil {
		return nil
	}
	u.ecspresso = nil
	failure := &runner.Failure{
		ID: "no-ecspresso", Summary: "The service is deployed by ecspresso, which was not found on PATH.", NeedsInput: true,
		Fix: "Install ecspresso 2: https://github.com/kayac/ecspresso#install\nTo leave the service out, pass --ecspresso " + noEcspresso + ".",
	}
	if !errors.Is(err, ecspresso.ErrNotInstalled) {
		failure.Summary, failure.Detail = "This ecspresso cannot be used.", err.Error()
	}
	return failure
}

func (d *service) call(ctx context.Context, t *runner.Task) (ecspresso.Call, error) {
	if err := cmp.Or(d.home.run.findEcspresso(ctx), d.checkPointers()); err != nil {
		return ecspresso.Call{}, err
	}
	env, err := d.home.toolEnv(ctx)
	env = append(subprocess.WithEnv(env, d.home.terraformEnv()), "TF_WORKSPACE="+d.home.workspace.Text)
	for _, values := range []map[string]string{d.home.run.answers.ecspressoEnv, d.filled} {
		for name, value := range values {
			if value == project.Known(value) {
				env = append(env, name+"="+value)
			}
		}
	}
	return ecspresso.Call{Config: d.Path, Dir: filepath.Dir(d.Path), Env: env, Log: t.Log}, err
}

// checkPointers keeps ecspresso from the state of whichever environment a plain init was last run for.
func (d *service) checkPointers() error {
	for _, s := range d.home.run.stacks {
		last := terraform.LastBackend(filepath.Dir(pointerOf(s.root0))).Identity()
		if s.isUnit() || !d.readsThrough(s.root0) || s.ownDataDir() == "" || last == s.backend.Identity {
			continue
		}
		return &runner.Failure{
			ID: "ecspresso-no-state", Where: s.Shown(d.Path), NeedsInput: true,
			Summary: "ecspresso finds the state through " + s.Shown(pointerOf(s.root0)) + ", which leads to " + cmp.Or(last, "none") + " and not to " + s.backend.Identity + ".",
			Fix:     "Run this in " + s.Shown(s.dir) + ", with the same backend settings, then run again: " + s.binary.Command() + " init -reconfigure",
		}
	}
	return nil
}

// toolEnv is the environment in which another program acts as the provider does.
func (s *stack) toolEnv(ctx context.Context) ([]string, error) {
	if s.account == nil {
		return os.Environ(), nil
	}
	changes, err := s.account.ToolEnv(ctx)
	return subprocess.WithEnv(os.Environ(), changes), err
}
