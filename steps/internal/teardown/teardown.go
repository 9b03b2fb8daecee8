package teardown

import (
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

const (
	ReviewID     = "review"
	DependentsID = "dependents"
	ServiceID    = "service"
	DestroyID    = "destroy"
)

// Down is what the steps of a teardown share.
type Down struct {
	Run *tfroot.Run

	MayEmpty bool
	Removals []*Removal        // check: of the roots that go, in the order of a deploy
	staying  []*discover.Root  // check: all others of the checkout
	Reasons  []string          // check: why those of a deploy stay
	deleted  []*tfroot.Service // review: those that go
}

// Removal is one root's part in a teardown.
type Removal struct {
	*tfroot.Session
	recorded  terraform.Snapshot // plan
	Retained  []string           // plan: the addresses that state rests on
	Targets   []string           // plan: all the others, or nil if nothing is spared
	Plan      *terraform.Plan    // plan: what the review shows; nil if nothing is to go
	Protected *runner.Failure    // plan: prevent_destroy, for which there is no plan
	IsSpent   bool               // the saved plan has been used, or written over
	contents  []repositoryContents
}
