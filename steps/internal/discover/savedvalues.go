package discover

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/internal/project"
)

// Saved values that a run must do without: those of a file that the clone lacks, and those of another environment.

// AutomaticAnswers is the one file of answers that Terraform loads by itself.
const AutomaticAnswers = "tfhatch.auto.tfvars"

func IsAnswersFile(file string) bool {
	name := filepath.Base(file)
	return strings.HasPrefix(name, "tfhatch.") && strings.HasSuffix(name, ".tfvars")
}

// savedVars turns an entry's files of values into arguments, and lists those that are not there.
func (p *Project) savedVars(entry *config.Root) (args []project.VarArg, lost []config.Text) {
	for _, file := range entry.VarFiles {
		switch _, err := os.Stat(file.Value); {
		case os.IsNotExist(err):
			args, lost = append(args, project.VarArg{Withheld: &project.Withheld{Lost: entry.VariablesIn[file.Value]}}), append(lost, file)
		case file.Value != filepath.Join(entry.Path.Value, AutomaticAnswers): // Terraform has its own turn for that one
			args = append(args, project.VarArg{File: file.Value, Source: p.FromConfig(file).Source})
		}
	}
	if len(entry.SecretVariables) > 0 {
		args = append(args, project.VarArg{Withheld: &project.Withheld{Unsaved: entry.SecretVariables}})
	}
	return args, lost
}

// LostFiles names the files of values that tfhatch.yaml lists, and that are not there.
func (r *Root) LostFiles() []string {
	return r.ShownAll(ValuesOf(r.Lost))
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
func (r *Root) hasAutomaticAnswers(e *config.Environment, settings RootSettings) bool {
	claim := func(settings RootSettings, entry *config.Root) automaticClaim {
		return automaticClaim{
			listsIt: entry != nil && slices.ContainsFunc(entry.VarFiles, func(file config.Text) bool { return filepath.Base(file.Value) == AutomaticAnswers }),
			isPlain: cmp.Or(settings.Workspace.Text, "default") == "default" && !ChoosesPlace(settings.BackendConfig),
		}
	}
	own := claim(settings, settings.Entry)
	if e != nil && e.Unnamed {
		own.isOld = own.isPlain || (settings.Entry.Workspace.Value == settings.Workspace.Text && settings.Workspace.Text != "default") ||
			(placesState(*settings.Entry) && settings.Workspace.Text == "default")
	}
	var others []automaticClaim
	for _, other := range Environments(r) {
		if entry := EntryIn(&other, r.Dir); e == nil || other.Name != e.Name {
			others = append(others, claim(r.Project.savedSettings(entry), entry))
		}
	}
	return project.IsTerragrunt(r.Dir) || ownsAutomaticAnswers(own, others)
}

// OfferedVarFiles leaves out saved answers, and the files of other environments.
func (r *Root) OfferedVarFiles() []string {
	return slices.DeleteFunc(r.Module.VarFiles(r.Project.valueFiles()), func(file string) bool {
		return !isAmong(r.VarFiles(), file) && (IsAnswersFile(file) || OwnerOfValues(r.Project, file) != nil)
	})
}

// AlternativesTo lists the offered files of values that could stand in the place of a chosen one.
func AlternativesTo(r *Root, file string) []string {
	return lists.Filter(lists.Without(r.OfferedVarFiles(), r.VarFiles()), func(other string) bool { return project.AreAlternatives(file, other) })
}

func (r *Root) OfferedBackendFiles() []string {
	if !r.Backend.Partial {
		return nil
	}
	return slices.DeleteFunc(r.Module.BackendFiles(r.Project.valueFiles()), func(file string) bool {
		return !isAmong(FilesAmong(r.BackendConfig), file) && slices.ContainsFunc(r.Entries(), func(entry config.Root) bool {
			return len(entry.BackendFiles) == 1 && entry.BackendFiles[0].Value == file && len(entry.BackendSettings()) == 0 &&
				cmp.Or(entry.Workspace.Value, "default") == r.Workspace.Text
		})
	})
}
