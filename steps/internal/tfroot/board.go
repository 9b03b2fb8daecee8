// Package tfroot has a session for each root of a run: its Terraform, its cloud, its checkpoint and what has been seen of it.
// One step at a time owns a session. The others see the snapshot that its owner has last put on the board.
package tfroot

import (
	"sync"
	"sync/atomic"

	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
)

// Board is what the steps of one run share.
type Board struct {
	Policy Policy

	SummaryNotes     []string           // on files that this run has written
	runCheckpoint    *runner.Checkpoint // nil for a run without units and commands
	Ecspresso        tools.Ecspresso
	EcspressoVersion string
	Changed          bool        // verify: this run, or the one that it resumes, has changed something
	Repaired         atomic.Bool // this run has mended the state, or enabled an API
	Recent           resources.Recent
	SecretValues     sync.Map // by name, the bytes that the flags give

	shelf                   images.Shelf
	initialising, busyUnits chan struct{}
	exclusive               sync.Mutex

	mu        sync.Mutex
	project   *discover.Project
	sessions  []*Session
	snapshots []Session
}

// Policy is what a command asks of the steps that all commands share. Its zero value is for a deploy.
type Policy struct {
	// LeavesDiffering has an orphan that is not as planned left as it is, and not asked about.
	LeavesDiffering bool
	// For a state of another environment: how to get at the right one, and what going on would do.
	OtherStateFix, OtherStateHelp string
	OtherRegion                   runner.Failure // the ID and the fix where the region tells them apart
}

// NewBoard has no sessions yet.
func NewBoard(in *discover.Input, policy Policy) *Board {
	return &Board{Policy: policy, project: discover.Unread(in), initialising: make(chan struct{}, 1), busyUnits: make(chan struct{}, unitsAtOnce)}
}

// Owner chooses the sessions that a step owns.
type Owner func(*discover.Root) bool

// All is for a step beside which no other owns a session.
func All(*discover.Root) bool { return true }

// None is for a step that changes no session.
func None(*discover.Root) bool { return false }

// Open begins a step. It ends with the run's Sync.
func (b *Board) Open(owns Owner) *Run {
	b.mu.Lock()
	defer b.mu.Unlock()
	run := &Run{Board: b, owns: owns, Images: b.shelf.Open(b.project)}
	run.takeSessions()
	return run
}

// Graph is the order of the roots.
func (b *Board) Graph() (graph schedule.Graph) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range b.snapshots {
		graph = append(graph, s.Order)
	}
	return graph
}

// Exclusively runs work that must not overlap with its like in another step, such as beginning a deploy or writing a file.
// It may ask the cloud, but runs no command and asks no question.
func (b *Board) Exclusively(work func() error) error {
	b.exclusive.Lock()
	defer b.exclusive.Unlock()
	return work()
}
