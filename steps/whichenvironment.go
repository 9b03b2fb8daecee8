package steps

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// The questions about the environment of a run.

const newEnvironment = "(add a new one)"

// severalEnvironments is the failure for a choice that is open.
func severalEnvironments(u *proj, names []string) runner.Failure {
	failure := runner.Failure{
		ID: "several-environments", Summary: "There are several environments.", Where: u.Shown(u.config.Path), NeedsInput: true,
		Detail: strings.Join(names, "\n"), Fix: "Choose one with --env, such as --env " + names[0],
	}
	first := u.config.Environment(names[0])
	if len(names) == 1 {
		failure.ID, failure.Detail = "unclear-environment", ""
		failure.Summary = "It is not clear whether this run is for the environment " + first.Name + ": its workspace or its backend is not the one that is saved."
		failure.Fix = "If it is, pass --env " + first.Name + ". For a new one, pass --env NAME --save."
	} else if !slices.ContainsFunc(names, func(name string) bool { return !u.config.Environment(name).Unnamed }) {
		failure.ID, failure.Summary = "several-workspaces", u.Shown(first.Roots[0].Path.Value)+" has several environments."
		failure.Fix = "Choose one with --workspace, such as --workspace " + shellescape.Quote(first.Roots[0].Workspace.Value)
	}
	return failure
}

// isAboutEnvironment holds for a failure that leaves unknown which environment a command is to look at.
func isAboutEnvironment(err error) bool {
	failure, ok := errors.AsType[*runner.Failure](err)
	return ok && slices.Contains([]string{"several-environments", "unclear-environment", "unknown-environment", "mixed-environments"}, failure.ID)
}

// pickEnvironment returns "" for a new one. Picking is nothing to save.
func pickEnvironment(ctx context.Context, t *runner.Task, u *proj, title string, names []string, failure runner.Failure) (string, error) {
	field := runner.Field{Label: "Environment", Help: "Next time, --env NAME chooses without this question."}
	for _, name := range names {
		root := u.config.Environment(name).Roots[0]
		about := []string{u.Shown(root.Path.Value)}
		if workspace := root.Workspace.Value; workspace != "" && workspace != "default" {
			about = append(about, "workspace "+workspace)
		}
		if len(root.BackendFiles) > 0 {
			about = append(about, filepath.Base(root.BackendFiles[0].Value))
		} else if place := cmp.Or(root.Prefix.Value, root.Key.Value); place != "" {
			about = append(about, "state "+place)
		}
		field.Choices = append(field.Choices, name+"  ("+strings.Join(about, ", ")+")")
	}
	if failure.ID != "unclear-state" && !u.onlyLooks && !u.takesDown {
		field.Choices = append(field.Choices, newEnvironment)
	}
	answers, err := t.Ask(ctx, runner.Form{Title: title, Fields: []runner.Field{field}, Unanswered: failure})
	if err != nil {
		return "", err
	}
	return append(slices.Clone(names), "")[slices.Index(field.Choices, answers[0])], nil
}

func askWhichEnvironment(ctx context.Context, t *runner.Task, u *proj) (err error) {
	u.answers.environment, err = pickEnvironment(ctx, t, u, "Which environment?", u.env.open, severalEnvironments(u, u.env.open))
	if err != nil || u.answers.environment != "" {
		return err
	}
	u.answers.environment, err = askOne(ctx, t, u, "A new environment", runner.Field{
		Label: "Name", Help: "It starts without the values of any other.",
		Check: func(answer string) error {
			if answer = strings.TrimSpace(answer); !config.IsName(answer) {
				return errors.New("a name has " + config.NameRule)
			} else if u.config.Environment(answer) != nil {
				return errors.New("there is one of that name already")
			}
			return nil
		},
	}, runner.Failure{})
	return err
}

func environmentFact(u *proj) []runner.Fact {
	if u.namedEnvironment() == "" {
		return nil
	}
	fact := runner.Fact{Label: "Environment", Value: u.env.name.Text, Source: u.env.name.Source}
	if stored := u.env.stored; stored == nil {
		fact.Source = "new"
	} else if stored.Name != fact.Value {
		fact.Source = "so far " + stored.Name
	}
	return []runner.Fact{fact}
}

// undecidedRoot is for a root that goes with the chosen one, and has several environments of its own.
func undecidedRoot(s *root0) *runner.Failure {
	if s.isMain || len(s.undecided) == 0 {
		return nil
	}
	return &runner.Failure{
		ID: "unclear-state", Where: s.Shown(s.proj.config.Path), Detail: strings.Join(s.undecided, "\n"),
		Summary: "It is not clear which of the saved settings of " + s.Shown(s.dir) + " go with this environment.",
		Fix:     "Give it an entry under the roots of this environment in " + config.Name + ", or deploy the roots one by one with --root.",
	}
}

// mixedEnvironments is nil unless the run is for a new environment, and has the state or the saved answers of another.
func mixedEnvironments(s *root0) (failure *runner.Failure, hasItsState bool) {
	if s != s.proj.main || s.proj.env.stored != nil || len(s.proj.env.open) > 0 {
		return nil, false
	}
	apart := "--workspace or --backend-config"
	if s.isUnit() {
		s, apart = s.proj.bareRoot(s.proj.rootDir()), "--root"
	}
	this := cmp.Or(s.proj.env.name.Text, "this run")
	at := func(e *config.Environment) string { return s.Where(diag.Place{File: s.proj.config.Path, Line: e.Line}) }
	for _, file := range s.varFiles() {
		if owner := ownerOfValues(s.proj, file); owner != nil && isAnswersFile(file) && entryIn(owner, s.dir) != nil && !hasStateOf(s, *owner, s.rootSettings) {
			return &runner.Failure{
				ID: "mixed-environments", Where: at(owner), NeedsInput: true,
				Summary: s.Shown(file) + " holds the answers of the environment " + owner.Name + ", and " + this + " has another state.",
				Fix:     "Leave that file out. For " + owner.Name + " itself, pass --env " + owner.Name + " and no flag for the state.",
			}, false
		}
	}
	for _, e := range environments(s) {
		if hasStateOf(s, e, s.rootSettings) {
			return &runner.Failure{
				ID: "mixed-environments", Where: at(&e), NeedsInput: true,
				Summary: "The environment " + e.Name + " already has the state that " + this + " would use, with values of its own.",
				Fix: "For another environment, give it a state of its own with " + apart + ". " +
					"For " + e.Name + " itself, pass --env " + e.Name + ". To rename it, edit " + config.Name + ".",
			}, !s.proj.hasUnits()
		}
	}
	return nil, false
}

// askIfRenamed is for a new name that would go to an environment that is there.
func askIfRenamed(ctx context.Context, t *runner.Task, u *proj) error {
	name, old := u.env.name.Text, u.env.stored.Name
	choices := []string{"A new environment, with a state of its own", "The one that is saved as " + old + ", with its state and values"}
	answer, err := askOne(ctx, t, u, "Which environment?", runner.Field{Label: "What is " + name + "?", Choices: choices}, runner.Failure{})
	u.answers.isRenamed = new(answer == choices[1])
	return err
}

// askEnvironment offers the workspaces and the files of values that nothing has chosen among.
func askEnvironment(ctx context.Context, t *runner.Task, s *root0) (asked bool, err error) {
	said := s.proj.answers.of(s.dir)
	isOpen := s.entry == nil && s.workspace.Source == selectedSource
	if stored := s.proj.env.stored; stored != nil && stored.Name != s.proj.env.name.Text && s.proj.answers.isRenamed == nil && t.CanAsk() {
		return true, askIfRenamed(ctx, t, s.proj)
	}
	if failure := undecidedRoot(s); failure != nil {
		said.environment, err = pickEnvironment(ctx, t, s.proj, s.titled("Which environment?"), s.undecided, *failure)
		s.proj.answers.unsaved = true
		return true, err
	}
	if failure, hasItsState := mixedEnvironments(s); hasItsState && (isOpen || s.workspace.Source == answered) && !s.proj.onlyLooks && !s.proj.takesDown {
		answer, err := askOne(ctx, t, s.proj, "This environment needs a state of its own", runner.Field{
			Label: "Workspace", Help: failure.Summary + " A new workspace is created.", Default: s.proj.env.name.Text, Check: prose.OneWord,
		}, *failure)
		said.workspace = sourced.Value{Text: answer, Source: answered}
		return true, err
	} else if failure != nil {
		return true, failure
	}
	if !t.CanAsk() || s.entry != nil || s.isUnit() {
		return false, nil
	}

	if files := s.offeredVarFiles(); len(files) > 0 && len(s.varFiles()) == 0 && said.varFile == nil {
		field := runner.Field{Label: "Which file of values should be used?", Choices: append(s.ShownAll(files), noFile)}
		if len(s.module.Missing) == 0 {
			field.Default = noFile
		}
		answer, err := askOne(ctx, t, s.proj, s.titled("Terraform does not load these by itself"), field, runner.Failure{})
		said.varFile = answeredFile(s.proj, answer)
		return true, err
	}
	if isOpen && s.workspace.Text == "default" && (s.module.Workspaces.Place.File != "" || hasAlternativeValues(s)) {
		field := runner.Field{Label: "Workspace", Default: s.workspace.Text, Check: prose.OneWord, Help: "Each has a state of its own. A new one is created."}
		if known := s.module.Workspaces.Known; s.module.Workspaces.Required {
			field = runner.Field{Label: "Workspace", Choices: append(slices.Clone(known), s.workspace.Text)}
		} else if len(known) > 0 {
			field.Help += " Known here: " + strings.Join(known, ", ") + "."
		}
		answer, err := askOne(ctx, t, s.proj, s.titled("Which environment?"), field, runner.Failure{})
		said.workspace = sourced.Value{Text: answer, Source: answered}
		return true, err
	}
	return false, nil
}

// unclearState is "workspace", "prefix" or "key" when flags lead the chosen root to an environment's state, and
// nothing says where this other root keeps that environment's.
func unclearState(s *root0) (setting string) {
	main := s.proj.main
	fromFlags := slices.ContainsFunc(s.module.Variables, func(v project.Variable) bool {
		return v.FromArg || slices.Contains(main.varFiles(), v.SetAt.File)
	})
	said := slices.ContainsFunc(s.proj.answers.of(s.dir).backendConfig, func(arg project.VarArg) bool { return project.IsPlaceSetting(arg.Name) })
	switch {
	case s.isMain || s.entry != nil || s.isUnit():
	case s.workspace.Source == selectedSource && s.workspace.Text != main.workspace.Text && fromFlags:
		return "workspace"
	case s.backend.Partial && s.backend.Prefix == "" && main.backend.Prefix != "" && !said:
		return s.backend.PlaceSetting()
	}
	return ""
}

func stateIsUnclear(s *root0, setting string) runner.Failure {
	return runner.Failure{
		ID: "unclear-state", Where: s.Where(s.backend.Place),
		Summary: "It is not clear under which " + setting + " " + s.Shown(s.dir) + " keeps this environment's state.",
		Fix:     "Give it an entry in tfhatch.yaml, or deploy the roots one by one with --root.",
	}
}

func askWhereStateIs(ctx context.Context, t *runner.Task, s *root0) error {
	setting, said := unclearState(s), s.proj.answers.of(s.dir)
	failure := stateIsUnclear(s, setting)
	field := runner.Field{Label: prose.Capitalised(setting), Help: s.Shown(s.proj.main.dir) + " has " + s.proj.main.backend.Prefix + ". Each root needs its own."}
	if setting == "workspace" {
		field = runner.Field{Label: "Workspace", Choices: []string{s.proj.main.workspace.Text, s.workspace.Text}}
	}
	answer, err := askOne(ctx, t, s.proj, strings.TrimSuffix(failure.Summary, "."), field, failure)
	if setting == "workspace" {
		said.workspace = sourced.Value{Text: answer, Source: answered}
	} else {
		said.setBackend(setting, answer)
	}
	return err
}

// hasAlternativeValues reports whether another file of values could stand for the chosen one, and nothing keeps their states apart.
func hasAlternativeValues(s *root0) bool {
	if len(s.backendConfig) > 0 || s.backend.Partial || s.workspace.Text != "default" || s.isUnit() {
		return false
	}
	chosen := s.varFiles()
	for _, file := range chosen {
		for _, other := range s.offeredVarFiles() {
			if !slices.Contains(chosen, other) && project.AreAlternatives(file, other) {
				return true
			}
		}
	}
	return false
}
