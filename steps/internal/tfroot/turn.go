package tfroot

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
	run *Run
}

func (c unitCommands) Run(ctx context.Context, env, args []string, stdout, stderr io.Writer) (err error) {
	c.run.Aside(func() {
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

// InTurn makes a step that may use the roots. Only one does at a time, except while it waits.
func (current *Run) InTurn(run StepFunc) StepFunc {
	return func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		current.Turn.Lock()
		defer current.Turn.Unlock()
		return run(ctx, t)
	}
}

// Aside lets the other steps have their turn while this one waits for a program or a person.
func (run *Run) Aside(wait func()) {
	run.Turn.Unlock()
	defer run.Turn.Lock()
	wait()
}

// Pause is sleep for a step that has the turn.
func (run *Run) Pause(ctx context.Context, wait time.Duration) (err error) {
	run.Aside(func() { err = cloud.Sleep(ctx, wait) })
	return err
}

type StepFunc func(context.Context, *runner.Task) (runner.Outcome, error)
