package tfroot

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
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// Service is one that ecspresso deploys, on its way through a run.
type Service struct {
	*discover.EcspressoService
	Session *Session
}

// Images are those of its images that this run pushes.
func (d *Service) Images() (list []*images.Image) {
	for _, s := range d.Session.Run.Sessions {
		for _, img := range s.Images {
			if (s == d.Session || (s.Root == d.ByRoot && img.IsExternal)) && slices.ContainsFunc(d.Specs, img.SameAs) {
				list = append(list, img)
			}
		}
	}
	return list
}

// Update replaces the project by one in which the service is as change has left it.
func (d *Service) Update(change func(*discover.EcspressoService)) {
	i := slices.Index(d.Session.Run.EcspressoServices, d)
	d.Session.Run.Update(func(p *discover.Project) { change(p.Services()[i]) })
}

func (d *Service) Exists(ctx context.Context) (bool, error) {
	if !d.IsNamed() || d.Session.Account == nil {
		return false, errors.New("only ecspresso can tell the service's name")
	}
	images, err := d.Session.Account.Images(ctx, d.Workload)
	return len(images) > 0, err
}

// Render has ecspresso itself say what its files mean.
func (d *Service) Render(ctx context.Context, t *runner.Task) error {
	call, err := d.Call(ctx, t)
	if err != nil {
		return err
	}
	read, err := d.Session.Run.Ecspresso.Render(ctx, call)
	if err != nil {
		return err
	}
	read.Path, read.States, read.Commands, read.PluginsUnknown = d.Path, d.States, d.Commands, d.PluginsUnknown
	d.Update(func(d *discover.EcspressoService) {
		d.Take(read)
		d.IsRendered = true
	})
	return nil
}

// NameByRendering is for a project that may be live. Where there is no state yet, it fails, and no harm is done.
func (d *Service) NameByRendering(ctx context.Context, t *runner.Task) {
	hasState := slices.ContainsFunc(d.Session.Run.Sessions, func(s *Session) bool { return s.Observed.State.HasContent })
	if d.IsNamed() || d.By != "" || !hasState || len(d.MissingVariables()) > 0 || ((len(d.Commands) > 0 || d.PluginsUnknown) && len(d.Session.Run.UnshownCommands()) > 0) {
		return
	}
	if err := d.Render(ctx, t); err != nil {
		t.Log("ecspresso cannot say yet which service " + d.Session.Shown(d.Path) + " describes: " + prose.FirstLine(err.Error()))
	}
}

// Clusters is there wherever ecspresso's files are looked for.
func (d *Service) Clusters() cloud.ServiceDeleter { return d.Session.Account.(cloud.ServiceDeleter) }

// ClustersIn is nil unless the root acts in that account, and that has clusters.
func (s *Session) ClustersIn(account string) cloud.ServiceDeleter {
	if clusters, ok := s.Account.(cloud.ServiceDeleter); ok && !s.Account.Home().Excludes(account) {
		return clusters
	}
	return nil
}

func (run *Run) FindEcspresso(ctx context.Context) error {
	var err error
	if run.Ecspresso == nil {
		run.Ecspresso, run.EcspressoVersion, err = run.Tools.Ecspresso(ctx)
	}
	if err == nil {
		return nil
	}
	run.Ecspresso = nil
	failure := &runner.Failure{
		ID: "no-ecspresso", Summary: "The service is deployed by ecspresso, which was not found on PATH.", NeedsInput: true,
		Fix: "Install ecspresso 2: https://github.com/kayac/ecspresso#install\nTo leave the service out, pass --ecspresso " + discover.NoEcspresso + ".",
	}
	if !errors.Is(err, ecspresso.ErrNotInstalled) {
		failure.Summary, failure.Detail = "This ecspresso cannot be used.", err.Error()
	}
	return failure
}

func (d *Service) Call(ctx context.Context, t *runner.Task) (ecspresso.Call, error) {
	if err := cmp.Or(d.Session.Run.FindEcspresso(ctx), d.checkPointers()); err != nil {
		return ecspresso.Call{}, err
	}
	env, err := d.Session.ToolEnv(ctx)
	env = append(subprocess.WithEnv(env, d.Session.TerraformEnv()), "TF_WORKSPACE="+d.Session.Workspace.Text)
	for _, values := range []map[string]string{d.Session.Run.Answers.EcspressoEnv, d.Filled} {
		for name, value := range values {
			if value == project.Known(value) {
				env = append(env, name+"="+value)
			}
		}
	}
	return ecspresso.Call{Config: d.Path, Dir: filepath.Dir(d.Path), Env: env, Log: t.Log}, err
}

// checkPointers keeps ecspresso from the state of whichever environment a plain init was last run for.
func (d *Service) checkPointers() error {
	for _, s := range d.Session.Run.Sessions {
		last := terraform.LastBackend(filepath.Dir(discover.PointerOf(s.Root))).Identity()
		if s.IsUnit() || !d.ReadsThrough(s.Root) || s.OwnDataDir() == "" || last == s.Backend.Identity {
			continue
		}
		return &runner.Failure{
			ID: "ecspresso-no-state", Where: s.Shown(d.Path), NeedsInput: true,
			Summary: "ecspresso finds the state through " + s.Shown(discover.PointerOf(s.Root)) + ", which leads to " + cmp.Or(last, "none") + " and not to " + s.Backend.Identity + ".",
			Fix:     "Run this in " + s.Shown(s.Dir) + ", with the same backend settings, then run again: " + s.Binary.Command() + " init -reconfigure",
		}
	}
	return nil
}

// ToolEnv is the environment in which another program acts as the provider does.
func (s *Session) ToolEnv(ctx context.Context) ([]string, error) {
	if s.Account == nil {
		return os.Environ(), nil
	}
	changes, err := s.Account.ToolEnv(ctx)
	return subprocess.WithEnv(os.Environ(), changes), err
}
