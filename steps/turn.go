package steps

import (
	"context"
	"io"
	"time"

	"github.com/tfhatch/tfhatch/internal/terragrunt"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
)

// unitsAtOnce bounds the memory in use, of which each provider may take most of a gigabyte.
const unitsAtOnce = 4

// unitCommands runs a unit's commands through Terragrunt, and lets the other units have their turn meanwhile.
type unitCommands struct {
	terragrunt.Unit
	run *up
}

func (c unitCommands) Run(ctx context.Context, env, args []string, stdout, stderr io.Writer) (err error) {
	c.run.aside(func() {
		// A shared plugin cache is not safe for two inits at once.
		if len(args) > 0 && args[0] == "init" {
			c.run.initialising.Lock()
			defer c.run.initialising.Unlock()
		}
		c.run.busyUnits <- struct{}{}
		defer func() { <-c.run.busyUnits }()
		err = c.Unit.Run(ctx, env, args, stdout, stderr)
	})
	return err
}

// inTurn makes a step that may use the roots. Only one does at a time, except while it waits.
func (u *up) inTurn(run stepFunc) stepFunc {
	return func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		u.turn.Lock()
		defer u.turn.Unlock()
		return run(ctx, t)
	}
}

// aside lets the other steps have their turn while this one waits for a program or a person.
func (u *up) aside(wait func()) {
	u.turn.Unlock()
	defer u.turn.Lock()
	wait()
}

// pause is sleep for a step that has the turn.
func (u *up) pause(ctx context.Context, wait time.Duration) (err error) {
	u.aside(func() { err = cloud.Sleep(ctx, wait) })
	return err
}

type stepFunc func(context.Context, *runner.Task) (runner.Outcome, error)
