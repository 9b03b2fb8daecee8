package steps

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
)

// up is what the steps of one run share. The read and check steps write it.
// After them only the steps that have the turn do.
type up struct {
	*proj
	images   *store
	main     *stack   // of the chosen root
	stacks   []*stack // one for each root that is applied, in order
	services []*service

	notes            []string           // for the summary, on files that this run has written
	runCheckpoint    *runner.Checkpoint // nil for a run without units and commands
	ecspresso        tools.Ecspresso
	ecspressoVersion string
	changed          bool        // verify: this run, or the one that it resumes, has changed something
	repaired         atomic.Bool // this run has mended the state, or enabled an API
	recent           resources.Recent
	secretValues     map[string][]byte // by name, as the flags give them

	turn, initialising sync.Mutex
	busyUnits          chan struct{}
}

func newUp(p *proj) *up {
	u := &up{proj: p, images: &store{proj: p}, secretValues: map[string][]byte{}, busyUnits: make(chan struct{}, unitsAtOnce)}
	u.openSessions()
	return u
}

// openSessions begins afresh with the roots as they have just been read.
func (u *up) openSessions() {
	u.stacks, u.services = nil, nil
	for _, root := range u.proj.stacks {
		u.stacks = append(u.stacks, u.newSession(root))
	}
	if u.main = u.of(u.proj.main); u.main == nil {
		u.main = u.newSession(u.proj.main) // it could not be read
	}
	for _, s := range u.stacks {
		for _, earlier := range s.upstream {
			s.order.upstream = append(s.order.upstream, u.of(earlier).order)
			if slices.Contains(s.after, earlier) {
				s.order.after = append(s.order.after, u.of(earlier).order)
			}
		}
	}
	for _, d := range u.deployers() {
		u.services = append(u.services, &service{deployer: d, home: u.of(d.home)})
	}
}

func (u *up) newSession(root *root0) *stack {
	s := &stack{root0: root, run: u, approved: map[string]*terraform.Plan{}, kept: map[string]string{}}
	s.order = &scheduled{infraID: s.id(infraID), applyID: s.id(applyID), isSplit: !s.isUnit()}
	return s
}

// of is nil for a root that is not in the run.
func (u *up) of(root *root0) *stack {
	if i := slices.IndexFunc(u.stacks, func(s *stack) bool { return s.root0 == root }); i >= 0 {
		return u.stacks[i]
	}
	return nil
}

// serviceOf is nil for a command.
func (u *up) serviceOf(g *gate) *service {
	if i := slices.IndexFunc(u.services, func(own *service) bool { return own.deployer == g.deployer }); i >= 0 {
		return u.services[i]
	}
	return nil
}
