package steps

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/save"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// plainTerraformNotes says what Terraform needs, from now on, to see the project as this run did.
func plainTerraformNotes(s *tfroot.Session) []string {
	var notes []string
	program := s.Binary.Command()
	if s.IsUnit() {
		program = "terragrunt"
	}
	if region := s.TerraformEnv()[project.RegionVariable]; region != "" && region != os.Getenv(project.RegionVariable) && s == s.Run.Main {
		notes = append(notes, fmt.Sprintf("Plain %s needs the region too: export %s", program, prose.Assignment(project.RegionVariable, region)))
	}
	if s.Provider.ProjectSource == project.ChosenSource {
		notes = append(notes, fmt.Sprintf("Plain %s needs the project too: export %s", program, prose.Assignment(project.ProjectVariable, s.Inputs.Project)))
	}
	filled := s.FilledVariables()
	for _, name := range slices.Sorted(maps.Keys(filled)) {
		if !slices.Contains(s.Saved, name) {
			notes = append(notes, fmt.Sprintf("Plain %s needs this to keep the image: -var %s", program, shellescape.Quote(name+"="+filled[name])))
		}
	}
	if path := save.AnswersFile(s); len(s.Saved) > 0 && filepath.Base(path) != discover.AutomaticAnswers {
		relative, _ := filepath.Rel(s.Dir, path)
		notes = append(notes, fmt.Sprintf("Plain %s reads your answers with -var-file=%s", program, shellescape.Quote(relative)))
	}
	if s.DataDir != "" {
		notes = append(notes, fmt.Sprintf("This environment has an init of its own. For plain %s: export TF_DATA_DIR=%s", program, shellescape.Quote(s.DataDir)))
	}
	for i, note := range notes {
		notes[i] = s.Titled(note)
	}
	return notes
}
