package steps

import (
	"cmp"
	"os"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// What a run leaves undone is one list. inspect, doctor and status show it, and a deploy ends with it.

// undone is as much of that list as the files tell. The chosen root has what concerns the whole run.
func (s *stack) undone() (list []runner.Failure) {
	if s == s.main {
		list = s.excludedUnits()
	}
	if s.takesDown {
		return list
	}
	list = append(list, s.deployersUndone()...)
	for _, off := range s.module.SwitchedOff {
		item := runner.Failure{ID: "switched-off", Where: s.Where(off.Place), Summary: "With these values there is no " + off.Address + ", so nothing is built for it."}
		if len(off.Switches) > 0 {
			item.Fix = "If it only waits for its image, switch it on: tfhatch sees to the order. Empty or false now: " + strings.Join(off.Switches, ", ") + "."
		}
		list = append(list, item)
	}
	for _, spec := range s.module.SelfPushed {
		if spec.Seed != "" {
			list = append(list, runner.Failure{
				ID: "seeded-placeholder", Where: s.Where(spec.Place),
				Summary: spec.PushedBy + " pushes only the placeholder " + spec.Seed + ". That is what runs, until a real image is pushed under its name.",
				Fix:     "To push this project's, run with --rebuild --dockerfile " + shellescape.Quote(cmp.Or(spec.Name, "IMAGE")+"=PATH") + ".",
			})
		}
	}
	// With images of its own beside them, others are surely meant.
	if others := s.module.Others; len(others) > 0 && len(s.wantedImages())+len(s.module.SelfPushed) == 0 && s.canBuild() {
		list = append(list, runner.Failure{
			ID: "nothing-to-build", Where: s.Where(others[0].Place),
			Summary: "There is a Dockerfile, but nothing is built: " + others[0].Pattern() + " is public, pinned by digest or in another project.",
			Fix:     "If that is a slip, correct the image. To push to another project's registry, name the Dockerfile: --dockerfile IMAGE=PATH.",
		})
	}
	if s == s.main {
		list = append(list, s.coverage().undone(s.Where)...)
	}
	return list
}

func (u *up) excludedUnits() (list []runner.Failure) {
	if !u.hasUnits() {
		return nil
	}
	for _, unit := range project.ExcludedUnits(u.environmentDir, project.Inputs{LookupEnv: os.LookupEnv, Cache: u.cache}) {
		item := runner.Failure{ID: "unit-excluded", Where: u.Where(unit.Place), Summary: "The project excludes the unit " + u.Shown(unit.Dir) + ", so it is not applied."}
		if u.takesDown {
			item.Summary = "The project excludes the unit " + u.Shown(unit.Dir) + ", so it is not destroyed."
		} else if unit.IsOwn {
			item.Fix = "If it only waits for a service, remove the exclude block: tfhatch holds this unit back itself."
		}
		list = append(list, item)
	}
	return list
}
