package steps

import (
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/runner"
)

// What may be a mistake, and does not stop a run.

// cautions includes what the run is going to leave undone, so that the user hears of it before approving anything.
func cautions(s *stack) []runner.Failure {
	var list []runner.Failure
	if store := s.run.tools.Clouds.OfBackend(s.backend.Type); store != nil {
		list = store.Warnings(s.forCloud())
	}
	list = slices.Concat(list, unitCautions(s.root0), environmentCautions(s.root0))
	if stop, ok := errors.AsType[*runner.Failure](s.run.refuseDroppedArgs()); ok {
		list = append(list, *stop) // only inspect gets this far
	}
	return append(list, undone(s)...)
}
