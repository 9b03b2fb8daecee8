// Package steps holds the steps of a first deploy, one to a file:
//
//	read ── check ─┬─ bucket ── init ── infrastructure ─┬─────────┬─ apply ── verify
//	               └─ build ────────────────────────────┴─ push ──┘
//
// A push starts ahead of the infrastructure's end once its repository is there.
// Each step first looks whether it is already done, so a first run, a resume
// and a fresh clone take the same path. With several roots, the steps from
// bucket to apply are there once for each, one root after the other. Terragrunt's
// units are roots too, and independent ones go side by side. ecspresso and the
// commands of tfhatch.yaml are gates between the push and what waits for them.
package steps

import (
	"context"
	"errors"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
	"github.com/tfhatch/tfhatch/steps/options"
)

func upWith(env tools.Set, opts options.Options) runner.Step {
	run := tfroot.NewRun(discover.NewProject(env, opts))
	return runStep(run, schedule.ReadID, "Read the project", readOrStart(run))
}

// runStep makes a step whose errors come out explained.
func runStep(current *tfroot.Run, id, title string, run tfroot.StepFunc, needs ...string) runner.Step {
	return explainedStep(func() *tfroot.Session { return current.Main }, id, title, run, needs)
}

func explainedStep(of func() *tfroot.Session, id, title string, run tfroot.StepFunc, needs []string) runner.Step {
	return runner.Step{ID: id, Title: title, Needs: needs, Run: func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		outcome, err := run(ctx, t)
		if err != nil && ctx.Err() == nil && !errors.Is(err, runner.ErrRepaired) {
			err = of().Explain(ctx, title, err)

		}
		return outcome, err
	}}
}

// with makes a step's function of one that takes what it works on.
func with[T any](subject T, run func(context.Context, *runner.Task, T) (runner.Outcome, error)) tfroot.StepFunc {
	return func(ctx context.Context, t *runner.Task) (runner.Outcome, error) { return run(ctx, t, subject) }
}
