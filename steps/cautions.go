package steps

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/runner"
)

// What may be a mistake, and does not stop a run.

// cautions lists what may be a mistake, and does not stop a run.
func (s *stack) cautions() []runner.Failure {
	list := slices.Concat(s.s3Cautions(), s.unitCautions(), s.deployerCautions(), s.environmentCautions())
	if stop, ok := errors.AsType[*runner.Failure](s.refuseDroppedArgs()); ok {
		list = append(list, *stop) // only inspect gets this far
	}
	for _, off := range s.root.SwitchedOff {
		caution := runner.Failure{ID: "switched-off", Where: s.where(off.Place), Summary: "With these values there is no " + off.Address + ", so nothing is built for it."}
		if len(off.Switches) > 0 {
			caution.Fix = "If it only waits for its image, switch it on: tfhatch sees to the order. Empty or false now: " + strings.Join(off.Switches, ", ") + "."
		}
		list = append(list, caution)
	}
	for _, spec := range s.root.SelfPushed {
		if spec.Seed != "" {
			list = append(list, runner.Failure{
				ID: "seeded-placeholder", Where: s.where(spec.Place),
				Summary: spec.PushedBy + " pushes only the placeholder " + spec.Seed + ". That is what runs, until a real image is pushed under its name.",
				Fix:     "To push this project's, run with --rebuild --dockerfile " + shellescape.Quote(cmp.Or(spec.Name, "IMAGE")+"=PATH") + ".",
			})
		}
	}
	// With images of its own beside them, others are surely meant.
	if others := s.root.Others; len(others) > 0 && len(s.wantedImages())+len(s.root.SelfPushed) == 0 && s.canBuild() {
		list = append(list, runner.Failure{
			ID: "nothing-to-build", Where: s.where(others[0].Place),
			Summary: "There is a Dockerfile, but nothing is built: " + others[0].Pattern() + " is public, pinned by digest or in another project.",
			Fix:     "If that is a slip, correct the image. To push to another project's registry, name the Dockerfile: --dockerfile IMAGE=PATH.",
		})
	}
	return list
}

func warnOf(t *runner.Task, caution runner.Failure) {
	t.Warn("%s", strings.TrimSpace(strings.TrimPrefix(caution.Where+": ", ": ")+caution.Summary+" "+caution.Fix))
}
