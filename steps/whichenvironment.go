package steps

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// Choosing the environment of a run.

// environmentNamedIn goes by the last two parts of each path.
func environmentNamedIn(paths []string) string {
	var words []string
	for _, path := range paths {
		words = append(words, checkout.Words("", filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path)))...)
	}
	return environmentIn(words)
}

// askEnvironment offers the workspaces and the files of values that nothing has chosen among.
func (s *stack) askEnvironment(ctx context.Context, t *runner.Task) (asked bool, err error) {
	said := s.answers.of(s.dir)
	isOpen := s.entry == nil && s.workspace.source == selectedWorkspace
	if failure := s.severalEnvironments(); failure != nil {
		answer, err := s.askOne(ctx, t, s.titled("Which environment?"), runner.Field{Label: "Workspace", Choices: strings.Split(failure.Detail, "\n")}, *failure)
		said.workspace = choice{answer, answered}
		return true, err
	}
	if !t.CanAsk() || s.entry != nil || s.isUnit() {
		return false, nil
	}

	if files := s.offeredVarFiles(); len(files) > 0 && len(s.varFiles()) == 0 && said.varFile == nil {
		field := runner.Field{Label: "Which file of values should be used?", Choices: append(s.shownAll(files), noFile)}
		if len(s.root.Missing) == 0 {
			field.Default = noFile
		}
		answer, err := s.askOne(ctx, t, s.titled("Terraform does not load these by itself"), field, runner.Failure{})
		said.varFile = s.answeredFile(answer)
		return true, err
	}
	if isOpen && s.workspace.value == "default" && (s.root.Workspaces.Place.File != "" || s.sharesStateWith() != "") {
		field := runner.Field{Label: "Workspace", Default: s.workspace.value, Check: oneWord, Help: "Each has a state of its own. A new one is created."}
		if known := s.root.Workspaces.Known; s.root.Workspaces.Required {
			field = runner.Field{Label: "Workspace", Choices: append(slices.Clone(known), s.workspace.value)}
		} else if len(known) > 0 {
			field.Help += " Known here: " + strings.Join(known, ", ") + "."
		}
		answer, err := s.askOne(ctx, t, s.titled("Which environment?"), field, runner.Failure{})
		said.workspace = choice{answer, answered}
		return true, err
	}
	return false, nil
}

// severalEnvironments is nil unless tfhatch.yaml describes several workspaces of the root, and none is chosen.
func (s *stack) severalEnvironments() *runner.Failure {
	if s.entry != nil || s.unusedEntry != nil || s.workspace.source != selectedWorkspace || len(s.entries()) < 2 {
		return nil
	}
	var names []string
	for _, entry := range s.entries() {
		names = append(names, entry.Workspace.Value)
	}
	return &runner.Failure{
		ID: "several-workspaces", Summary: s.shown(s.dir) + " has several environments.", Where: s.shown(s.config.Path),
		Detail: strings.Join(names, "\n"), Fix: "Choose one with --workspace, such as --workspace " + shellescape.Quote(names[0]),
	}
}

// unclearState is "workspace", "prefix" or "key" when flags lead the chosen root to an environment's state, and
// nothing says where this other root keeps that environment's.
func (s *stack) unclearState() (setting string) {
	main := s.main
	fromFlags := slices.ContainsFunc(s.root.Variables, func(v project.Variable) bool {
		return v.FromArg || slices.Contains(main.varFiles(), v.SetAt.File)
	})
	said := slices.ContainsFunc(s.answers.of(s.dir).backendConfig, func(arg project.VarArg) bool { return isPlaceSetting(arg.Name) })
	switch {
	case s.isMain || s.entry != nil || s.isUnit():
	case s.workspace.source == selectedWorkspace && s.workspace.value != main.workspace.value && fromFlags:
		return "workspace"
	case s.backend.Partial && s.backend.Prefix == "" && main.backend.Prefix != "" && !said:
		return placeSetting(s.backend)
	}
	return ""
}

func (s *stack) stateIsUnclear(setting string) runner.Failure {
	return runner.Failure{
		ID: "unclear-state", Where: s.where(s.backend.Place),
		Summary: "It is not clear under which " + setting + " " + s.shown(s.dir) + " keeps this environment's state.",
		Fix:     "Give it an entry in tfhatch.yaml, or deploy the roots one by one with --root.",
	}
}

func (s *stack) askWhereStateIs(ctx context.Context, t *runner.Task) error {
	setting, said := s.unclearState(), s.answers.of(s.dir)
	failure := s.stateIsUnclear(setting)
	field := runner.Field{Label: capitalised(setting), Help: s.shown(s.main.dir) + " has " + s.main.backend.Prefix + ". Each root needs its own."}
	if setting == "workspace" {
		field = runner.Field{Label: "Workspace", Choices: []string{s.main.workspace.value, s.workspace.value}}
	}
	answer, err := s.askOne(ctx, t, strings.TrimSuffix(failure.Summary, "."), field, failure)
	if setting == "workspace" {
		said.workspace = choice{answer, answered}
	} else {
		said.setBackend(setting, answer)
	}
	return err
}

// sharesStateWith returns a file of values that is an alternative to the chosen one, if nothing keeps their states apart.
func (s *stack) sharesStateWith() string {
	if len(s.backendConfig) > 0 || s.backend.Partial || s.workspace.value != "default" || s.isUnit() {
		return ""
	}
	chosen := s.varFiles()
	for _, file := range chosen {
		for _, other := range s.offeredVarFiles() {
			if !slices.Contains(chosen, other) && project.AreAlternatives(file, other) {
				return other
			}
		}
	}
	return ""
}

func (s *stack) environmentCautions() (list []runner.Failure) {
	if s.unusedEntry != nil {
		list = append(list, runner.Failure{
			ID: "other-environment", Where: s.fromConfig(s.unusedEntry.Path).source,
			Summary: "This entry describes another environment than the one chosen, so it is not used.",
		})
	}
	if known := s.root.Workspaces; known.Required {
		list = append(list, runner.Failure{
			ID: "unknown-workspace", Where: s.where(known.Place), Summary: "The project has no values for the workspace " + s.workspace.value + ".",
			Fix: "Pass --workspace with one of: " + strings.Join(known.Known, ", ") + ".",
		})
	}
	if other := s.sharesStateWith(); other != "" {
		list = append(list, runner.Failure{
			ID: "shared-state", Summary: "A run with " + s.shown(other) + " would use the same state as this one.",
			Fix: "If that is another environment, give each its own --workspace.",
		})
	}
	return list
}

// namedEnvironment is the name under which tfhatch.yaml holds this run's environment, or "". It is a label for
// people: a deployed environment can be given one later, so neither an image's tag nor a checkpoint may depend on it.
func (u *up) namedEnvironment() string { return u.opts.Env }
