package discover

import (
	"os"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/internal/terragrunt"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
	"github.com/tfhatch/tfhatch/steps/options"
)

// Input is all but the files that a reading goes by. Each answer changes it, and the project is then read again.
type Input struct {
	prose.Paths
	Opts  options.Options
	Tools tools.Set
	// DroppedArgs are those of TF_CLI_ARGS for the commands that the run would use.
	DroppedArgs []terraform.DroppedArg
	// TrustsInit has remote modules read from where an earlier init has put them. A run waits for its own, as they may be stale.
	TrustsInit bool
	Answers    *Answers

	// What the files alone do not say, by a root's folder.
	UpstreamStatuses map[string]UpstreamStatus
	Homes            map[string]Home
	Rendered         map[string][]byte

	ApprovedCommands []string // by their hashes
	Terragrunt       terragrunt.Program
}

// NewInput has no answers yet.
func NewInput(env tools.Set, opts options.Options) *Input {
	return &Input{
		Paths: prose.Paths{Base: opts.Dir, Top: checkout.Top(opts.Dir)}, Opts: opts, Tools: env,
		DroppedArgs: terraform.DroppedArgs(os.Environ(), false), Answers: NewAnswers(),
	}
}

// Home is what a root's credentials have told. It is zero where they could not.
type Home struct {
	Account, Region string
	Caller          string // the account that Terragrunt itself acts in
	CallerErr       error
	HasFailed       bool // signing in as the provider
}
