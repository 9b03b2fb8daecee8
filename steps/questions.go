package steps

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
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
	choices := u.ShownAll(u.candidates)
	return runner.Failure{
		ID: "several-roots", Summary: "There are several Terraform roots.", Detail: strings.Join(choices, "\n"),
		Fix: "Choose one with --root, such as --root " + shellescape.Quote(choices[0]),
	}
}

func (u *up) askWhatToDeploy(ctx context.Context, t *runner.Task) error {
	if len(u.env.open) > 0 {
		return u.askWhichEnvironment(ctx, t)
	}
	answer, err := u.askOne(ctx, t, "There are several Terraform roots",
		runner.Field{Label: "Which one should be deployed?", Choices: u.ShownAll(u.candidates)}, u.severalRoots())
	u.answers.root = sourced.Value{Text: u.Resolve(answer), Source: answered}
	return err
}

func (u *up) answeredFile(answer string) *string {
	if answer == noFile || answer == "" {
		return new("")
	}
	return new(u.Resolve(answer))
}

// offeredVarFiles leaves out saved answers, and the files of other environments.
func (s *stack) offeredVarFiles() []string {
	return slices.DeleteFunc(s.module.VarFiles(s.valueFiles()), func(file string) bool {
		return !isAmong(s.varFiles(), file) && (isAnswersFile(file) || s.ownerOfValues(file) != nil)
	})
}

func (s *stack) offeredBackendFiles() []string {
	if !s.backend.Partial {
		return nil
	}
	return slices.DeleteFunc(s.module.BackendFiles(s.valueFiles()), func(file string) bool {
		return !isAmong(filesAmong(s.backendConfig), file) && slices.ContainsFunc(s.entries(), func(entry config.Root) bool {
			return len(entry.BackendFiles) == 1 && entry.BackendFiles[0].Value == file && len(entry.BackendSettings()) == 0 &&
				cmp.Or(entry.Workspace.Value, "default") == s.workspace.Text
		})
	})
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
	if lost := lacking(stacks, missing[0])[0].lostFiles(); len(lost) > 0 {
		form.Title = strings.Join(lost, ", ") + " is not here, so these have no value"
	}
	for _, v := range missing {
		field := runner.Field{Label: fmt.Sprintf("%s (%s)", v.Name, v.Type), Help: v.Description, Secret: v.Secret, Check: v.Check}
		if len(u.stacks) > 1 {
			var dirs []string
			for _, s := range lacking(stacks, v) {
				dirs = append(dirs, s.dir)
			}
			field.Label += " for " + strings.Join(u.ShownAll(dirs), " and ")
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
	return slices.SortedStableFunc(slices.Values(s.module.Missing), func(a, b project.Variable) int {
		return cmp.Or(cmp.Compare(a.Place.File, b.Place.File), a.Place.Line-b.Place.Line)
	})
}

func isNamesake(a, b project.Variable) bool {
	return a.Name == b.Name && a.Type == b.Type && a.Secret == b.Secret
}

func lacking(stacks []*stack, v project.Variable) []*stack {
	return slices.DeleteFunc(slices.Clone(stacks), func(s *stack) bool {
		return !slices.ContainsFunc(s.module.Missing, func(own project.Variable) bool { return isNamesake(v, own) })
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
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s: %s (%s): %s", u.Where(v.Place), v.Name, v.Type, v.Description), ": "))
	}
	failure := runner.Failure{
		ID: "missing-variables", Where: u.Where(missing[0].Place), Detail: strings.Join(lines, "\n"),
		Summary: fmt.Sprintf("No value was given for %s: %s.", prose.Count(len(missing), "required variable"), strings.Join(names, ", ")),
		Fix:     fmt.Sprintf("Pass --var %[1]s=VALUE or --var-file FILE, set TF_VAR_%[1]s, or run tfhatch in a terminal to be asked.", names[0]),
	}
	for _, s := range lacking(stacks, missing[0]) {
		if automatic := filepath.Join(s.dir, automaticAnswers); !s.ownsAutomatic && checkout.IsFile(automatic) {
			failure.Fix += "\n" + s.Shown(automatic) + " holds another environment's answers, so it is not used."
		}
		if s.entry != nil && slices.Contains(s.entry.SecretVariables, names[0]) {
			failure.Fix += "\n" + names[0] + " was given when the settings were saved, and a secret is never saved. If its default is right, take it off secret_variables in " + config.Name + "."
		}
		for _, file := range s.lostFiles() {
			failure.Fix += "\n" + config.Name + " names " + file + ", which is not here. Git may ignore it; get it from whoever has it."
		}
	}
	if units := lacking(stacks, missing[0]); len(units) > 0 && units[0].isUnit() {
		failure.Where = u.Shown(units[0].module.Unit.Config)
		failure.Fix = fmt.Sprintf("Add %s to the inputs of %s, or run tfhatch in a terminal to be asked. --var %[1]s=VALUE and TF_VAR_%[1]s set it in every unit.", names[0], units[0].unitName())
		return failure
	}
	for _, s := range stacks {
		if len(s.module.Missing) > 0 && len(s.varFiles()) == 0 {
			files = append(files, s.offeredVarFiles()...)
		}
	}
	if len(files) > 0 {
		failure.Fix += "\nFiles that Terraform does not load by itself: " + strings.Join(u.ShownAll(files), ", ")
	}
	return failure
}

func (s *stack) missingBucket() runner.Failure {
	failure := runner.Failure{
		ID: "missing-bucket", Summary: "The " + s.backend.Type + " backend names no bucket.", Where: s.Where(s.backend.Place),
		Fix: "Pass --backend-config bucket=NAME, or --backend-config FILE.",
	}
	if files := s.offeredBackendFiles(); len(files) > 0 {
		failure.Fix += "\nFiles for it: " + strings.Join(s.ShownAll(files), ", ")
	}
	return failure
}

func (s *stack) askBucket(ctx context.Context, t *runner.Task) error {
	said, title := s.answers.of(s.dir), s.titled("The "+s.backend.Type+" backend names no bucket")
	if files := s.offeredBackendFiles(); len(files) > 0 && said.backendFile == nil && len(filesAmong(s.backendConfig)) == 0 {
		// The likeliest is the one whose path is most like the file of values'.
		var hints []string
		for _, file := range s.varFiles() {
			hints = append(hints, checkout.Words(s.dir, file)...)
		}
		likely := files
		for _, hint := range append(hints, s.workspace.Text) {
			likely = checkout.Preferring(likely, func(file string) bool { return slices.Contains(checkout.Words(s.dir, file), hint) })
		}
		answer, err := s.askOne(ctx, t, title, runner.Field{
			Label: "Which file completes it?", Choices: append(s.ShownAll(files), noFile), Default: s.Shown(likely[0]),
		}, s.missingBucket())
		said.backendFile = s.answeredFile(answer)
		return err
	}
	field := runner.Field{Label: "State bucket", Help: "It is created if it does not exist.", Check: prose.OneWord, Default: s.main.backend.Bucket}
	answer, err := s.askOne(ctx, t, title, field, s.missingBucket())
	said.setBackend("bucket", answer)
	return err
}

// lacksPlace holds for a bucket without a name, and for a backend that needs a key and has none.
func (s *stack) lacksPlace() bool {
	return s.hasStore() && !s.backend.IsComplete()
}

func (s *stack) missingKey() runner.Failure {
	return runner.Failure{
		ID: "missing-key", Summary: "The " + s.backend.Type + " backend names no key.", Where: s.Where(s.backend.Place),
		Fix: "Pass --backend-config key=PATH, or --backend-config FILE.",
	}
}

func (s *stack) askKey(ctx context.Context, t *runner.Task) error {
	field := runner.Field{Label: "State key", Help: "Its path in " + s.backend.BucketURL() + ". Each environment needs its own.", Check: prose.OneWord}
	answer, err := s.askOne(ctx, t, s.titled("The "+s.backend.Type+" backend names no key"), field, s.missingKey())
	s.answers.of(s.dir).setBackend("key", answer)
	return err
}

func (s *stack) lacksProject() bool {
	return s.cloudKind() == project.DefaultCloud && s.provider.Project == "" && !s.isAppliedAsItIs()
}

func (s *stack) missingProject() (failure runner.Failure, likely string) {
	if i := slices.IndexFunc(s.module.Workloads, func(w project.Workload) bool { return w.Project != "" }); i >= 0 {
		likely = s.module.Workloads[i].Project
	}
	failure = runner.Failure{
		ID: "missing-project", Summary: "The " + s.terms().ProviderName + " provider names no project.", Where: s.Where(s.provider.Place),
		Fix: "Pass --project " + cmp.Or(likely, "ID") + ", or set project in the provider block.",
	}
	if s.provider.ProjectComputed {
		failure.Summary = "The " + s.terms().ProviderName + " provider's project is not known before the plan."
	}
	if !s.isMain && !s.isUnit() {
		failure.Fix = "Set project in the provider block, or for " + s.Shown(s.dir) + " in tfhatch.yaml."
	}
	return failure, cmp.Or(likely, s.main.provider.Project)
}

func (s *stack) askProject(ctx context.Context, t *runner.Task) error {
	failure, likely := s.missingProject()
	answer, err := s.askOne(ctx, t, s.titled(strings.TrimSuffix(failure.Summary, ".")), runner.Field{
		Label: "Project ID", Help: s.terms().SettingHelp, Default: likely, Check: prose.OneWord,
	}, failure)
	for _, other := range s.stacks {
		if other == s || (s.isUnit() && other.lacksProject()) {
			s.answers.of(other.dir).project = sourced.Value{Text: answer, Source: answered}
		}
	}
	return err
}

func (s *stack) lacksRegion() bool {
	return s.termsOf(s.module.Cloud).HasAccounts && s.provider.Region == "" && !s.provider.Unsettled && s.homes[s.dir].account != "" &&
		(s.module.DeclaresIn(s.module.Cloud) || s.backend.Region() == "")
}

func (s *stack) askRegion(ctx context.Context, t *runner.Task) error {
	lack := "The " + s.terms().ProviderName + " provider names no region"
	answer, err := s.askOne(ctx, t, s.titled(lack),
		runner.Field{Label: "Region", Help: s.terms().SettingHelp, Default: s.backend.Region(), Check: prose.OneWord},
		runner.Failure{
			ID: "missing-region", Summary: lack + ", and neither does the environment or the profile.", Where: s.Where(s.provider.Place),
			Fix: "Pass --region " + cmp.Or(s.backend.Region(), "REGION") + ", or set region in the provider block.",
		})
	for _, other := range s.stacks {
		if other == s || other.lacksRegion() {
			s.answers.of(other.dir).region = sourced.Value{Text: answer, Source: answered}
		}
	}
	return err
}
