package describe

import (
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// What may be a mistake, and does not stop a run.

// Warnings includes what the run is going to leave undone, so that the user hears of it before approving anything.
func Warnings(s *tfroot.Session) []runner.Failure {
	var list []runner.Failure
	if store := s.Run.Tools.Clouds.OfBackend(s.Backend.Type); store != nil {
		list = store.Warnings(s.ForCloud())
	}
	list = slices.Concat(list, unitWarnings(s.Root), environmentWarnings(s.Root))
	if stop, ok := errors.AsType[*runner.Failure](s.Run.RefuseDroppedArgs()); ok {
		list = append(list, *stop) // only inspect gets this far
	}
	return append(list, Undone(s)...)
}
