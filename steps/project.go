package steps

import (
	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terragrunt"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
	"github.com/tfhatch/tfhatch/steps/options"
)

// proj is what the files, the flags and the answers say of a run: its roots, their order and their settings.
type proj struct {
	prose.Paths
	opts  options.Options
	tools tools.Set

	offline   bool // only reading, as for inspect
	onlyLooks bool // as for doctor and status, which go on without the variables that they do not need
	// onlyReports is set for status, which has no flag that approves anything.
	onlyReports bool
	takesDown   bool // as for down, which builds and deploys nothing
	answers     answers

	// What the files say. Each look at them starts afresh.
	cache                       project.Cache
	config                      *config.File // empty and without a path when there is none
	catalog                     *builds.Catalog
	valueFiles                  func() []string
	configPaths, leftOutConfigs []string          // ecspresso's: those to choose from, and those that the user may expect and that are not taken
	foundConfigs                func() []string   // ecspresso's
	near, all                   []string          // the roots that Dir stands for, and those of the whole checkout
	alone                       map[string]*root0 // roots as they read without each other
	candidates                  []string          // the roots to choose from
	chosen                      sourced.Value
	env                         environmentChoice
	main                        *root0            // the chosen root
	stacks                      []*root0          // all that are applied, in order
	leftAlone                   []*root0          // roots that feed those, and whose part is not known to be missing
	supplies                    map[string]supply // by the folder of such a root
	gates                       []*gate
	others                      []*root0 // see otherRoots
	// environmentDir is the folder of the units, in a run of Terragrunt's.
	environmentDir   string
	excludedCommands []project.UnitCommand // of units that are not applied, and that Terragrunt reads as dependencies

	// What the files alone do not say, by a root's folder.
	homes    map[string]home
	rendered map[string][]byte

	approvedCommands []string // by their hashes
	terragrunt       terragrunt.Program
}

// newProject has read nothing yet.
func newProject(env tools.Set, opts options.Options) *proj {
	u := &proj{
		Paths: prose.Paths{Base: opts.Dir, Top: checkout.Top(opts.Dir)}, opts: opts, tools: env,
		answers: newAnswers(), homes: map[string]home{}, rendered: map[string][]byte{},
	}
	u.main = u.bareRoot("")
	return u
}
