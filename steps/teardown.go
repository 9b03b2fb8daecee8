package steps

import (
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

const (
	reviewID     = "review"
	dependentsID = "dependents"
	serviceID    = "service"
	destroyID    = "destroy"
)

// down is what the steps of a teardown share.
type down struct {
	run *up

	mayEmpty bool
	removals []*removal // check: of the roots that go, in the order of a deploy
	staying  []*root0   // check: all others of the checkout
	reasons  []string   // check: why those of a deploy stay
	deleted  []*service // review: those that go
}

// removal is one root's part in a teardown.
type removal struct {
	*stack
	recorded  terraform.Snapshot // plan
	spared    []string           // plan: the addresses that state rests on
	targets   []string           // plan: all the others, or nil if nothing is spared
	plan      *terraform.Plan    // plan: what the review shows; nil if nothing is to go
	protected *runner.Failure    // plan: prevent_destroy, for which there is no plan
	isSpent   bool               // the saved plan has been used, or written over
	contents  []repositoryContents
}
