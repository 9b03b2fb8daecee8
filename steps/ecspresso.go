package steps

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/ecspresso"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/internal/subprocess"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
)

// Finding ecspresso, and calling it for the right state and as the right identity.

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

// checkEcspresso asks for the program only where a service has yet to be created.
func (u *up) checkEcspresso(ctx context.Context, r preflight.Reporter) {
	if len(u.deployers()) == 0 {
		return
	}
	failure, isMissing := errors.AsType[*runner.Failure](u.findEcspresso(ctx))
	if role := os.Getenv("ECSPRESSO_ASSUME_ROLE_ARN"); role != "" && u.main.provider.Project != "" && !strings.Contains(role, ":"+u.main.provider.Project+":") {
		r.Stop(&runner.Failure{
			ID: u.main.terms().WrongHome, Summary: "ECSPRESSO_ASSUME_ROLE_ARN would have ecspresso deploy outside account " + u.main.provider.Project + ", in which Terraform acts.",
			Fix: "Unset it. tfhatch has ecspresso act as the provider does.", NeedsInput: true,
		})
	}
	switch {
	case !isMissing:
		r.Pass("ecspresso " + u.ecspressoVersion)
	case slices.ContainsFunc(u.deployers(), func(d *deployer) bool { exists, _ := d.exists(ctx); return !exists && d.by == "" }):
		r.Stop(failure)
	default:
		failure.NeedsInput = false
		r.Warn(failure)
	}
}

func (d *deployer) askEnv(ctx context.Context, t *runner.Task) error {
	form := runner.Form{Title: d.home.Shown(d.Path) + " needs these variables of the environment", Unanswered: d.missingEnv()}
	for _, name := range d.unset() {
		form.Fields = append(form.Fields, runner.Field{Label: name, Help: "It is not saved.", Secret: secret.IsName(name)})
	}
	answers, err := t.Ask(ctx, form)
	for i, answer := range answers {
		d.home.answers.ecspressoEnv[form.Fields[i].Label] = answer
	}
	return err
}

func (d *deployer) call(ctx context.Context, t *runner.Task) (ecspresso.Call, error) {
	if err := cmp.Or(d.home.findEcspresso(ctx), d.checkPointers()); err != nil {
		return ecspresso.Call{}, err
	}
	env, err := d.home.toolEnv(ctx)
	env = append(subprocess.WithEnv(env, d.home.terraformEnv()), "TF_WORKSPACE="+d.home.workspace.Text)
	for _, values := range []map[string]string{d.home.answers.ecspressoEnv, d.filled} {
		for name, value := range values {
			if value == project.Known(value) {
				env = append(env, name+"="+value)
			}
		}
	}
	return ecspresso.Call{Config: d.Path, Dir: filepath.Dir(d.Path), Env: env, Log: t.Log}, err
}

// pointerOf is the file in which a plain init records the backend. A tfstate plugin can follow it to the state.
func pointerOf(s *stack) string { return filepath.Join(s.dir, ".terraform", "terraform.tfstate") }

func (d *deployer) readsThrough(s *stack) bool {
	return slices.ContainsFunc(d.States, func(state ecspresso.State) bool { return state.Path == pointerOf(s) })
}

// checkPointers keeps ecspresso from the state of whichever environment a plain init was last run for.
func (d *deployer) checkPointers() error {
	for _, s := range d.home.stacks {
		last := terraform.LastBackend(filepath.Dir(pointerOf(s))).Identity()
		if s.isUnit() || !d.readsThrough(s) || s.ownDataDir() == "" || last == s.backend.Identity {
			continue
		}
		return &runner.Failure{
			ID: "ecspresso-no-state", Where: s.Shown(d.Path), NeedsInput: true,
			Summary: "ecspresso finds the state through " + s.Shown(pointerOf(s)) + ", which leads to " + cmp.Or(last, "none") + " and not to " + s.backend.Identity + ".",
			Fix:     "Run this in " + s.Shown(s.dir) + ", with the same backend settings, then run again: " + s.binary.Command() + " init -reconfigure",
		}
	}
	return nil
}

// sharesInit holds where ecspresso needs Terraform's own folder, and no other environment has been initialised in it.
func (s *stack) sharesInit() bool {
	last := terraform.LastBackend(terraform.DefaultDataDir(s.dir))
	return slices.ContainsFunc(s.deployers(), func(d *deployer) bool { return d.readsThrough(s) }) && (last.Type == "" || last.Identity() == s.backend.Identity)
}
