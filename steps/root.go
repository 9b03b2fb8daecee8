package steps

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// root0 is one Terraform root, or one unit of Terragrunt's, as the files, the flags and the answers have it.
type root0 struct {
	prose.Paths
	proj *proj

	dir    string
	isMain bool
	needs  []need
	// after lists the units that this one depends on, and upstream every root that comes before it.
	after, upstream []*root0
	isOutside       bool // a unit that the environment depends on, and that lies outside its folder

	rootSettings
	inputs     project.Inputs
	module     *project.Root
	readErr    error // module is nil then
	provider   project.Provider
	backend    project.Backend
	binary     terraform.Binary
	binaryErr  error
	signedInTo project.Cloud // "" before that
}

// bareRoot stands for a folder that has not been read.
func (u *proj) bareRoot(dir string) *root0 { return &root0{Paths: u.Paths, proj: u, dir: dir} }

// open reads a root as the files, the flags and the answers so far have it.
// suggested holds what the root that needs this one says about it.
func (u *proj) open(dir string, isMain bool, suggested rootSettings) *root0 {
	s := u.prepare(dir, isMain, suggested)
	if s.readErr == nil {
		_ = s.readFiles(u.cache) // kept in readErr
	}
	return s
}

// prepare gathers all that decides what a root's files mean.
func (u *proj) prepare(dir string, isMain bool, suggested rootSettings) *root0 {
	s := &root0{proj: u, Paths: u.Paths, dir: dir, isMain: isMain}
	s.chooseBinary()
	if s.rootSettings, s.readErr = s.gatherSettings(suggested); s.readErr != nil {
		return s
	}
	home := u.homes[dir]
	s.inputs = project.Inputs{
		Vars: s.vars, BackendConfig: s.backendConfig, Workspace: s.workspace.Text, Environment: s.environmentName(),
		Project: s.chosenProject.Text, ProjectSource: s.chosenProject.Source,
		Tofu: s.binary.IsTofu() || s.binaryErr != nil, LookupEnv: s.lookupEnv,
		ImageRefs: map[string]string{}, Claimed: u.claimedImages(), NoDockerfile: !u.canBuild(), DataDir: u.downloadedModules(dir),
		Account: home.account, HomeRegion: home.region, CallerAccount: home.caller, Rendered: u.rendered[dir],
	}
	for name, ref := range s.imageRefs {
		s.inputs.ImageRefs[name] = ref.Text
	}
	return s
}

func (s *root0) readFiles(cache project.Cache) error {
	inputs := s.inputs
	inputs.Cache = cache
	if s.module, s.readErr = project.Read(s.dir, inputs); s.readErr != nil {
		return s.readErr
	}
	s.provider, s.backend = s.module.Provider, s.module.Backend
	if s.isUnit() && s.module.Unit.Binary != "" {
		s.chooseBinary()
	}
	return nil
}

// signsInAs reports whether the root, read again, acts as this run has checked. A unit's remote
// source may bring a provider block of its own, which is fine while it names no identity.
func (s *root0) signsInAs(root *project.Root) bool {
	now, then := root.Provider, s.module.Provider
	if s.isUnit() && s.module.Unit.SourceUnread {
		isSameProject := s.provider.Project == "" || s.provider.Project == cmp.Or(then.Project, now.Project)
		return isSameProject && now.ActsAs().IsSameCaller(then.ActsAs())
	}
	return now.Project == then.Project && now.ActsAs().Equal(then.ActsAs())
}

// mayDeploy is false for a root that is known to run nothing, as one that only feeds others.
func (s *root0) mayDeploy() bool {
	return s.module == nil || len(s.module.Workloads)+len(s.module.SwitchedOff)+len(s.module.Images) > 0 ||
		slices.ContainsFunc(s.proj.deployers(), func(d *deployer) bool { return d.home == s })
}

// located fills in what a workload leaves to the provider.
func (s *root0) located(w project.Workload) project.Workload {
	w.Project, w.Location = cmp.Or(w.Project, s.provider.Project), cmp.Or(w.Location, s.provider.Region)
	return w
}

// titled adds the root to a title, where there are several.
func (s *root0) titled(title string) string {
	if s.isMain {
		return title
	}
	return s.shortName() + ": " + title
}

// shortName tells the root from the others of the run.
func (s *root0) shortName() string {
	if s.isUnit() {
		return s.unitName()
	}
	return s.Shown(s.dir)
}

func (s *root0) scope() runner.Scope {
	return runner.Scope{Root: s.dir, Backend: s.backend.Identity, Workspace: s.workspace.Text, Shown: s.Shown}
}

// stateURL is the backend's identity or, where that names the default workspace's object, this workspace's.
func (s *root0) stateURL() string {
	if s.backend.NamesObject() && s.workspace.Text != "default" {
		return s.backend.StateAddress(s.workspace.Text)
	}
	return s.backend.Identity
}

func (s *root0) localState() string { return s.backend.LocalState(s.workspace.Text) }

// shownName is the root's folder, for a sentence.
func (s *root0) shownName() string {
	if s.dir == s.proj.opts.Dir {
		return filepath.Base(s.dir)
	}
	return s.Shown(s.dir)
}

func (s *root0) isNamed(slot project.Slot) bool { return s.located(slot.Workload).IsNamed() }

// workloadsIn lists a state's workloads in the root's own cloud.
func (s *root0) workloadsIn(state terraform.State) ([]project.Workload, error) {
	workloads, err := project.WorkloadsIn(asRecorded(state.Resources))
	return slices.DeleteFunc(workloads, func(w project.Workload) bool { return w.Kind.Cloud() != s.cloudKind() }), err
}

func asRecorded(list []terraform.Resource) (recorded []project.Recorded) {
	for _, r := range list {
		recorded = append(recorded, project.Recorded{Address: r.Address, Type: r.Type, Values: r.Values})
	}
	return recorded
}

// lacksPlace holds for a bucket without a name, and for a backend that needs a key and has none.
func (s *root0) lacksPlace() bool {
	return s.hasStore() && !s.backend.IsComplete()
}

func (s *root0) lacksProject() bool {
	return s.cloudKind() == project.DefaultCloud && s.provider.Project == "" && !s.isAppliedAsItIs()
}

func (s *root0) lacksRegion() bool {
	return s.proj.termsOf(s.module.Cloud).HasAccounts && s.provider.Region == "" && !s.provider.Unsettled && s.proj.homes[s.dir].account != "" &&
		(s.module.DeclaresIn(s.module.Cloud) || s.backend.Region() == "")
}

func (u *proj) badProject(fault *diag.Error) *runner.Failure {
	failure := &runner.Failure{ID: "bad-project", Summary: fault.Summary, Where: u.Where(fault.Place), Detail: fault.Detail, Fix: fault.Fix, NeedsInput: true}
	if name := filepath.Base(fault.Place.File); name == config.Name || name == misnamedConfig {
		failure.ID = "bad-config"
	}
	return failure
}

// ownDataDir is "" where init uses Terraform's own folder. An environment chosen by flags gets an
// init of its own, so that it never meets another's backend or moves the user's selected workspace.
// So does each further root where TF_DATA_DIR would give them all the same.
func (s *root0) ownDataDir() string {
	if s.isUnit() {
		return "" // Terragrunt gives each a folder of its own
	}
	sharesDataDir := !s.isMain && terraform.DefaultDataDir(s.dir) == terraform.DefaultDataDir(s.proj.main.dir)
	if (s.backend.ExtraConfig != nil && !s.sharesInit()) || s.workspace.Text != terraform.SelectedWorkspace(s.dir) || sharesDataDir {
		return filepath.Join(s.scope().Dir(), "terraform")
	}
	return ""
}

// shownRoot is the path under which inspect lists what the root has: a unit's is its environment's.
func (s *root0) shownRoot() string {
	if s.isUnit() {
		return s.Shown(s.proj.environmentDir)
	}
	return s.Shown(s.dir)
}

// id is the ID of one of this root's steps.
func (s *root0) id(step string) string {
	if s.isMain {
		return step
	}
	return step + "@" + s.Shown(s.dir)
}
