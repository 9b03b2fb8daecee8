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
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// What the read step asks when the files leave it open.

const noFile = "(none)"

// askOne asks for one value, which is worth saving.
func askOne(ctx context.Context, t *runner.Task, u *proj, title string, field runner.Field, unanswered runner.Failure) (string, error) {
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

func severalRoots(u *proj) runner.Failure {
	choices := u.ShownAll(u.candidates)
	return runner.Failure{
		ID: "several-roots", Summary: "There are several Terraform roots.", Detail: strings.Join(choices, "\n"),
		Fix: "Choose one with --root, such as --root " + shellescape.Quote(choices[0]),
	}
}

func askWhatToDeploy(ctx context.Context, t *runner.Task, u *proj) error {
	if len(u.env.open) > 0 {
		return askWhichEnvironment(ctx, t, u)
	}
	answer, err := askOne(ctx, t, u, "There are several Terraform roots",
		runner.Field{Label: "Which one should be deployed?", Choices: u.ShownAll(u.candidates)}, severalRoots(u))
	u.answers.root = sourced.Value{Text: u.Resolve(answer), Source: answered}
	return err
}

func answeredFile(u *proj, answer string) *string {
	if answer == noFile || answer == "" {
		return new("")
	}
	return new(u.Resolve(answer))
}

// askVariables asks once for a variable that several roots lack.
func askVariables(ctx context.Context, t *runner.Task, u *proj, stacks []*root0) error {
	var missing []project.Variable
	for _, s := range slices.Backward(stacks) {
		for _, v := range missingInFileOrder(s) {
			if !slices.ContainsFunc(missing, func(listed project.Variable) bool { return isNamesake(v, listed) }) {
				missing = append(missing, v)
			}
		}
	}
	form := runner.Form{Title: "These variables have no value", Unanswered: missingVariables(u, missing, stacks)}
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
			answerVariable(s, missing[i], answer)
		}
	}
	return err
}

func missingInFileOrder(s *root0) []project.Variable {
	return slices.SortedStableFunc(slices.Values(s.module.Missing), func(a, b project.Variable) int {
		return cmp.Or(cmp.Compare(a.Place.File, b.Place.File), a.Place.Line-b.Place.Line)
	})
}

func isNamesake(a, b project.Variable) bool {
	return a.Name == b.Name && a.Type == b.Type && a.Secret == b.Secret
}

func lacking(stacks []*root0, v project.Variable) []*root0 {
	return slices.DeleteFunc(slices.Clone(stacks), func(s *root0) bool {
		return !slices.ContainsFunc(s.module.Missing, func(own project.Variable) bool { return isNamesake(v, own) })
	})
}

func answerVariable(s *root0, v project.Variable, answer string) {
	said := s.proj.answers.of(s.dir)
	said.vars = append(said.vars, project.VarArg{Name: v.Name, Value: answer, Source: answered})
	s.proj.answers.unsaved = s.proj.answers.unsaved || !v.Secret
}

func missingVariables(u *proj, missing []project.Variable, stacks []*root0) runner.Failure {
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

func missingBucket(s *root0) runner.Failure {
	failure := runner.Failure{
		ID: "missing-bucket", Summary: "The " + s.backend.Type + " backend names no bucket.", Where: s.Where(s.backend.Place),
		Fix: "Pass --backend-config bucket=NAME, or --backend-config FILE.",
	}
	if files := s.offeredBackendFiles(); len(files) > 0 {
		failure.Fix += "\nFiles for it: " + strings.Join(s.ShownAll(files), ", ")
	}
	return failure
}

func askBucket(ctx context.Context, t *runner.Task, s *root0) error {
	said, title := s.proj.answers.of(s.dir), s.titled("The "+s.backend.Type+" backend names no bucket")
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
		answer, err := askOne(ctx, t, s.proj, title, runner.Field{
			Label: "Which file completes it?", Choices: append(s.ShownAll(files), noFile), Default: s.Shown(likely[0]),
		}, missingBucket(s))
		said.backendFile = answeredFile(s.proj, answer)
		return err
	}
	field := runner.Field{Label: "State bucket", Help: "It is created if it does not exist.", Check: prose.OneWord, Default: s.proj.main.backend.Bucket}
	answer, err := askOne(ctx, t, s.proj, title, field, missingBucket(s))
	said.setBackend("bucket", answer)
	return err
}

func missingKey(s *root0) runner.Failure {
	return runner.Failure{
		ID: "missing-key", Summary: "The " + s.backend.Type + " backend names no key.", Where: s.Where(s.backend.Place),
		Fix: "Pass --backend-config key=PATH, or --backend-config FILE.",
	}
}

func askKey(ctx context.Context, t *runner.Task, s *root0) error {
	field := runner.Field{Label: "State key", Help: "Its path in " + s.backend.BucketURL() + ". Each environment needs its own.", Check: prose.OneWord}
	answer, err := askOne(ctx, t, s.proj, s.titled("The "+s.backend.Type+" backend names no key"), field, missingKey(s))
	s.proj.answers.of(s.dir).setBackend("key", answer)
	return err
}

func missingProject(s *root0) (failure runner.Failure, likely string) {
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
	return failure, cmp.Or(likely, s.proj.main.provider.Project)
}

func askProject(ctx context.Context, t *runner.Task, s *root0) error {
	failure, likely := missingProject(s)
	answer, err := askOne(ctx, t, s.proj, s.titled(strings.TrimSuffix(failure.Summary, ".")), runner.Field{
		Label: "Project ID", Help: s.terms().SettingHelp, Default: likely, Check: prose.OneWord,
	}, failure)
	for _, other := range s.proj.stacks {
		if other == s || (s.isUnit() && other.lacksProject()) {
			s.proj.answers.of(other.dir).chosenProject = sourced.Value{Text: answer, Source: answered}
		}
	}
	return err
}

func askRegion(ctx context.Context, t *runner.Task, s *root0) error {
	lack := "The " + s.terms().ProviderName + " provider names no region"
	answer, err := askOne(ctx, t, s.proj, s.titled(lack),
		runner.Field{Label: "Region", Help: s.terms().SettingHelp, Default: s.backend.Region(), Check: prose.OneWord},
		runner.Failure{
			ID: "missing-region", Summary: lack + ", and neither does the environment or the profile.", Where: s.Where(s.provider.Place),
			Fix: "Pass --region " + cmp.Or(s.backend.Region(), "REGION") + ", or set region in the provider block.",
		})
	for _, other := range s.proj.stacks {
		if other == s || other.lacksRegion() {
			s.proj.answers.of(other.dir).chosenRegion = sourced.Value{Text: answer, Source: answered}
		}
	}
	return err
}

func askEnv(ctx context.Context, t *runner.Task, d *deployer) error {
	form := runner.Form{Title: d.home.Shown(d.Path) + " needs these variables of the environment", Unanswered: d.missingEnv()}
	for _, name := range d.unset() {
		form.Fields = append(form.Fields, runner.Field{Label: name, Help: "It is not saved.", Secret: secret.IsName(name)})
	}
	answers, err := t.Ask(ctx, form)
	for i, answer := range answers {
		d.home.proj.answers.ecspressoEnv[form.Fields[i].Label] = answer
	}
	return err
}

// openQuestions lists what a deploy would have to ask, or would stop at.
func openQuestions(s *root0) (list []runner.Failure) {
	if s.isMain && len(s.undecided) > 0 {
		return nil // each environment has its own answers
	}
	mixed, _ := mixedEnvironments(s)
	for _, failure := range []*runner.Failure{mixed, undecidedRoot(s), valuesInDoubt(s)} {
		if failure != nil {
			list = append(list, *failure)
		}
	}
	if len(s.module.Missing) > 0 {
		failure := missingVariables(s.proj, missingInFileOrder(s), []*root0{s})
		failure.Detail = ""
		list = append(list, failure)
	} else if s.lacksProject() && (!s.isUnit() || !s.module.Unit.Unsettled) {
		failure, _ := missingProject(s)
		list = append(list, failure)
	}
	if s.lacksPlace() && !s.isUnit() && s.backend.Bucket == "" {
		list = append(list, missingBucket(s))
	} else if s.lacksPlace() && !s.isUnit() {
		list = append(list, missingKey(s))
	}
	if setting := unclearState(s); setting != "" {
		list = append(list, stateIsUnclear(s, setting))
	}
	for _, fault := range s.module.Faults {
		list = append(list, *s.proj.badProject(fault))
	}
	for i := range list {
		list[i].NeedsInput = true
	}
	if files := s.offeredVarFiles(); len(files) > 0 && len(s.module.Missing)+len(s.varFiles()) == 0 && s.entry == nil && !s.isUnit() {
		list = append(list, runner.Failure{
			ID: "unused-var-files", Summary: "Terraform does not load these by itself: " + strings.Join(s.ShownAll(files), ", ") + ".",
			Fix: "Choose one with --var-file, if it is meant for this deploy.",
		})
	}
	return list
}
