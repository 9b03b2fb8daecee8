package terraform

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"
)

// direct runs Terraform itself, through terraform-exec.
type direct struct {
	tf     *tfexec.Terraform
	binary Binary
	env    map[string]string
	values []string // the paths, addresses and names that the latest command was given
}

func newDirect(binary Binary, dir string, env map[string]string) (*direct, error) {
	tf, err := tfexec.NewTerraform(dir, binary.Path)
	if err != nil {
		return nil, err
	}
	if runtime.GOOS != "windows" {
		// After an interrupt, wait for as long as it takes: a kill would leave the lock.
		if err := tf.SetWaitDelay(0); err != nil {
			return nil, err
		}
	}
	d := &direct{tf: tf, binary: binary}
	return d, d.setEnv(env)
}

// setEnv relies on SetEnv, which refuses TF_VAR_*, to keep the map it was given. A var
// file is no substitute: it would beat terraform.tfvars, which the environment does not.
func (d *direct) setEnv(env map[string]string) error {
	kept := map[string]string{}
	err := d.tf.SetEnv(kept)
	maps.Copy(kept, env)
	d.env = kept
	return err
}

func (d *direct) attach(log, stdout Log) {
	d.tf.SetLogger(commandLog{log, d})
	d.tf.SetStdout(stdout)
	d.tf.SetStderr(log)
}

// with notes a command's values for its line in the log.
func (d *direct) with(values ...string) *tfexec.Terraform {
	d.values = values
	return d.tf
}

func (d *direct) init(ctx context.Context, o initOptions) error {
	options := []tfexec.InitOption{tfexec.ForceCopy(o.forceCopy), tfexec.Reconfigure(o.reconfigure)}
	if o.backendConfig != "" {
		options = append(options, tfexec.BackendConfig(o.backendConfig))
	}
	return d.with(o.backendConfig).Init(ctx, options...)
}

func (d *direct) listWorkspaces(ctx context.Context) ([]string, string, error) {
	return d.tf.WorkspaceList(ctx)
}

func (d *direct) selectWorkspace(ctx context.Context, name string) error {
	return d.tf.WorkspaceSelect(ctx, name)
}

func (d *direct) newWorkspace(ctx context.Context, name string) error {
	return d.tf.WorkspaceNew(ctx, name)
}

func (d *direct) plan(ctx context.Context, o planOptions) (bool, error) {
	options := []tfexec.PlanOption{tfexec.Out(o.out), tfexec.LockTimeout(o.lockTimeout.String()), tfexec.RefreshOnly(o.refreshOnly), tfexec.Refresh(!o.skipRefresh)}
	if o.destroy {
		options = append(options, tfexec.Destroy(true))
	}
	for _, target := range o.targets {
		options = append(options, tfexec.Target(target))
	}
	for _, file := range o.varFiles {
		options = append(options, tfexec.VarFile(file))
	}
	return d.with(slices.Concat(o.targets, o.varFiles, []string{o.out})...).Plan(ctx, options...)
}

func (d *direct) showPlan(ctx context.Context, path string) (*tfjson.Plan, error) {
	return d.with(path).ShowPlanFile(ctx, path)
}

func (d *direct) apply(ctx context.Context, o applyOptions, stream Log) error {
	options := []tfexec.ApplyOption{tfexec.DirOrPlan(o.plan), tfexec.LockTimeout(o.lockTimeout.String())}
	for _, file := range o.varFiles {
		options = append(options, tfexec.VarFile(file))
	}
	return d.with(append(slices.Clone(o.varFiles), o.plan)...).ApplyJSON(ctx, stream, options...)
}

func (d *direct) state(ctx context.Context) (State, error) {
	state, err := d.tf.Show(ctx)
	return stateOf(state), err
}

func (d *direct) pull(ctx context.Context) (string, error) { return d.tf.StatePull(ctx) }

func (d *direct) push(ctx context.Context, path string) error {
	return d.with(path).StatePush(ctx, path, tfexec.Lock(true))
}

func (d *direct) importObject(ctx context.Context, address, id string, varFiles []string) error {
	var options []tfexec.ImportOption
	for _, file := range varFiles {
		options = append(options, tfexec.VarFile(file))
	}
	return d.with(append(slices.Clone(varFiles), address, id)...).Import(ctx, address, id, options...)
}

func (d *direct) forget(ctx context.Context, address, backup string) error {
	return d.with(address, backup).StateRm(ctx, address, tfexec.Backup(backup))
}

func (d *direct) taint(ctx context.Context, address string) error {
	return d.with(address).Taint(ctx, address)
}

func (d *direct) untaint(ctx context.Context, address string) error {
	return d.with(address).Untaint(ctx, address)
}

func (d *direct) forceUnlock(ctx context.Context, id string) error { return d.tf.ForceUnlock(ctx, id) }
