package steps

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// read finds the root, reads it, and asks for what it cannot find.
func (u *up) read(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	var err error
	if u.rootDir, err = u.chooseRoot(ctx, t); err != nil {
		return failed(err)
	}
	// A missing program is for the check to report, beside whatever else is missing.
	u.binary, u.binaryErr = terraform.Find(u.opts.TerraformBin, project.MadeForTofu(u.rootDir))
	u.inputs = project.Inputs{
		Project:   u.opts.Project,
		Workspace: cmp.Or(u.opts.Workspace, os.Getenv("TF_WORKSPACE"), terraform.SelectedWorkspace(u.rootDir)),
		Tofu:      u.binary.IsTofu() || u.binaryErr != nil, LookupEnv: os.LookupEnv,
	}

	if u.inputs.Vars, err = u.locate(u.opts.Vars); err != nil {
		return failed(err)
	}
	if u.inputs.BackendConfig, err = u.locate(u.opts.BackendConfig); err != nil {
		return failed(err)
	}

	for complete := false; !complete; {
		if err := u.readRoot(t); err != nil {
			return failed(err)
		}
		switch {
		case len(u.root.Missing) > 0:
			err = u.askVariables(ctx, t)
		case u.root.Backend.Type == "gcs" && u.root.Backend.Bucket == "":
			err = u.askBucket(ctx, t)
		case u.root.Provider.Project == "":
			err = u.askProject(ctx, t)
		default:
			complete = true
		}
		if err != nil {
			return failed(err)
		}
	}
	u.provider, u.backend = u.root.Provider, u.root.Backend

	t.Found(u.projectFacts()...)
	t.Add(u.laterSteps()...)
	return done(u.shown(u.rootDir) + ", " + count(len(u.root.Workloads), "Cloud Run workload"))
}

func (u *up) readRoot(t *runner.Task) error {
	root, err := project.Read(u.rootDir, u.inputs)
	if err != nil {
		return err
	}
	for _, secret := range root.Secrets {
		t.Hide(secret)
	}
	u.root = root
	return nil
}

// readAgain is for a retry, before which the user may have followed a fix, and
// for after init. What the checks and the checkpoint rest on must not have changed.
func (u *up) readAgain(t *runner.Task) error {
	if err := u.readRoot(t); err != nil {
		return err
	}
	if len(u.root.Missing) > 0 || u.root.Backend.Identity != u.backend.Identity ||
		u.root.Provider.Project != u.provider.Project || !reflect.DeepEqual(u.root.Provider.Login, u.provider.Login) {
		return &runner.Failure{
			ID: "project-changed", Summary: "The variables, the backend or the provider have changed since this run began.",
			Fix: "Run the same command again to carry on with the new ones.", NeedsInput: true,
		}
	}
	return nil
}

// rereading makes a step read the files again when it is retried.
func (u *up) rereading(run stepFunc) stepFunc {
	return func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		if t.IsRetry() {
			if err := u.readAgain(t); err != nil {
				return failed(err)
			}
		}
		return run(ctx, t)
	}
}

// locate makes the files among settings absolute. One that is not in the
// working folder may be in the root, where Terraform would look, or in DIR.
func (u *up) locate(settings []Setting) ([]project.VarArg, error) {
	var args []project.VarArg
	for _, setting := range settings {
		arg := project.VarArg(setting)
		if setting.File != "" {
			typed, _ := filepath.Abs(setting.File)
			places := []string{typed, filepath.Join(u.rootDir, setting.File), u.resolve(setting.File)}
			i := slices.IndexFunc(places, func(path string) bool { _, err := os.Stat(path); return err == nil })
			if i < 0 {
				return nil, &runner.Failure{
					ID: "bad-path", Summary: fmt.Sprintf("There is no file %q.", setting.File), NeedsInput: true,
					Fix: "Give its path from the working folder, or from the root, " + u.shown(u.rootDir) + ".",
				}
			}
			arg.File = places[i]
		}
		args = append(args, arg)
	}
	return args, nil
}

func (u *up) projectFacts() []runner.Fact {
	facts := []runner.Fact{{Label: "Root", Value: u.shown(u.rootDir)}}
	if u.inputs.Workspace != "default" {
		facts = append(facts, runner.Fact{Label: "Workspace", Value: u.inputs.Workspace})
	}
	state := runner.Fact{Label: "State", Value: u.backend.Type + " backend", Source: u.where(u.backend.Place)}
	if u.backend.Type == "gcs" {
		state.Value = u.backend.Identity
	}
	facts = append(facts, state)
	for _, w := range u.root.Workloads {
		label := strings.ToUpper(string(w.Kind[:1])) + string(w.Kind[1:])
		facts = append(facts, runner.Fact{Label: label, Value: strings.TrimSuffix(cmp.Or(w.Name, w.Address)+" in "+w.Location, " in ")})
	}
	return facts
}
