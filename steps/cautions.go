package steps

import (
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/runner"
)

// What may be a mistake, and does not stop a run.

// cautions includes what the run is going to leave undone, so that the user hears of it before approving anything.
func (s *stack) cautions() []runner.Failure {
	list := slices.Concat(s.s3Cautions(), s.unitCautions(), s.environmentCautions())
	if stop, ok := errors.AsType[*runner.Failure](s.refuseDroppedArgs()); ok {
		list = append(list, *stop) // only inspect gets this far
	}
	return append(list, s.undone()...)
}
