package steps

import (
	"cmp"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
)

// stack is one root on its way through a run. A field is written by the
// step named beside it and read only by steps that wait for that one.
type stack struct {
	*root0
	run   *up
	order *scheduled

	tf           tools.Terraform // check
	tfVersion    string
	account      cloud.Account
	store        cloud.StateStore // nil when tfhatch does not make this backend's store
	isLeftAsItIs bool             // it is outside, and has been applied
	checkpoint   *runner.Checkpoint
	journal      *journal.Journal
	seen         seen
	identity     []runner.Fact
	stateReader  string // a root that reads this one's local state, or ""
	dataDir      string // "" when init uses Terraform's own
	bucket       cloud.BucketSpec
	images       []*image          // init and infrastructure add those that show late
	kept         map[string]string // image variables that keep a workload on what it runs

	mending
	lately      lately
	skippedInit bool                       // init; an earlier run's is relied on
	initialised bool                       // init
	isPrepared  bool                       // a unit's first step
	applying    *terraform.Plan            // the last that was applied
	approved    map[string]*terraform.Plan // by step
	approvals   approvalsNote              // check; each approval of a plan or a command
	state       terraform.State            // init if knowsState; apply, rollout
	knowsState  bool
	plannedAll  bool     // apply: it has made its first plan
	mayRedeploy []string // apply: the services whose new revision is approved
	mayReplace  bool     // rollout: it is approved
	saved       []string // check, rollout: the variables that are in answersFile
}

// readAgain is for a retry, before which the user may have followed a fix, and
// for after init. What the checks and the checkpoint rest on must not have changed.
func (s *stack) readAgain(t *runner.Task) error {
	root, err := project.Read(s.dir, s.inputs)
	if err != nil {
		return err
	}
	hideSecrets(t, root)
	if failure := s.shownLate(root); failure != nil {
		return failure
	}
	if len(root.Faults) > 0 {
		return root.Faults[0]
	}
	filled := s.filledVariables()
	missing := slices.DeleteFunc(slices.Clone(root.Missing), func(v project.Variable) bool { return filled[v.Name] != "" })
	if len(missing) > 0 && s.isUnit() && s.module.Unit.SourceUnread {
		failure := missingVariables(s.run.proj, missing, nil)
		failure.Fix, failure.NeedsInput = "Set "+missing[0].Name+" in the unit's inputs, or pass --var "+missing[0].Name+"=VALUE.", true
		return &failure
	}
	if len(missing) > 0 || root.Backend.Identity != s.backend.Identity || !s.signsInAs(root) {
		return &runner.Failure{
			ID: "project-changed", Summary: "The variables, the backend or the provider have changed since this run began.",
			Fix: "Run the same command again to carry on with the new ones.", NeedsInput: true,
		}
	}
	s.module = root
	// The others go first: they wait for this one to be read, and may now have to wait for what it makes.
	for _, other := range s.run.stacks {
		if other != s {
			other.noteWaits()
		}
	}
	s.noteWaits()
	return nil
}

// terraformCommand is how the user reaches this run's state from the root. Without
// the data folder, a repair would act on another environment.
func (s *stack) terraformCommand() string {
	if s.isUnit() {
		return "terragrunt run --"
	}
	if s.dataDir == "" {
		return s.binary.Command()
	}
	return "TF_DATA_DIR=" + shellescape.Quote(s.dataDir) + " " + s.binary.Command()
}

// shownLate stops a root whose modules, once downloaded, run something in a cloud to which this run has not signed in.
func (s *stack) shownLate(module *project.Root) *runner.Failure {
	if s.cloudKind() != project.Other || len(module.Workloads)+len(module.Images) == 0 {
		return nil
	}
	failure := cmp.Or(s.run.termsOf(module.Cloud).ShownLate, s.run.termsOf(project.DefaultCloud).ShownLate)
	failure.Summary, failure.NeedsInput = failure.Summary+" Nothing of it was applied.", true
	return &failure
}

// seen is what the checks have learnt of a root's cloud.
type seen struct {
	state    terraform.Snapshot
	stateErr error // why the state is not known
	resumes  bool  // an earlier run here is unfinished, and nobody has overtaken it
	guarded  bool  // a workload was serving before this run, or before the one that it resumes
	live     bool
}

// mending is how far a root's running step has come with what stands in its way.
type mending struct {
	lockWait      time.Time // since when a lock has kept it out
	released      string    // the ID of the last lock that it released
	pushedUnsaved bool
	imported      []string // an import is followed by an update, of labels for instance
	adopted       []string // those of them that a run of this checkout created
	repairs       int
}
