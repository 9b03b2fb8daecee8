package steps

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// plainTerraformNotes says what Terraform needs, from now on, to see the project as this run did.
func plainTerraformNotes(s *stack) []string {
	var notes []string
	program := s.binary.Command()
	if s.isUnit() {
		program = "terragrunt"
	}
	if region := s.terraformEnv()[project.RegionVariable]; region != "" && region != os.Getenv(project.RegionVariable) && s == s.run.main {
		notes = append(notes, fmt.Sprintf("Plain %s needs the region too: export %s", program, prose.Assignment(project.RegionVariable, region)))
	}
	if s.provider.ProjectSource == project.ChosenSource {
		notes = append(notes, fmt.Sprintf("Plain %s needs the project too: export %s", program, prose.Assignment(project.ProjectVariable, s.inputs.Project)))
	}
	filled := s.filledVariables()
	for _, name := range slices.Sorted(maps.Keys(filled)) {
		if !slices.Contains(s.saved, name) {
			notes = append(notes, fmt.Sprintf("Plain %s needs this to keep the image: -var %s", program, shellescape.Quote(name+"="+filled[name])))
		}
	}
	if path := answersFile(s); len(s.saved) > 0 && filepath.Base(path) != automaticAnswers {
		relative, _ := filepath.Rel(s.dir, path)
		notes = append(notes, fmt.Sprintf("Plain %s reads your answers with -var-file=%s", program, shellescape.Quote(relative)))
	}
	if s.dataDir != "" {
		notes = append(notes, fmt.Sprintf("This environment has an init of its own. For plain %s: export TF_DATA_DIR=%s", program, shellescape.Quote(s.dataDir)))
	}
	for i, note := range notes {
		notes[i] = s.titled(note)
	}
	return notes
}
