// Package steps holds the steps of a first deploy, one to a file:
//
//	read ── check ─┬─ bucket ── init ── infrastructure ─┬─────────┬─ apply ── verify
//	               └─ build ────────────────────────────┴─ push ──┘
//
// Each step first looks whether it is already done, so a first run, a resume
// and a fresh clone take the same path. With several roots, the steps from
// bucket to apply are there once for each, one root after the other. Terragrunt's
// units are roots too, and independent ones go side by side. ecspresso and the
// commands of tfhatch.yaml are external steps, between the push and what waits for them.
package steps

import (
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/ask"
	"github.com/tfhatch/tfhatch/steps/internal/checks"
	"github.com/tfhatch/tfhatch/steps/internal/describe"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
	"github.com/tfhatch/tfhatch/steps/options"
)

// deployNeeds is what a deploy asks of the reading and the checks.
var deployNeeds = needs{
	wants:  ask.Wants{Values: true, Deploy: true},
	checks: checks.Set{Deploy: true, SignedIn: introduce},
	warnings: func(s *tfroot.Session) []runner.Failure {
		return append(describe.Warnings(s.Root), describe.Undone(s, true)...)
	},
}

func upWith(env tools.Set, opts options.Options) runner.Step {
	board := tfroot.NewBoard(discover.NewInput(env, opts), tfroot.Policy{})
	return runStep(board, schedule.ReadID, "Read the project", readOrStart(starterSpec(opts, Starter{})))
}

func introduce(t *runner.Task, run *tfroot.Run) {
	t.Introduce(describe.Subject(run, describe.EnvironmentLabel(run)))
}
