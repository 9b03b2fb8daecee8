package steps

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
)

// stack is one Terraform root on its way through a run. A field is written by the
// step named beside it and read only by steps that wait for that one.
type stack struct {
	*up
	dir    string // read
	isMain bool
	needs  []need
	// after lists the units that this one depends on, and upstream every root that comes before it.
	after, upstream []*stack
	isOutside       bool // a unit that the environment depends on, and that lies outside its folder
	rootSettings
	inputs    project.Inputs
	module    *project.Root // read; bucket to infrastructure may read it again
	readErr   error         // root is nil then
	provider  project.Provider
	backend   project.Backend
	binary    terraform.Binary
	binaryErr error

	tf           tools.Terraform // check
	tfVersion    string
	store        cloud.StateStore // nil when tfhatch does not make this backend's store
	account      cloud.Account
	signedInTo   project.Cloud // "" before that
	isLeftAsItIs bool          // it is outside, and has been applied
	split        bool          // it has a step for its infrastructure, as every root but a unit has
	noted        atomic.Pointer[waits]
	checkpoint   *runner.Checkpoint
	journal      *journal.Journal
	seen         seen
	identity     []runner.Fact

	stateReader string // a root that reads this one's local state, or ""
	dataDir     string // "" when init uses Terraform's own
	bucket      cloud.BucketSpec
	images      []*image          // init and infrastructure add those that show late
	kept        map[string]string // image variables that keep a workload on what it runs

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

// open reads a root as the files, the flags and the answers so far have it.
// suggested holds what the root that needs this one says about it.
func (u *up) open(dir string, isMain bool, suggested rootSettings) *stack {
	s := u.prepare(dir, isMain, suggested)
	if s.readErr == nil {
		_ = s.readFiles(u.cache) // kept in readErr
	}
	return s
}

// prepare gathers all that decides what a root's files mean.
func (u *up) prepare(dir string, isMain bool, suggested rootSettings) *stack {
	s := &stack{up: u, dir: dir, isMain: isMain, approved: map[string]*terraform.Plan{}, kept: map[string]string{}}
	s.chooseBinary()
	if s.rootSettings, s.readErr = s.gatherSettings(suggested); s.readErr != nil {
		return s
	}
	home := u.homes[dir]
	s.inputs = project.Inputs{
		Vars: s.vars, BackendConfig: s.backendConfig, Workspace: s.workspace.Text, Environment: s.environmentName(),
		Project: s.project.Text, ProjectSource: s.project.Source,
		Tofu: s.binary.IsTofu() || s.binaryErr != nil, LookupEnv: s.lookupEnv,
		ImageRefs: map[string]string{}, Claimed: u.claimedImages(), NoDockerfile: !u.canBuild(), DataDir: u.downloadedModules(dir),
		Account: home.account, HomeRegion: home.region, CallerAccount: home.caller, Rendered: u.rendered[dir],
	}
	for name, ref := range s.imageRefs {
		s.inputs.ImageRefs[name] = ref.Text
	}
	return s
}

func (s *stack) readFiles(cache project.Cache) error {
	inputs := s.inputs
	inputs.Cache = cache
	if s.module, s.readErr = project.Read(s.dir, inputs); s.readErr != nil {
		return s.readErr
	}
	s.provider, s.backend, s.split = s.module.Provider, s.module.Backend, !s.isUnit()
	if s.isUnit() && s.module.Unit.Binary != "" {
		s.chooseBinary()
	}
	return nil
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
		failure := s.missingVariables(missing, nil)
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
	for _, other := range s.stacks {
		if other != s {
			other.noteWaits()
		}
	}
	s.noteWaits()
	return nil
}

// signsInAs reports whether the root, read again, acts as this run has checked. A unit's remote
// source may bring a provider block of its own, which is fine while it names no identity.
func (s *stack) signsInAs(root *project.Root) bool {
	now, then := root.Provider, s.module.Provider
	if s.isUnit() && s.module.Unit.SourceUnread {
		isSameProject := s.provider.Project == "" || s.provider.Project == cmp.Or(then.Project, now.Project)
		return isSameProject && now.ActsAs().IsSameCaller(then.ActsAs())
	}
	return now.Project == then.Project && now.ActsAs().Equal(then.ActsAs())
}

// mayDeploy is false for a root that is known to run nothing, as one that only feeds others.
func (s *stack) mayDeploy() bool {
	return s.module == nil || len(s.module.Workloads)+len(s.module.SwitchedOff)+len(s.module.Images) > 0 ||
		slices.ContainsFunc(s.deployers(), func(d *deployer) bool { return d.home == s })
}

// located fills in what a workload leaves to the provider.
func (s *stack) located(w project.Workload) project.Workload {
	w.Project, w.Location = cmp.Or(w.Project, s.provider.Project), cmp.Or(w.Location, s.provider.Region)
	return w
}

// id is the ID of one of this root's steps.
func (s *stack) id(step string) string {
	if s.isMain {
		return step
	}
	return step + "@" + s.Shown(s.dir)
}

// titled adds the root to a title, where there are several.
func (s *stack) titled(title string) string {
	if s.isMain {
		return title
	}
	return s.shortName() + ": " + title
}

// shortName tells the root from the others of the run.
func (s *stack) shortName() string {
	if s.isUnit() {
		return s.unitName()
	}
	return s.Shown(s.dir)
}

type stackFunc func(*stack, context.Context, *runner.Task) (runner.Outcome, error)

// rootStep makes a step of this root. The chosen root's steps are there before
// the user has had a chance to choose again, so they look it up when they run.
func (s *stack) rootStep(id, title string, run stackFunc, needs ...string) runner.Step {
	current := func() *stack {
		if s.isMain {
			return s.main
		}
		return s
	}
	step := explainedStep(current, s.id(id), s.titled(title), func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		return current().attempt(ctx, t, run)
	}, needs)
	if step.Run = s.inTurn(step.Run); id == applyID {
		step.When = func(hasEnded ended) bool { return current().mayApply(hasEnded) }
		step.Awaits = "what it uses"
	}
	return step
}

// rereading makes a step read the files again when it is retried.
func rereading(run stackFunc) stackFunc {
	return func(s *stack, ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		if t.IsRetry() {
			if err := s.readAgain(t); err != nil {
				return runner.Fail(err)
			}
		}
		return run(s, ctx, t)
	}
}

func (s *stack) scope() runner.Scope {
	return runner.Scope{Root: s.dir, Backend: s.backend.Identity, Workspace: s.workspace.Text, Shown: s.Shown}
}

// stateURL is the backend's identity or, where that names the default workspace's object, this workspace's.
func (s *stack) stateURL() string {
	if s.backend.NamesObject() && s.workspace.Text != "default" {
		return s.backend.StateAddress(s.workspace.Text)
	}
	return s.backend.Identity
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
