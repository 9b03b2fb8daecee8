package steps

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// What a run leaves undone is one list. inspect, doctor and status show it, and a deploy ends with it.

// undone is as much of that list as the files tell. The chosen root has what concerns the whole run.
func undone(s *stack) (list []runner.Failure) {
	if s == s.run.main {
		list = excludedUnits(s.run)
	}
	if s.run.takesDown {
		return list
	}
	list = append(list, deployersUndone(s)...)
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
	if others := s.module.Others; len(others) > 0 && len(s.wantedImages())+len(s.module.SelfPushed) == 0 && s.run.canBuild() {
		list = append(list, runner.Failure{
			ID: "nothing-to-build", Where: s.Where(others[0].Place),
			Summary: "There is a Dockerfile, but nothing is built: " + others[0].Pattern() + " is public, pinned by digest or in another project.",
			Fix:     "If that is a slip, correct the image. To push to another project's registry, name the Dockerfile: --dockerfile IMAGE=PATH.",
		})
	}
	if s == s.run.main {
		list = append(list, coverageOf(s.run).undone(s.Where)...)
	}
	return list
}

func excludedUnits(u *up) (list []runner.Failure) {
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

// deployersUndone says what of ecspresso's is left undone.
func deployersUndone(s *stack) (list []runner.Failure) {
	for _, path := range s.run.leftOutConfigs {
		if s == s.run.main {
			list = append(list, runner.Failure{
				ID: "ecspresso-left-out", Where: s.Shown(path), Summary: "By its states or names, this config of ecspresso's is not this run's, so it is left out.",
				Fix: "If it is meant, pass " + prose.Command("--ecspresso", s.Shown(path)),
			})
		}
	}
	for _, d := range s.run.deployers() {
		if d.byRoot == s.root0 && (len(d.workload.Images) == 0 || slices.Contains(d.workload.Images, "")) && s.provider.Project != "" && !s.module.HasUnreadParts() {
			list = append(list, runner.Failure{
				ID: "image-unknown", Where: s.Shown(d.Path), Summary: d.by + " runs ecspresso, and the files alone do not tell which image it deploys, so that is not built.",
				Fix: "Push it yourself, or take that call out and let tfhatch run ecspresso.",
			})
		}
	}
	return list
}
