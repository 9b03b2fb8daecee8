package discover

import (
	"os"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// Roots that feed each other, and their order.

// RootDependency is something that a root takes from the root in dir.
type RootDependency struct {
	project.Link
	Dir string
}

func Because(p *Project, n RootDependency) string {
	if n.Kind == project.ReadsState {
		return "its state is read at " + p.Where(n.Place)
	}
	return "it creates the " + string(n.Kind) + " for " + p.Where(n.Place)
}

// findDependencies gives each thing that the root needs to the nearest root that has
// it. Where two are equally near, it is left open.
func findDependencies(r *Root) []RootDependency {
	if r.Module == nil {
		return nil
	}
	var offers []RootDependency
	for _, dir := range r.Project.All {
		if dir == r.Dir {
			continue
		}
		if other := r.Project.readAlone(dir); other.Module != nil {
			for _, link := range r.Module.Needs(other.Module) {
				offers = append(offers, RootDependency{link, dir})
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(offers), func(offer RootDependency) bool {
		return slices.ContainsFunc(offers, func(rival RootDependency) bool {
			return rival.Dir != offer.Dir && rival.Kind == offer.Kind && rival.Place == offer.Place &&
				rival.Prefix == offer.Prefix && nearness(r, rival.Dir) >= nearness(r, offer.Dir)
		})
	})
}

// nearness counts the words that a folder's path shares with this root's and its workspace.
func nearness(r *Root, dir string) (shared int) {
	own := append(checkout.Words(r.Top, r.Dir), r.Workspace.Text)
	for _, word := range checkout.Words(r.Top, dir) {
		if slices.Contains(own, word) {
			shared++
		}
	}
	return shared
}

// chainOf orders the roots that main needs, main itself, and then those that only read its state.
func chainOf(p *Project, main *Root) ([]*Root, error) {
	var chain []*Root
	inChain := func(dir string) bool { return slices.ContainsFunc(chain, func(r *Root) bool { return r.Dir == dir }) }
	var visit func(r *Root, path []string) error
	visit = func(r *Root, path []string) error {
		path, r.Dependencies = append(path, r.Dir), nil
		for _, n := range findDependencies(r) {
			if slices.Contains(path, n.Dir) {
				// A root that is named may well have been deployed, one way or another.
				if n.Kind != project.ReadsState || p.RootWasNamed() {
					continue
				}
				return &runner.Failure{
					ID: "roots-in-a-circle", Summary: "These roots need each other, so none can be applied first.", Where: p.Where(n.Place),
					Detail: strings.Join(p.ShownAll(append(path, n.Dir)), " needs "), NeedsInput: true,
					Fix: "Move what both need into a root of its own, or pass one of the values as a variable. --root applies one root all the same.",
				}
			}
			// What a root that is left alone needs is of no concern.
			if r.isLeftAlone() {
				break
			}
			r.Dependencies = append(r.Dependencies, n)
			if !inChain(n.Dir) {
				if err := visit(neighbour(r, n), path); err != nil {
					return err
				}
			}
		}
		chain = append(chain, r)
		return nil
	}
	if err := visit(main, nil); err != nil || p.RootWasNamed() || !main.MayDeploy() {
		return chain, err
	}

	for last := len(chain) - 1; last < len(chain); last++ {
		for _, dir := range p.near {
			if inChain(dir) || p.readAlone(dir).MayDeploy() || p.readAlone(dir).IsRivalOf(main) {
				continue
			}
			follower := neighbour(main, RootDependency{Dir: dir})
			follower.Dependencies = findDependencies(follower)
			if slices.ContainsFunc(follower.Dependencies, func(n RootDependency) bool { return n.Kind == project.ReadsState && n.Dir == chain[last].Dir }) &&
				!slices.ContainsFunc(follower.Dependencies, func(n RootDependency) bool { return !inChain(n.Dir) }) {
				chain = append(chain, follower)
			}
		}
	}
	return chain, nil
}

// neighbour opens another root of the chain, in the environment that goes with this one's.
func neighbour(r *Root, n RootDependency) *Root {
	alone, source := r.Project.readAlone(n.Dir), r.Where(n.Place)
	var suggested RootSettings
	if n.Workspace != "" {
		suggested.Workspace = sourced.Value{Text: n.Workspace, Source: source}
	} else if alone.Module.Workspaces.Place.File != "" ||
		slices.ContainsFunc(alone.Entries(), func(entry config.Root) bool { return entry.Workspace.Value == r.Workspace.Text }) {
		suggested.Workspace = sourced.Value{Text: r.Workspace.Text, Source: "as in " + r.Shown(r.Dir)}
	}
	if alone.Backend.Partial {
		// The rest of --backend-config, above all the prefix, belongs to the chosen root.
		for _, arg := range r.BackendConfig {
			if arg.File == "" && !project.IsPlaceSetting(arg.Name) {
				suggested.BackendConfig = append(suggested.BackendConfig, arg)
			}
		}
		if n.Bucket != "" {
			suggested.BackendConfig = append(suggested.BackendConfig, project.VarArg{Name: "bucket", Value: n.Bucket, Source: source})
		}
		if n.Prefix != "" && alone.Backend.Prefix == "" {
			suggested.BackendConfig = append(suggested.BackendConfig, project.VarArg{Name: alone.Backend.PlaceSetting(), Value: n.Prefix, Source: source})
		}
	}
	if alone.Provider.Project == "" && !alone.Provider.ProjectComputed {
		suggested.ChosenProject = r.ChosenProject
	}
	if suggested.BackendConfig == nil && suggested.ChosenProject.Text == "" && suggested.Workspace.Text == "" {
		return alone
	}
	return r.Project.open(n.Dir, false, suggested)
}

func FindStateReader(r *Root) string {
	if r.Backend.Type != "local" || r.IsUnit() {
		return ""
	}
	for _, dir := range r.Project.All {
		if dir != r.Dir && slices.ContainsFunc(findDependencies(r.Project.readAlone(dir)), func(n RootDependency) bool { return n.Kind == project.ReadsState && n.Dir == r.Dir }) {
			return dir
		}
	}
	return ""
}

func StateLinks(user, used *Root) []project.Link {
	return slices.DeleteFunc(user.Module.Needs(used.Module), func(link project.Link) bool { return link.Kind != project.ReadsState })
}

// Whether a root that feeds the chosen one has to be applied at all.

// UpstreamStatus is what the cloud has said of the things that a root supplies to others.
type UpstreamStatus int

const (
	NotLookedFor UpstreamStatus = iota
	UpstreamMissing
	UpstreamThere
	UpstreamUnknown
)

// isLeftAlone holds on unknown too, on which nothing is created.
func (r *Root) isLeftAlone() bool {
	return r.Project.UpstreamStatuses[r.Dir] == UpstreamThere || r.Project.UpstreamStatuses[r.Dir] == UpstreamUnknown
}

// MayBeLeftAlone holds for a root that is applied only for want of what it
// supplies: the user did not ask for it, or its state is on somebody else's machine.
func (r *Root) MayBeLeftAlone() bool {
	if r.IsRivalOf(r.Project.MainRoot) {
		return true
	}
	// Without its variables, there is no telling what to look for.
	if !r.Project.RootWasNamed() && len(r.Module.Missing) > 0 && slices.ContainsFunc(r.Project.MainRoot.Dependencies, func(n RootDependency) bool {
		return n.Dir == r.Dir && n.Kind == project.UsesRepository && n.Repository == project.Repository{}
	}) {
		return false
	}
	_, err := os.Stat(r.LocalState())
	return !r.Scope().Unfinished() && (r.Project.RootWasNamed() || (r.Backend.Type == "local" && err != nil))
}

// UsersAmong lists the roots that need more of this one than the state bucket, which stays anyway.
func UsersAmong(r *Root, others []*Root) []*Root {
	return slices.DeleteFunc(slices.Clone(others), func(other *Root) bool {
		uses := other.Module.PullsFrom(r.Module) ||
			slices.ContainsFunc(other.Module.Needs(r.Module), func(link project.Link) bool { return link.Kind != project.UsesBucket }) ||
			other.DependsOn(r)
		return !uses || other.Dir == r.Dir
	})
}

func FoldersOf(stacks []*Root) (folders []string) {
	for _, r := range stacks {
		folders = append(folders, r.Shown(r.Dir))
	}
	return folders
}

// LiesNearerTo goes by the words that the folders' paths share.
func LiesNearerTo(r *Root, one, another *Root) bool {
	words := func(r *Root) []string { return checkout.Words(r.Top, r.Dir) }
	isEquallyDeep := len(PartsOf(r.Top, one.Dir)) == len(PartsOf(r.Top, another.Dir))
	return isEquallyDeep && leansTo(words(r), words(one), words(another))
}

func (r *Root) IsFollower() bool {
	return slices.Index(r.Project.Roots, r) > slices.Index(r.Project.Roots, r.Project.MainRoot)
}

// OtherWorkspaceRead is one that the root reads of another, and that is not this run's.
func OtherWorkspaceRead(r *Root) string {
	for _, n := range r.Dependencies {
		if n.Workspace != "" && slices.ContainsFunc(r.Project.Roots, func(read *Root) bool { return read.Dir == n.Dir && read.Workspace.Text != n.Workspace }) {
			return n.Workspace
		}
	}
	return ""
}
