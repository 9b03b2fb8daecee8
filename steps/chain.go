package steps

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// Roots that feed each other, and their order.

// need is something that a root takes from the root in dir.
type need struct {
	project.Link
	dir string
}

func because(u *proj, n need) string {
	if n.Kind == project.ReadsState {
		return "its state is read at " + u.Where(n.Place)
	}
	return "it creates the " + string(n.Kind) + " for " + u.Where(n.Place)
}

// findNeeds gives each thing that the root needs to the nearest root that has
// it. Where two are equally near, it is left open.
func findNeeds(s *root0) []need {
	if s.module == nil {
		return nil
	}
	var offers []need
	for _, dir := range s.proj.all {
		if dir == s.dir {
			continue
		}
		if other := s.proj.readAlone(dir); other.module != nil {
			for _, link := range s.module.Needs(other.module) {
				offers = append(offers, need{link, dir})
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(offers), func(offer need) bool {
		return slices.ContainsFunc(offers, func(rival need) bool {
			return rival.dir != offer.dir && rival.Kind == offer.Kind && rival.Place == offer.Place &&
				rival.Prefix == offer.Prefix && nearness(s, rival.dir) >= nearness(s, offer.dir)
		})
	})
}

// nearness counts the words that a folder's path shares with this root's and its workspace.
func nearness(s *root0, dir string) (shared int) {
	own := append(checkout.Words(s.Top, s.dir), s.workspace.Text)
	for _, word := range checkout.Words(s.Top, dir) {
		if slices.Contains(own, word) {
			shared++
		}
	}
	return shared
}

// chainOf orders the roots that main needs, main itself, and then those that only read its state.
func chainOf(u *proj, main *root0) ([]*root0, error) {
	var chain []*root0
	inChain := func(dir string) bool { return slices.ContainsFunc(chain, func(s *root0) bool { return s.dir == dir }) }
	var visit func(s *root0, path []string) error
	visit = func(s *root0, path []string) error {
		path, s.needs = append(path, s.dir), nil
		for _, n := range findNeeds(s) {
			if slices.Contains(path, n.dir) {
				// A root that is named may well have been deployed, one way or another.
				if n.Kind != project.ReadsState || u.rootWasNamed() {
					continue
				}
				return &runner.Failure{
					ID: "roots-in-a-circle", Summary: "These roots need each other, so none can be applied first.", Where: u.Where(n.Place),
					Detail: strings.Join(u.ShownAll(append(path, n.dir)), " needs "), NeedsInput: true,
					Fix: "Move what both need into a root of its own, or pass one of the values as a variable. --root applies one root all the same.",
				}
			}
			// What a root that is left alone needs is of no concern.
			if s.isLeftAlone() {
				break
			}
			s.needs = append(s.needs, n)
			if !inChain(n.dir) {
				if err := visit(neighbour(s, n), path); err != nil {
					return err
				}
			}
		}
		chain = append(chain, s)
		return nil
	}
	if err := visit(main, nil); err != nil || u.rootWasNamed() || !main.mayDeploy() {
		return chain, err
	}

	for last := len(chain) - 1; last < len(chain); last++ {
		for _, dir := range u.near {
			if inChain(dir) || u.readAlone(dir).mayDeploy() || u.readAlone(dir).isRivalOf(main) {
				continue
			}
			follower := neighbour(main, need{dir: dir})
			follower.needs = findNeeds(follower)
			if slices.ContainsFunc(follower.needs, func(n need) bool { return n.Kind == project.ReadsState && n.dir == chain[last].dir }) &&
				!slices.ContainsFunc(follower.needs, func(n need) bool { return !inChain(n.dir) }) {
				chain = append(chain, follower)
			}
		}
	}
	return chain, nil
}

// neighbour opens another root of the chain, in the environment that goes with this one's.
func neighbour(s *root0, n need) *root0 {
	alone, source := s.proj.readAlone(n.dir), s.Where(n.Place)
	var suggested rootSettings
	if n.Workspace != "" {
		suggested.workspace = sourced.Value{Text: n.Workspace, Source: source}
	} else if alone.module.Workspaces.Place.File != "" ||
		slices.ContainsFunc(alone.entries(), func(entry config.Root) bool { return entry.Workspace.Value == s.workspace.Text }) {
		suggested.workspace = sourced.Value{Text: s.workspace.Text, Source: "as in " + s.Shown(s.dir)}
	}
	if alone.backend.Partial {
		// The rest of --backend-config, above all the prefix, belongs to the chosen root.
		for _, arg := range s.backendConfig {
			if arg.File == "" && !project.IsPlaceSetting(arg.Name) {
				suggested.backendConfig = append(suggested.backendConfig, arg)
			}
		}
		if n.Bucket != "" {
			suggested.backendConfig = append(suggested.backendConfig, project.VarArg{Name: "bucket", Value: n.Bucket, Source: source})
		}
		if n.Prefix != "" && alone.backend.Prefix == "" {
			suggested.backendConfig = append(suggested.backendConfig, project.VarArg{Name: alone.backend.PlaceSetting(), Value: n.Prefix, Source: source})
		}
	}
	if alone.provider.Project == "" && !alone.provider.ProjectComputed {
		suggested.chosenProject = s.chosenProject
	}
	if suggested.backendConfig == nil && suggested.chosenProject.Text == "" && suggested.workspace.Text == "" {
		return alone
	}
	return s.proj.open(n.dir, false, suggested)
}

func findStateReader(s *root0) string {
	if s.backend.Type != "local" || s.isUnit() {
		return ""
	}
	for _, dir := range s.proj.all {
		if dir != s.dir && slices.ContainsFunc(findNeeds(s.proj.readAlone(dir)), func(n need) bool { return n.Kind == project.ReadsState && n.dir == s.dir }) {
			return dir
		}
	}
	return ""
}

func stateLinks(user, used *root0) []project.Link {
	return slices.DeleteFunc(user.module.Needs(used.module), func(link project.Link) bool { return link.Kind != project.ReadsState })
}
