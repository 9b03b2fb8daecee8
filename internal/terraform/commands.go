package terraform

import (
	"context"
	"time"

	tfjson "github.com/hashicorp/terraform-json"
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
