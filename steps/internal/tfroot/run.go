package tfroot

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
)

// Run is what the steps of one run share. The read and check steps write it.
// After them only the steps that have the turn do.
type Run struct {
	*discover.Project
	Images            *images.Store
	Main              *Session   // of the chosen root
	Sessions          []*Session // one for each root that is applied, in order
	EcspressoServices []*Service

	SummaryNotes     []string           // for the summary, on files that this run has written
	runCheckpoint    *runner.Checkpoint // nil for a run without units and commands
	Ecspresso        tools.Ecspresso
	EcspressoVersion string
	Changed          bool        // verify: this run, or the one that it resumes, has changed something
	Repaired         atomic.Bool // this run has mended the state, or enabled an API
	Recent           resources.Recent
	SecretValues     map[string][]byte // by name, as the flags give them

	Turn, initialising sync.Mutex
	busyUnits          chan struct{}
}

func NewRun(p *discover.Project) *Run {
	run := &Run{Project: p, Images: &images.Store{Project: p}, SecretValues: map[string][]byte{}, busyUnits: make(chan struct{}, unitsAtOnce)}
	run.OpenSessions()
	return run
}

// OpenSessions begins afresh with the roots as they have just been read.
func (run *Run) OpenSessions() {
	run.Sessions, run.EcspressoServices = nil, nil
	for _, root := range run.Project.Roots {
		run.Sessions = append(run.Sessions, run.NewSession(root))
	}
	if run.Main = run.Of(run.Project.MainRoot); run.Main == nil {
		run.Main = run.NewSession(run.Project.MainRoot) // it could not be read
	}
	for _, s := range run.Sessions {
		for _, earlier := range s.Upstream {
			s.Order.Upstream = append(s.Order.Upstream, run.Of(earlier).Order)
			if slices.Contains(s.After, earlier) {
				s.Order.After = append(s.Order.After, run.Of(earlier).Order)
			}
		}
	}
	for _, d := range run.Services() {
		run.EcspressoServices = append(run.EcspressoServices, &Service{EcspressoService: d, Session: run.Of(d.Home)})
	}
}

func (run *Run) NewSession(root *discover.Root) *Session {
	s := &Session{Root: root, Run: run, Approved: map[string]*terraform.Plan{}, Kept: map[string]string{}}
	s.Order = &schedule.Root{InfraID: s.ID(schedule.InfraID), ApplyID: s.ID(schedule.ApplyID), IsSplit: !s.IsUnit()}
	return s
}

// Of is nil for a root that is not in the run.
func (run *Run) Of(root *discover.Root) *Session {
	if i := slices.IndexFunc(run.Sessions, func(s *Session) bool { return s.Root == root }); i >= 0 {
		return run.Sessions[i]
	}
	return nil
}

// ServiceOf is nil for a command.
func (run *Run) ServiceOf(g *discover.ExternalStep) *Service {
	if i := slices.IndexFunc(run.EcspressoServices, func(own *Service) bool { return own.EcspressoService == g.Service }); i >= 0 {
		return run.EcspressoServices[i]
	}
	return nil
}
