package steps

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/project"
)

// Saved values that a run must do without: those of a file that the clone lacks, and those of another environment.

// savedVars turns an entry's files of values into arguments, and lists those that are not there.
func (u *proj) savedVars(entry *config.Root) (args []project.VarArg, lost []config.Text) {
	for _, file := range entry.VarFiles {
		switch _, err := os.Stat(file.Value); {
		case os.IsNotExist(err):
			args, lost = append(args, project.VarArg{Withheld: &project.Withheld{Lost: entry.VariablesIn[file.Value]}}), append(lost, file)
		case file.Value != filepath.Join(entry.Path.Value, automaticAnswers): // Terraform has its own turn for that one
			args = append(args, project.VarArg{File: file.Value, Source: u.fromConfig(file).Source})
		}
	}
	if len(entry.SecretVariables) > 0 {
		args = append(args, project.VarArg{Withheld: &project.Withheld{Unsaved: entry.SecretVariables}})
	}
	return args, lost
}

// lostFiles names the files of values that tfhatch.yaml lists, and that are not there.
func (s *root0) lostFiles() (files []string) {
	for _, file := range s.lost {
		files = append(files, s.Shown(file.Value))
	}
	return files
}

// automaticClaim is what tells whose answers a root's tfhatch.auto.tfvars holds. Terraform loads it for all.
type automaticClaim struct {
	listsIt bool
	// isOld is set for an entry of roots that describes the run's state: format 1 listed the file nowhere.
	isOld bool
	// isPlain is set for the state that plain Terraform would use, for which alone that file is ever written.
	isPlain bool
}

func ownsAutomaticAnswers(own automaticClaim, others []automaticClaim) bool {
	return own.listsIt || own.isOld ||
		(own.isPlain && !slices.ContainsFunc(others, func(other automaticClaim) bool { return other.listsIt || other.isPlain }))
}

// hasAutomaticAnswers reports whether tfhatch.auto.tfvars is, or would be, that of the environment that settings describe.
func (s *root0) hasAutomaticAnswers(e *config.Environment, settings rootSettings) bool {
	claim := func(settings rootSettings, entry *config.Root) automaticClaim {
		return automaticClaim{
			listsIt: entry != nil && slices.ContainsFunc(entry.VarFiles, func(file config.Text) bool { return filepath.Base(file.Value) == automaticAnswers }),
			isPlain: cmp.Or(settings.workspace.Text, "default") == "default" && !choosesPlace(settings.backendConfig),
		}
	}
	own := claim(settings, settings.entry)
	if e != nil && e.Unnamed {
		own.isOld = own.isPlain || (settings.entry.Workspace.Value == settings.workspace.Text && settings.workspace.Text != "default") ||
			(placesState(*settings.entry) && settings.workspace.Text == "default")
	}
	var others []automaticClaim
	for _, other := range environments(s) {
		if entry := entryIn(&other, s.dir); e == nil || other.Name != e.Name {
			others = append(others, claim(s.proj.savedSettings(entry), entry))
		}
	}
	return project.IsTerragrunt(s.dir) || ownsAutomaticAnswers(own, others)
}

// offeredVarFiles leaves out saved answers, and the files of other environments.
func (s *root0) offeredVarFiles() []string {
	return slices.DeleteFunc(s.module.VarFiles(s.proj.valueFiles()), func(file string) bool {
		return !isAmong(s.varFiles(), file) && (isAnswersFile(file) || ownerOfValues(s.proj, file) != nil)
	})
}

func (s *root0) offeredBackendFiles() []string {
	if !s.backend.Partial {
		return nil
	}
	return slices.DeleteFunc(s.module.BackendFiles(s.proj.valueFiles()), func(file string) bool {
		return !isAmong(filesAmong(s.backendConfig), file) && slices.ContainsFunc(s.entries(), func(entry config.Root) bool {
			return len(entry.BackendFiles) == 1 && entry.BackendFiles[0].Value == file && len(entry.BackendSettings()) == 0 &&
				cmp.Or(entry.Workspace.Value, "default") == s.workspace.Text
		})
	})
}

const automaticAnswers = "tfhatch.auto.tfvars"
