package terraform

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfhatch/tfhatch/internal/subprocess"
)

// commands is a way to run Terraform: directly, or through a Wrapper. The text
// of a failed command's error holds what Terraform printed on standard error.
type commands interface {
	// attach says where the next commands print. The command line and standard error go to log.
	attach(log, stdout Log)

	init(ctx context.Context, options initOptions) error
	listWorkspaces(ctx context.Context) (all []string, current string, err error)
	selectWorkspace(ctx context.Context, name string) error
	newWorkspace(ctx context.Context, name string) error

	// Through a Wrapper, only the saved plan tells that nothing would change.
	plan(ctx context.Context, options planOptions) (mayChange bool, err error)
	showPlan(ctx context.Context, path string) (*tfjson.Plan, error)
	apply(ctx context.Context, options applyOptions, stream Log) error

	state(ctx context.Context) (State, error)
	pull(ctx context.Context) (string, error)
	push(ctx context.Context, path string) error
	importObject(ctx context.Context, address, id string, varFiles []string) error
	forget(ctx context.Context, address, backup string) error
	taint(ctx context.Context, address string) error
	untaint(ctx context.Context, address string) error
	forceUnlock(ctx context.Context, id string) error
}

type initOptions struct {
	forceCopy, reconfigure bool
	backendConfig          string // a file, or ""
}

type planOptions struct {
	out               string
	targets, varFiles []string
	refreshOnly       bool
	destroy           bool
	skipRefresh       bool
	lockTimeout       time.Duration
}

type applyOptions struct {
	plan        string
	needsValues bool // the plan lacks those of ephemeral variables
	varFiles    []string
	lockTimeout time.Duration
}

// plainCommands runs a root that has no Wrapper. terraform-exec stops Terraform safely only on Linux.
// On macOS it leaves it in the terminal's process group, where Ctrl-C would reach it twice, and on Windows it kills it.
func plainCommands(d *direct) commands {
	if runtime.GOOS == "linux" {
		return d
	}
	return newGrouped(d)
}

// grouped gives Terraform the arguments that a Wrapper would, in a process group of its own.
// What only reads, and so may be stopped in any way, is left to terraform-exec.
type grouped struct{ *wrapped }

func newGrouped(d *direct) grouped {
	return grouped{&wrapped{wrapper: ownGroup{d}, typed: d.typed, inWorkDir: d}}
}

func (g grouped) plan(ctx context.Context, o planOptions) (bool, error) {
	const hasChanges = 2
	err := g.run(ctx, append(planArgs(o), "-detailed-exitcode")...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == hasChanges {
		return true, nil
	}
	return false, err
}

func (g grouped) apply(ctx context.Context, o applyOptions, stream Log) error {
	return g.applyAs(ctx, o.plan, o, stream)
}

func (g grouped) state(ctx context.Context) (State, error) { return g.inWorkDir.state(ctx) }

// ownGroup is the Wrapper that wraps nothing. It takes its folder and environment from direct.
type ownGroup struct{ direct *direct }

func (g ownGroup) Run(ctx context.Context, _, args []string, stdout, stderr io.Writer) error {
	var complaints strings.Builder
	cmd := subprocess.Overseer(ctx, g.direct.binary.Path, args...)
	cmd.Dir, cmd.Env = g.direct.tf.WorkingDir(), environ(g.direct.env)
	cmd.Stdout, cmd.Stderr = stdout, io.MultiWriter(stderr, &complaints)
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("%w\n%s", err, complaints.String())
	}
	return nil
}

func (g ownGroup) WorkDir(context.Context, []string) (string, error) {
	return g.direct.tf.WorkingDir(), nil
}
