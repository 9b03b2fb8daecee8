package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// What the read step asks when the files leave it open.

const noFile = "(none)"

// askOne asks for one value, which is worth saving.
func (u *up) askOne(ctx context.Context, t *runner.Task, title string, field runner.Field, unanswered runner.Failure) (string, error) {
	answers, err := t.Ask(ctx, runner.Form{Title: title, Fields: []runner.Field{field}, Unanswered: unanswered})
	if err != nil {
		return "", err
	}
	u.answers.unsaved = true
	if len(field.Choices) > 0 {
		return answers[0], nil
	}
	return strings.TrimSpace(answers[0]), nil
}

func (u *up) severalRoots() runner.Failure {
	choices := u.shownAll(u.candidates)
	return runner.Failure{
		ID: "several-roots", Summary: "There are several Terraform roots.", Detail: strings.Join(choices, "\n"),
		Fix: "Choose one with --root, such as --root " + shellescape.Quote(choices[0]),
	}
}

func (u *up) askRoot(ctx context.Context, t *runner.Task) error {
	answer, err := u.askOne(ctx, t, "There are several Terraform roots",
		runner.Field{Label: "Which one should be deployed?", Choices: u.shownAll(u.candidates)}, u.severalRoots())
	u.answers.root = choice{u.resolve(answer), answered}
	return err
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
	if !t.CanAsk() || s.entry != nil {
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

func (u *up) answeredFile(answer string) *string {
	if answer == noFile || answer == "" {
		return new("")
	}
	return new(u.resolve(answer))
}

func (s *stack) offeredVarFiles() []string { return s.root.VarFiles(s.valueFiles()) }

func (s *stack) offeredBackendFiles() []string {
	if !s.backend.Partial {
		return nil
	}
	return s.root.BackendFiles(s.valueFiles())
}

// askVariables asks once for a variable that several roots lack.
func (u *up) askVariables(ctx context.Context, t *runner.Task, stacks []*stack) error {
	var missing []project.Variable
	for _, s := range slices.Backward(stacks) {
		for _, v := range s.missingInFileOrder() {
			if !slices.ContainsFunc(missing, func(listed project.Variable) bool { return isNamesake(v, listed) }) {
				missing = append(missing, v)
			}
		}
	}
	form := runner.Form{Title: "These variables have no value", Unanswered: u.missingVariables(missing, stacks)}
	for _, v := range missing {
		field := runner.Field{Label: fmt.Sprintf("%s (%s)", v.Name, v.Type), Help: v.Description, Secret: v.Secret, Check: v.Check}
		if len(u.stacks) > 1 {
			var dirs []string
			for _, s := range lacking(stacks, v) {
				dirs = append(dirs, s.dir)
			}
			field.Label += " for " + strings.Join(u.shownAll(dirs), " and ")
		}
		form.Fields = append(form.Fields, field)
	}
	answers, err := t.Ask(ctx, form)
	for i, answer := range answers {
		for _, s := range lacking(stacks, missing[i]) {
			s.answerVariable(missing[i], answer)
		}
	}
	return err
}

func (s *stack) missingInFileOrder() []project.Variable {
	return slices.SortedStableFunc(slices.Values(s.root.Missing), func(a, b project.Variable) int {
		return cmp.Or(cmp.Compare(a.Place.File, b.Place.File), a.Place.Line-b.Place.Line)
	})
}

func isNamesake(a, b project.Variable) bool {
	return a.Name == b.Name && a.Type == b.Type && a.Secret == b.Secret
}

func lacking(stacks []*stack, v project.Variable) []*stack {
	return slices.DeleteFunc(slices.Clone(stacks), func(s *stack) bool {
		return !slices.ContainsFunc(s.root.Missing, func(own project.Variable) bool { return isNamesake(v, own) })
	})
}

func (s *stack) answerVariable(v project.Variable, answer string) {
	said := s.answers.of(s.dir)
	said.vars = append(said.vars, project.VarArg{Name: v.Name, Value: answer, Source: answered})
	s.answers.unsaved = s.answers.unsaved || !v.Secret
}

func (u *up) missingVariables(missing []project.Variable, stacks []*stack) runner.Failure {
	var names, lines, files []string
	for _, v := range missing {
		names = append(names, v.Name)
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s: %s (%s): %s", u.where(v.Place), v.Name, v.Type, v.Description), ": "))
	}
	failure := runner.Failure{
		ID: "missing-variables", Where: u.where(missing[0].Place), Detail: strings.Join(lines, "\n"),
		Summary: fmt.Sprintf("No value was given for %s: %s.", count(len(missing), "required variable"), strings.Join(names, ", ")),
		Fix:     fmt.Sprintf("Pass --var %[1]s=VALUE or --var-file FILE, set TF_VAR_%[1]s, or run tfhatch in a terminal to be asked.", names[0]),
	}
	for _, s := range stacks {
		if len(s.root.Missing) > 0 && len(s.varFiles()) == 0 {
			files = append(files, s.offeredVarFiles()...)
		}
	}
	if len(files) > 0 {
		failure.Fix += "\nFiles that Terraform does not load by itself: " + strings.Join(u.shownAll(files), ", ")
	}
	return failure
}

func (s *stack) missingBucket() runner.Failure {
	failure := runner.Failure{
		ID: "missing-bucket", Summary: "The gcs backend names no bucket.", Where: s.where(s.backend.Place),
		Fix: "Pass --backend-config bucket=NAME, or --backend-config FILE.",
	}
	if files := s.offeredBackendFiles(); len(files) > 0 {
		failure.Fix += "\nFiles for it: " + strings.Join(s.shownAll(files), ", ")
	}
	return failure
}

func (s *stack) askBucket(ctx context.Context, t *runner.Task) error {
	said, title := s.answers.of(s.dir), s.titled("The gcs backend names no bucket")
	if files := s.offeredBackendFiles(); len(files) > 0 && said.backendFile == nil && len(filesAmong(s.backendConfig)) == 0 {
		// The likeliest is the one whose path is most like the file of values'.
		var hints []string
		for _, file := range s.varFiles() {
			hints = append(hints, checkout.Words(s.dir, file)...)
		}
		likely := files
		for _, hint := range append(hints, s.workspace.value) {
			likely = checkout.Preferring(likely, func(file string) bool { return slices.Contains(checkout.Words(s.dir, file), hint) })
		}
		answer, err := s.askOne(ctx, t, title, runner.Field{
			Label: "Which file completes it?", Choices: append(s.shownAll(files), noFile), Default: s.shown(likely[0]),
		}, s.missingBucket())
		said.backendFile = s.answeredFile(answer)
		return err
	}
	field := runner.Field{Label: "State bucket", Help: "It is created if it does not exist.", Check: oneWord, Default: s.main.backend.Bucket}
	answer, err := s.askOne(ctx, t, title, field, s.missingBucket())
	said.backendConfig = append(said.backendConfig, project.VarArg{Name: "bucket", Value: answer, Source: answered})
	return err
}

// unclearState is "workspace" or "prefix" when flags lead the chosen root to an environment's state, and
// nothing says where this other root keeps that environment's.
func (s *stack) unclearState() (setting string) {
	main := s.main
	fromFlags := slices.ContainsFunc(s.root.Variables, func(v project.Variable) bool {
		return v.FromArg || slices.Contains(main.varFiles(), v.SetAt.File)
	})
	said := slices.ContainsFunc(s.answers.of(s.dir).backendConfig, func(arg project.VarArg) bool { return arg.Name == "prefix" })
	switch {
	case s.isMain || s.entry != nil:
	case s.workspace.source == selectedWorkspace && s.workspace.value != main.workspace.value && fromFlags:
		return "workspace"
	case s.backend.Partial && s.backend.Prefix == "" && main.backend.Prefix != "" && !said:
		return "prefix"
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
	field := runner.Field{Label: "Prefix", Help: s.shown(s.main.dir) + " has " + s.main.backend.Prefix + ". Each root needs its own."}
	if setting == "workspace" {
		field = runner.Field{Label: "Workspace", Choices: []string{s.main.workspace.value, s.workspace.value}}
	}
	answer, err := s.askOne(ctx, t, strings.TrimSuffix(failure.Summary, "."), field, failure)
	if setting == "workspace" {
		said.workspace = choice{answer, answered}
	} else {
		said.backendConfig = append(said.backendConfig, project.VarArg{Name: "prefix", Value: answer, Source: answered})
	}
	return err
}

func (s *stack) missingProject() (failure runner.Failure, likely string) {
	if i := slices.IndexFunc(s.root.Workloads, func(w project.Workload) bool { return w.Project != "" }); i >= 0 {
		likely = s.root.Workloads[i].Project
	}
	failure = runner.Failure{
		ID: "missing-project", Summary: "The Google provider names no project.", Where: s.where(s.provider.Place),
		Fix: "Pass --project " + cmp.Or(likely, "ID") + ", or set project in the provider block.",
	}
	if s.provider.ProjectComputed {
		failure.Summary = "The Google provider's project is not known before the plan."
	}
	if !s.isMain {
		failure.Fix = "Set project in the provider block, or for " + s.shown(s.dir) + " in tfhatch.yaml."
	}
	return failure, cmp.Or(likely, s.main.provider.Project)
}

func (s *stack) askProject(ctx context.Context, t *runner.Task) error {
	failure, likely := s.missingProject()
	answer, err := s.askOne(ctx, t, s.titled(strings.TrimSuffix(failure.Summary, ".")), runner.Field{
		Label: "Project ID", Help: "The ID, not the name: see https://console.cloud.google.com/projectselector2", Default: likely, Check: oneWord,
	}, failure)
	s.answers.of(s.dir).project = choice{answer, answered}
	return err
}
