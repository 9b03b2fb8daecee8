package describe

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/ask"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/options"
)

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
