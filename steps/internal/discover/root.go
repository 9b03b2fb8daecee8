package discover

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

// Root is one Terraform root, or one unit of Terragrunt's, as the files, the flags and the answers have it.
type Root struct {
	prose.Paths
	Project *Project

	Dir          string
	IsMain       bool
	Dependencies []RootDependency
	// After lists the units that this one depends on, and upstream every root that comes before it.
	After, Upstream []*Root
	IsOutside       bool // a unit that the environment depends on, and that lies outside its folder

	RootSettings
	Inputs    project.Inputs
	Module    *project.Root
	readErr   error // module is nil then
	Provider  project.Provider
	Backend   project.Backend
	Binary    terraform.Binary
	BinaryErr error
	cloud     project.Cloud // set once the project is read
}

// BareRoot stands for a folder that has not been read.
func (p *Project) BareRoot(dir string) *Root { return &Root{Paths: p.Paths, Project: p, Dir: dir} }

// open reads a root as the files, the flags and the answers so far have it.
// suggested holds what the root that needs this one says about it.
func (p *Project) open(dir string, isMain bool, suggested RootSettings) *Root {
	r := p.prepare(dir, isMain, suggested)
	if r.readErr == nil {
		_ = r.readFiles(p.Cache) // kept in readErr
	}
	return r
}

// prepare gathers all that decides what a root's files mean.
func (p *Project) prepare(dir string, isMain bool, suggested RootSettings) *Root {
	r := &Root{Project: p, Paths: p.Paths, Dir: dir, IsMain: isMain}
	r.chooseBinary()
	if r.RootSettings, r.readErr = r.gatherSettings(suggested); r.readErr != nil {
		return r
	}
	home := p.Homes[dir]
	r.Inputs = project.Inputs{
		Vars: r.Vars, BackendConfig: r.BackendConfig, Workspace: r.Workspace.Text, Environment: r.EnvironmentName(),
		Project: r.ChosenProject.Text, ProjectSource: r.ChosenProject.Source,
		Tofu: r.Binary.IsTofu() || r.BinaryErr != nil, LookupEnv: r.lookupEnv,
		ImageRefs: map[string]string{}, Claimed: p.claimedImages(), NoDockerfile: !p.CanBuild(),
		Account: home.Account, HomeRegion: home.Region, CallerAccount: home.Caller, Rendered: p.Rendered[dir],
	}
	if p.TrustsInit {
		r.Inputs.DataDir = terraform.DefaultDataDir(dir)
	}
	for name, ref := range r.ImageRefs {
		r.Inputs.ImageRefs[name] = ref.Text
	}
	return r
}

func (r *Root) readFiles(cache project.Cache) error {
	inputs := r.Inputs
	inputs.Cache = cache
	if r.Module, r.readErr = project.Read(r.Dir, inputs); r.readErr != nil {
		return r.readErr
	}
	r.Provider, r.Backend = r.Module.Provider, r.Module.Backend
	if r.IsUnit() && r.Module.Unit.Binary != "" {
		r.chooseBinary()
	}
	return nil
}

// SignsInAs reports whether the root, read again, acts as this run has checked. A unit's remote
// source may bring a provider block of its own, which is fine while it names no identity.
func (r *Root) SignsInAs(root *project.Root) bool {
	now, then := root.Provider, r.Module.Provider
	if r.IsUnit() && r.Module.Unit.SourceUnread {
		isSameProject := r.Provider.Project == "" || r.Provider.Project == cmp.Or(then.Project, now.Project)
		return isSameProject && now.ActsAs().IsSameCaller(then.ActsAs())
	}
	return now.Project == then.Project && now.ActsAs().Equal(then.ActsAs())
}

// MayDeploy is false for a root that is known to run nothing, as one that only feeds others.
func (r *Root) MayDeploy() bool {
	return r.Module == nil || len(r.Module.Workloads)+len(r.Module.SwitchedOff)+len(r.Module.Images) > 0 ||
		slices.ContainsFunc(r.Project.Services(), func(d *EcspressoService) bool { return d.Home == r })
}

// Located fills in what a workload leaves to the provider.
func (r *Root) Located(w project.Workload) project.Workload {
	w.Project, w.Location = cmp.Or(w.Project, r.Provider.Project), cmp.Or(w.Location, r.Provider.Region)
	return w
}

// Titled adds the root to a title, where there are several.
func (r *Root) Titled(title string) string {
	if r.IsMain {
		return title
	}
	return r.ShortName() + ": " + title
}

// ShortName tells the root from the others of the run.
func (r *Root) ShortName() string {
	if r.IsUnit() {
		return r.UnitName()
	}
	return r.Shown(r.Dir)
}

func (r *Root) Scope() runner.Scope {
	return runner.Scope{Root: r.Dir, Backend: r.Backend.Identity, Workspace: r.Workspace.Text, Shown: r.Shown}
}

// StateURL is the backend's identity or, where that names the default workspace's object, this workspace's.
func (r *Root) StateURL() string {
	if r.Backend.NamesObject() && r.Workspace.Text != "default" {
		return r.Backend.StateAddress(r.Workspace.Text)
	}
	return r.Backend.Identity
}

func (r *Root) LocalState() string { return r.Backend.LocalState(r.Workspace.Text) }

// ShownName is the root's folder, for a sentence.
func (r *Root) ShownName() string {
	if r.Dir == r.Project.Opts.Dir {
		return filepath.Base(r.Dir)
	}
	return r.Shown(r.Dir)
}

func (r *Root) IsNamed(slot project.ContainerRef) bool { return r.Located(slot.Workload).IsNamed() }

// WorkloadsIn lists a state's workloads in the root's own cloud.
func (r *Root) WorkloadsIn(state terraform.State) ([]project.Workload, error) {
	workloads, err := project.WorkloadsIn(AsRecorded(state.Resources))
	return slices.DeleteFunc(workloads, func(w project.Workload) bool { return w.Kind.Cloud() != r.CloudKind() }), err
}

func AsRecorded(list []terraform.Resource) (recorded []project.Recorded) {
	for _, r := range list {
		recorded = append(recorded, project.Recorded{Address: r.Address, Type: r.Type, Values: r.Values})
	}
	return recorded
}

// LacksPlace holds for a bucket without a name, and for a backend that needs a key and has none.
func (r *Root) LacksPlace() bool {
	return r.HasStore() && !r.Backend.IsComplete()
}

func (r *Root) LacksProject() bool {
	return r.CloudKind() == project.DefaultCloud && r.Provider.Project == "" && !r.IsAppliedAsItIs()
}

func (r *Root) LacksRegion() bool {
	return r.Project.TermsOf(r.Module.Cloud).HasAccounts && r.Provider.Region == "" && !r.Provider.Undetermined && r.Project.Homes[r.Dir].Account != "" &&
		(r.Module.DeclaresIn(r.Module.Cloud) || r.Backend.Region() == "")
}

func (p *Project) BadProject(fault *diag.Error) *runner.Failure {
	failure := &runner.Failure{ID: "bad-project", Summary: fault.Summary, Where: p.Where(fault.Place), Detail: fault.Detail, Fix: fault.Fix, NeedsInput: true}
	if name := filepath.Base(fault.Place.File); name == config.Name || name == misnamedConfig {
		failure.ID = "bad-config"
	}
	return failure
}

// OwnDataDir is "" where init uses Terraform's own folder. An environment chosen by flags gets an
// init of its own, so that it never meets another's backend or moves the user's selected workspace.
// So does each further root where TF_DATA_DIR would give them all the same.
func (r *Root) OwnDataDir() string {
	if r.IsUnit() {
		return "" // Terragrunt gives each a folder of its own
	}
	sharesDataDir := !r.IsMain && terraform.DefaultDataDir(r.Dir) == terraform.DefaultDataDir(r.Project.MainRoot.Dir)
	if (r.Backend.ExtraConfig != nil && !r.sharesInit()) || r.Workspace.Text != terraform.SelectedWorkspace(r.Dir) || sharesDataDir {
		return filepath.Join(r.Scope().Dir(), "terraform")
	}
	return ""
}

// ShownRoot is the path under which inspect lists what the root has: a unit's is its environment's.
func (r *Root) ShownRoot() string {
	if r.IsUnit() {
		return r.Shown(r.Project.EnvironmentDir)
	}
	return r.Shown(r.Dir)
}

// ID is the ID of one of this root's steps.
func (r *Root) ID(step string) string {
	if r.IsMain {
		return step
	}
	return step + "@" + r.Shown(r.Dir)
}
