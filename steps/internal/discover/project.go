package discover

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

// Project is what the files, the flags and the answers say of a run: its roots, their order and their settings.
type Project struct {
	prose.Paths
	Opts  options.Options
	Tools tools.Set

	Offline   bool // only reading, as for inspect
	OnlyLooks bool // as for doctor and status, which go on without the variables that they do not need
	// OnlyReports is set for status, which has no flag that approves anything.
	OnlyReports bool
	TakesDown   bool // as for down, which builds and deploys nothing
	Answers     Answers

	// What the files say. Each look at them starts afresh.
	Cache                       project.Cache
	Config                      *config.File // empty and without a path when there is none
	Catalog                     *builds.Catalog
	valueFiles                  func() []string
	configPaths, LeftOutConfigs []string         // ecspresso's: those to choose from, and those that the user may expect and that are not taken
	foundConfigs                func() []string  // ecspresso's
	near, All                   []string         // the roots that Dir stands for, and those of the whole checkout
	alone                       map[string]*Root // roots as they read without each other
	Candidates                  []string         // the roots to choose from
	Chosen                      sourced.Value
	Env                         environmentChoice
	MainRoot                    *Root                     // the chosen root
	Roots                       []*Root                   // all that are applied, in order
	LeftAlone                   []*Root                   // roots that feed those, and whose part is not known to be missing
	UpstreamStatuses            map[string]UpstreamStatus // by the folder of such a root
	ExternalSteps               []*ExternalStep
	others                      []*Root // see otherRoots
	// EnvironmentDir is the folder of the units, in a run of Terragrunt's.
	EnvironmentDir   string
	excludedCommands []project.UnitCommand // of units that are not applied, and that Terragrunt reads as dependencies

	// What the files alone do not say, by a root's folder.
	Homes    map[string]Home
	Rendered map[string][]byte

	ApprovedCommands []string // by their hashes
	Terragrunt       terragrunt.Program
}

// NewProject has read nothing yet.
func NewProject(env tools.Set, opts options.Options) *Project {
	p := &Project{
		Paths: prose.Paths{Base: opts.Dir, Top: checkout.Top(opts.Dir)}, Opts: opts, Tools: env,
		Answers: NewAnswers(), Homes: map[string]Home{}, Rendered: map[string][]byte{},
	}
	p.MainRoot = p.BareRoot("")
	return p
}
