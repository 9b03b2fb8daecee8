package steps

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// Roots that feed each other, and their order.

// need is something that a root takes from the root in dir.
type need struct {
	project.Link
	dir string
}

// supply is what the cloud has said of the things that a root supplies to others.
type supply int

const (
	notLookedFor supply = iota
	supplyMissing
	supplyThere
	supplyUnknown
)

// isLeftAlone holds on unknown too, on which nothing is created.
func (s *stack) isLeftAlone() bool {
	return s.supplies[s.dir] == supplyThere || s.supplies[s.dir] == supplyUnknown
}

func (u *up) because(n need) string {
	if n.Kind == project.ReadsState {
		return "its state is read at " + u.where(n.Place)
	}
	return "it creates the " + string(n.Kind) + " for " + u.where(n.Place)
}

// findNeeds gives each thing that the root needs to the nearest root that has
// it. Where two are equally near, it is left open.
func (s *stack) findNeeds() []need {
	if s.root == nil {
		return nil
	}
	var offers []need
	for _, dir := range s.all {
		if dir == s.dir {
			continue
		}
		if other := s.readAlone(dir); other.root != nil {
			for _, link := range s.root.Needs(other.root) {
				offers = append(offers, need{link, dir})
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(offers), func(offer need) bool {
		return slices.ContainsFunc(offers, func(rival need) bool {
			return rival.dir != offer.dir && rival.Kind == offer.Kind && rival.Place == offer.Place &&
				rival.Prefix == offer.Prefix && s.nearness(rival.dir) >= s.nearness(offer.dir)
		})
	})
}

// nearness counts the words that a folder's path shares with this root's and its workspace.
func (s *stack) nearness(dir string) (shared int) {
	own := append(checkout.Words(s.top, s.dir), s.workspace.value)
	for _, word := range checkout.Words(s.top, dir) {
		if slices.Contains(own, word) {
			shared++
		}
	}
	return shared
}

// chainOf orders the roots that main needs, main itself, and then those that only read its state.
func (u *up) chainOf(main *stack) ([]*stack, error) {
	var chain []*stack
	inChain := func(dir string) bool { return slices.ContainsFunc(chain, func(s *stack) bool { return s.dir == dir }) }
	var visit func(s *stack, path []string) error
	visit = func(s *stack, path []string) error {
		path, s.needs = append(path, s.dir), nil
		for _, n := range s.findNeeds() {
			if slices.Contains(path, n.dir) {
				// A root that is named may well have been deployed, one way or another.
				if n.Kind != project.ReadsState || u.rootWasNamed() {
					continue
				}
				return &runner.Failure{
					ID: "roots-in-a-circle", Summary: "These roots need each other, so none can be applied first.", Where: u.where(n.Place),
					Detail: strings.Join(u.shownAll(append(path, n.dir)), " needs "), NeedsInput: true,
					Fix: "Move what both need into a root of its own, or pass one of the values as a variable. --root applies one root all the same.",
				}
			}
			// What a root that is left alone needs is of no concern.
			if s.isLeftAlone() {
				break
			}
			s.needs = append(s.needs, n)
			if !inChain(n.dir) {
				if err := visit(s.neighbour(n), path); err != nil {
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
			follower := main.neighbour(need{dir: dir})
			follower.needs = follower.findNeeds()
			if slices.ContainsFunc(follower.needs, func(n need) bool { return n.Kind == project.ReadsState && n.dir == chain[last].dir }) &&
				!slices.ContainsFunc(follower.needs, func(n need) bool { return !inChain(n.dir) }) {
				chain = append(chain, follower)
			}
		}
	}
	return chain, nil
}

// neighbour opens another root of the chain, in the environment that goes with this one's.
func (s *stack) neighbour(n need) *stack {
	alone, source := s.readAlone(n.dir), s.where(n.Place)
	var suggested rootSettings
	if n.Workspace != "" {
		suggested.workspace = choice{n.Workspace, source}
	} else if alone.root.Workspaces.Place.File != "" ||
		slices.ContainsFunc(alone.entries(), func(entry config.Root) bool { return entry.Workspace.Value == s.workspace.value }) {
		suggested.workspace = choice{s.workspace.value, "as in " + s.shown(s.dir)}
	}
	if alone.backend.Partial {
		// The rest of --backend-config, above all the prefix, belongs to the chosen root.
		for _, arg := range s.backendConfig {
			if arg.File == "" && arg.Name != "prefix" {
				suggested.backendConfig = append(suggested.backendConfig, arg)
			}
		}
		if n.Bucket != "" {
			suggested.backendConfig = append(suggested.backendConfig, project.VarArg{Name: "bucket", Value: n.Bucket, Source: source})
		}
		if n.Prefix != "" && alone.backend.Prefix == "" {
			suggested.backendConfig = append(suggested.backendConfig, project.VarArg{Name: "prefix", Value: n.Prefix, Source: source})
		}
	}
	if alone.provider.Project == "" && !alone.provider.ProjectComputed {
		suggested.project = s.project
	}
	if suggested.backendConfig == nil && suggested.project.value == "" && suggested.workspace.value == "" {
		return alone
	}
	return s.open(n.dir, false, suggested)
}

// environmentIn returns the environment that one of the words stands for, or "".
func environmentIn(words []string) string {
	for _, word := range slices.Backward(words) {
		switch word {
		case "dev", "develop", "development":
			return "dev"
		case "stg", "stage", "staging":
			return "staging"
		case "prd", "prod", "production":
			return "prod"
		case "qa", "test", "testing", "uat", "preview", "preprod", "sandbox":
			return word
		}
	}
	return ""
}

func (s *stack) environment() string {
	words := checkout.Words(s.top, s.dir)
	for _, file := range s.varFiles() {
		words = append(words, checkout.Words(s.dir, file)...)
	}
	return environmentIn(append(words, s.workspace.value))
}

// isRivalOf reports whether two roots look like two environments, and not like two parts of one.
func (s *stack) isRivalOf(other *stack) bool {
	own, others := s.environment(), other.environment()
	if !s.mayDeploy() || !other.mayDeploy() || s.root == nil || other.root == nil {
		return own != "" && others != "" && own != others
	}
	sameAddresses := slices.EqualFunc(s.root.Workloads, other.root.Workloads, func(a, b project.Workload) bool { return a.Address == b.Address })
	inPath := func(s *stack) string { return environmentIn(checkout.Words(s.top, s.dir)) }
	return inPath(s) != inPath(other) || (inPath(s) == "" && sameAddresses)
}

// mayBeLeftAlone holds for a root that is applied only for want of what it
// supplies: the user did not ask for it, or its state is on somebody else's machine.
func (s *stack) mayBeLeftAlone() bool {
	if s.isRivalOf(s.main) {
		return true
	}
	// Without its variables, there is no telling what to look for.
	if !s.rootWasNamed() && len(s.root.Missing) > 0 && slices.ContainsFunc(s.main.needs, func(n need) bool {
		return n.dir == s.dir && n.Kind == project.UsesRepository && n.Repository == project.Repository{}
	}) {
		return false
	}
	_, err := os.Stat(s.localState())
	return !s.scope().Unfinished() && (s.rootWasNamed() || (s.backend.Type == "local" && err != nil))
}

// lookForSupplies looks in the cloud for what the other roots need of feeder.
func (u *up) lookForSupplies(ctx context.Context, t *runner.Task, feeder *stack) error {
	// Missing credentials are for the check to report, beside whatever else is missing.
	g, unknown := u.main.signInToGoogle(ctx, t)
	found := supplyThere
	for _, s := range u.stacks {
		for _, n := range s.needs {
			if n.dir != feeder.dir || g == nil {
				continue
			}
			absent, err := feeder.lacks(ctx, g, s, n)
			if unknown = cmp.Or(unknown, err); absent {
				found = supplyMissing
			}
		}
	}
	switch {
	case found == supplyThere && unknown != nil:
		found = supplyUnknown
		t.Log("It is not known whether " + u.shown(feeder.dir) + " has been applied: " + firstLine(unknown.Error()))
	case found == supplyMissing && feeder.isRivalOf(u.main):
		return &runner.Failure{
			ID: "other-environment-first", NeedsInput: true,
			Summary: u.shown(u.main.dir) + " needs " + u.shown(feeder.dir) + ", which looks like another environment and has not been applied.",
			Fix:     "Deploy that first, with --root " + shellescape.Quote(u.shown(feeder.dir)),
		}
	}
	u.supplies[feeder.dir] = found
	return ctx.Err()
}

// lacks reports whether what user needs of this root is known to be absent.
func (s *stack) lacks(ctx context.Context, g *google, user *stack, n need) (bool, error) {
	switch {
	case n.Kind == project.UsesRepository && n.Repository == (project.Repository{}):
		return false, errors.New("its repository's name depends on variables that have no value")
	case n.Kind == project.UsesRepository:
		return g.lacksRepository(ctx, n.Repository)
	case n.Kind == project.UsesBucket:
		exists, err := g.at(user.backend).exists(ctx)
		return !exists && err == nil, err
	case s.backend.Type == "local":
		_, err := os.Stat(s.localState())
		return os.IsNotExist(err), nil
	case s.backend.Bucket != "":
		workspaces, err := g.at(s.backend).workspaces(ctx)
		return !slices.Contains(workspaces, s.workspace.value) && err == nil, err
	}
	return false, nil
}

// checkStatesApart stops two roots from taking each other's resources for their own.
func (u *up) checkStatesApart() error {
	for _, s := range u.stacks {
		for _, other := range slices.Concat(u.stacks, u.leftAlone) {
			if other != s && s.backend.Bucket != "" && s.backend.Identity == other.backend.Identity && s.workspace.value == other.workspace.value {
				return &runner.Failure{
					ID: "shared-state", Where: u.where(s.backend.Place), NeedsInput: true,
					Summary: u.shown(s.dir) + " and " + u.shown(other.dir) + " would keep their state in the same place, " + s.backend.Identity + ".",
					Fix:     "Give each a prefix of its own, in its backend block or in tfhatch.yaml.",
				}
			}
		}
	}
	return nil
}
