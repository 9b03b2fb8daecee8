package describe

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/ask"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
	"github.com/tfhatch/tfhatch/steps/options"
)

// What a run leaves undone is one list. inspect, doctor and status show it, and a deploy ends with it.

// Undone is as much of that list as the files tell. The chosen root has what concerns the whole run.
func Undone(s *tfroot.Session, initFollows bool) (list []runner.Failure) {
	list = append(ExcludedUnits(s, "applied", "If it only waits for a service, remove the exclude block: tfhatch holds this unit back itself."), servicesUndone(s)...)
	for _, off := range s.Module.SwitchedOff {
		item := runner.Failure{ID: "switched-off", Where: s.Where(off.Place), Summary: "With these values there is no " + off.Address + ", so nothing is built for it."}
		if len(off.Switches) > 0 {
			item.Fix = "If it only waits for its image, switch it on: tfhatch sees to the order. Empty or false now: " + strings.Join(off.Switches, ", ") + "."
		}
		list = append(list, item)
	}
	for _, spec := range s.Module.SelfPushed {
		if spec.Seed != "" {
			list = append(list, runner.Failure{
				ID: "seeded-placeholder", Where: s.Where(spec.Place),
				Summary: spec.PushedBy + " pushes only the placeholder " + spec.Seed + ". That is what runs, until a real image is pushed under its name.",
				Fix:     "To push this project's, run with --rebuild --dockerfile " + shellescape.Quote(cmp.Or(spec.Name, "IMAGE")+"=PATH") + ".",
			})
		}
	}
	// With images of its own beside them, others are surely meant.
	if others := s.Module.Others; len(others) > 0 && len(s.WantedImages())+len(s.Module.SelfPushed) == 0 && s.Run.CanBuild() {
		list = append(list, runner.Failure{
			ID: "nothing-to-build", Where: s.Where(others[0].Place),
			Summary: "There is a Dockerfile, but nothing is built: " + others[0].Pattern() + " is public, pinned by digest or in another project.",
			Fix:     "If that is a slip, correct the image. To push to another project's registry, name the Dockerfile: --dockerfile IMAGE=PATH.",
		})
	}
	if s == s.Run.Main {
		list = append(list, coverageOf(s.Run, initFollows).undone(s.Where)...)
	}
	return list
}

// ExcludedUnits says, for the chosen root, which units are not applied or destroyed. fix is for one that excludes itself.
func ExcludedUnits(s *tfroot.Session, participle, fix string) (list []runner.Failure) {
	if s != s.Run.Main || !s.Run.HasUnits() {
		return nil
	}
	for _, unit := range project.ExcludedUnits(s.Run.EnvironmentDir, project.Inputs{LookupEnv: os.LookupEnv, Cache: s.Run.Cache}) {
		item := runner.Failure{
			ID: "unit-excluded", Where: s.Where(unit.Place), Summary: "The project excludes the unit " + s.Shown(unit.Dir) + ", so it is not " + participle + ".",
		}
		if unit.IsOwn {
			item.Fix = fix
		}
		list = append(list, item)
	}
	return list
}

// servicesUndone says what of ecspresso's is left undone.
func servicesUndone(s *tfroot.Session) (list []runner.Failure) {
	for _, path := range s.Run.LeftOutConfigs {
		if s == s.Run.Main {
			list = append(list, runner.Failure{
				ID: "ecspresso-left-out", Where: s.Shown(path), Summary: "By its states or names, this config of ecspresso's is not this run's, so it is left out.",
				Fix: "If it is meant, pass " + prose.Command("--ecspresso", s.Shown(path)),
			})
		}
	}
	for _, d := range s.Run.Services() {
		if d.ByRoot == s.Root && (len(d.Workload.Images) == 0 || slices.Contains(d.Workload.Images, "")) && s.Provider.Project != "" && !s.Module.HasUnreadParts() {
			list = append(list, runner.Failure{
				ID: "image-unknown", Where: s.Shown(d.Path), Summary: d.By + " runs ecspresso, and the files alone do not tell which image it deploys, so that is not built.",
				Fix: "Push it yourself, or take that call out and let tfhatch run ecspresso.",
			})
		}
	}
	return list
}

// unitWarnings warn of a --var that takes the place of a unit's own input. It reaches every unit, and one name may mean several things.
func unitWarnings(r *discover.Root) (list []runner.Failure) {
	if !r.IsUnit() || !slices.ContainsFunc(r.Module.Variables, func(v project.Variable) bool { return v.Source == "--var" }) {
		return nil
	}
	plain := r.Inputs
	plain.Vars, plain.Cache = nil, r.Project.Cache
	own, err := project.Read(r.Dir, plain)
	if err != nil {
		return nil
	}
	for _, v := range own.Variables {
		if filepath.Ext(v.SetAt.File) == ".hcl" && slices.ContainsFunc(r.Project.Opts.Vars, func(given options.Setting) bool { return given.Name == v.Name }) {
			list = append(list, runner.Failure{
				ID: "input-overridden", Where: r.Where(v.SetAt), Summary: "--var " + v.Name + " takes the place of this input of " + r.UnitName() + ".",
				Fix: "If it is meant for another unit alone, put it into that unit's inputs.",
			})
		}
	}
	return list
}

// Warnings lists what may be a mistake, and does not stop a run.
func Warnings(r *discover.Root) (list []runner.Failure) {
	if store := r.Project.Tools.Clouds.OfBackend(r.Backend.Type); store != nil {
		list = store.Warnings(r.ForCloud())
	}
	list = append(list, unitWarnings(r)...)
	if failure := ask.UnlistedValues(r); failure != nil {
		list = append(list, *failure)
	}
	if known := r.Module.Workspaces; known.Required {
		list = append(list, runner.Failure{
			ID: "unknown-workspace", Where: r.Where(known.Place), Summary: "The project has no values for the workspace " + r.Workspace.Text + ".",
			Fix: "Pass --workspace with one of: " + strings.Join(known.Known, ", ") + ".",
		})
	}
	return list
}
