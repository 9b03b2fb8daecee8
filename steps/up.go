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
	"sync"
	"sync/atomic"

	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terragrunt"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
	"github.com/tfhatch/tfhatch/steps/options"
)

// The IDs of the steps. A build or push has its image's name after a colon, and
// a step of a root other than the chosen one has that root's path after an @.
const (
	readID      = "read"
	checkID     = "check"
	apisID      = "apis"
	bucketID    = "bucket"
	initID      = "init"
	importID    = "import"
	infraID     = "infrastructure"
	planID      = "plan"
	applyID     = "apply"
	rolloutID   = "rollout"
	verifyID    = "verify"
	moveStateID = "move-state"
)

// up is what the steps of one run share. The read and check steps write it.
// After them only the steps that have the turn do.
type up struct {
	prose.Paths
	opts      options.Options
	tools     tools.Set
	offline   bool // only reading, as for inspect
	onlyLooks bool // as for doctor and status, which go on without the variables that they do not need
	// onlyReports is set for status, which has no flag that approves anything.
	onlyReports bool
	takesDown   bool // as for down, which builds and deploys nothing
	answers     answers
	notes       []string // for the summary, on files that this run has written

	// What the files say. Each look at them starts afresh.
	cache                       project.Cache
	config                      *config.File // empty and without a path when there is none
	catalog                     *builds.Catalog
	valueFiles                  func() []string
	configPaths, leftOutConfigs []string          // ecspresso's: those to choose from, and those that the user may expect and that are not taken
	foundConfigs                func() []string   // ecspresso's
	near, all                   []string          // the roots that Dir stands for, and those of the whole checkout
	alone                       map[string]*stack // roots as they read without each other
	candidates                  []string          // the roots to choose from
	chosen                      sourced.Value
	env                         environmentChoice

	main      *stack            // the chosen root
	stacks    []*stack          // all that are applied, in order
	leftAlone []*stack          // roots that feed those, and whose part is not known to be missing
	supplies  map[string]supply // by the folder of such a root
	gates     []*gate
	others    []*stack // see otherRoots
	// environmentDir is the folder of the units, in a run of Terragrunt's.
	environmentDir   string
	excludedCommands []project.UnitCommand // of units that are not applied, and that Terragrunt reads as dependencies

	// What the files alone do not say, by a root's folder.
	homes    map[string]home
	rendered map[string][]byte

	approvedCommands []string           // by their hashes
	runCheckpoint    *runner.Checkpoint // nil for a run without units and commands
	terragrunt       terragrunt.Program
	ecspresso        tools.Ecspresso
	ecspressoVersion string

	turn, initialising sync.Mutex
	busyUnits          chan struct{}

	engine    tools.Builder
	builder   *docker.Builder // nil unless one is named
	artifacts []*artifact
	changed   bool // verify: this run, or the one that it resumes, has changed something

	repaired atomic.Bool // this run has mended the state, or enabled an API

	recent       resources.Recent
	secretValues map[string][]byte // by name, as the flags give them
}

func newUp(env tools.Set, opts options.Options) *up {
	u := &up{tools: env, opts: opts, Paths: prose.Paths{Base: opts.Dir, Top: checkout.Top(opts.Dir)}, answers: newAnswers(), secretValues: map[string][]byte{}}
	u.homes, u.rendered, u.busyUnits = map[string]home{}, map[string][]byte{}, make(chan struct{}, unitsAtOnce)
	u.main = &stack{up: u}
	return u
}

func upWith(env tools.Set, opts options.Options) runner.Step {
	u := newUp(env, opts)
	return u.step(readID, "Read the project", u.readOrStart())
}

type stepFunc func(context.Context, *runner.Task) (runner.Outcome, error)

// step makes a step whose errors come out explained.
func (u *up) step(id, title string, run stepFunc, needs ...string) runner.Step {
	return explainedStep(func() *stack { return u.main }, id, title, run, needs)
}

func explainedStep(of func() *stack, id, title string, run stepFunc, needs []string) runner.Step {
	return runner.Step{ID: id, Title: title, Needs: needs, Run: func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		outcome, err := run(ctx, t)
		if err != nil && ctx.Err() == nil && !errors.Is(err, runner.ErrRepaired) {
			err = of().explain(ctx, title, err)

		}
		return outcome, err
	}}
}
