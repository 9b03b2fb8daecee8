package tfroot

import (
	"context"
	"io"

	"github.com/tfhatch/tfhatch/internal/terragrunt"
)

// unitsAtOnce bounds the memory in use, of which each provider may take most of a gigabyte.
const unitsAtOnce = 4

// unitCommands runs a unit's commands through Terragrunt, within its two limits.
type unitCommands struct {
	terragrunt.Unit
	session *Session
}

func (c unitCommands) Run(ctx context.Context, env, args []string, stdout, stderr io.Writer) error {
	run := c.session.Run
	run.Sync()
	defer run.Sync()
	// A shared plugin cache is not safe for two inits at once.
	if len(args) > 0 && args[0] == "init" {
		run.initialising <- struct{}{}
		defer func() { <-run.initialising }()
	}
	run.busyUnits <- struct{}{}
	defer func() { <-run.busyUnits }()
	return c.Unit.Run(ctx, env, args, stdout, stderr)
}
