package steps

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/options"
)

// unitCautions warn of a --var that takes the place of a unit's own input. It reaches every unit, and one name may mean several things.
func unitCautions(s *root0) (list []runner.Failure) {
	if !s.isUnit() || !slices.ContainsFunc(s.module.Variables, func(v project.Variable) bool { return v.Source == "--var" }) {
		return nil
	}
	plain := s.inputs
	plain.Vars, plain.Cache = nil, s.proj.cache
	own, err := project.Read(s.dir, plain)
	if err != nil {
		return nil
	}
	for _, v := range own.Variables {
		if filepath.Ext(v.SetAt.File) == ".hcl" && slices.ContainsFunc(s.proj.opts.Vars, func(given options.Setting) bool { return given.Name == v.Name }) {
			list = append(list, runner.Failure{
				ID: "input-overridden", Where: s.Where(v.SetAt), Summary: "--var " + v.Name + " takes the place of this input of " + s.unitName() + ".",
				Fix: "If it is meant for another unit alone, put it into that unit's inputs.",
			})
		}
	}
	return list
}

func environmentCautions(s *root0) (list []runner.Failure) {
	if failure := valuesInDoubt(s); failure != nil && s.proj.onlyLooks {
		list = append(list, *failure)
	}
	if failure := unlistedValues(s); failure != nil {
		list = append(list, *failure)
	}
	if known := s.module.Workspaces; known.Required {
		list = append(list, runner.Failure{
			ID: "unknown-workspace", Where: s.Where(known.Place), Summary: "The project has no values for the workspace " + s.workspace.Text + ".",
			Fix: "Pass --workspace with one of: " + strings.Join(known.Known, ", ") + ".",
		})
	}
	return list
}
