package ask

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
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// What the read step asks when the files leave it open.

const NoFile = "(none)"

// AskOne asks for one value, which is worth saving.
func AskOne(ctx context.Context, t *runner.Task, p *discover.Project, title string, field runner.Field, unanswered runner.Failure) (string, error) {
	answers, err := t.Ask(ctx, runner.Form{Title: title, Fields: []runner.Field{field}, Unanswered: unanswered})
	if err != nil {
		return "", err
	}
	p.Answers.Unsaved.Store(true)
	if len(field.Choices) > 0 {
		return answers[0], nil
	}
	return strings.TrimSpace(answers[0]), nil
}

func SeveralRoots(p *discover.Project) runner.Failure {
	choices := p.ShownAll(p.Candidates)
	return runner.Failure{
		ID: "several-roots", Summary: "There are several Terraform roots.", Detail: strings.Join(choices, "\n"),
		Fix: "Choose one with --root, such as --root " + shellescape.Quote(choices[0]),
	}
}

func askWhatToDeploy(ctx context.Context, t *runner.Task, p *discover.Project, wants Wants) error {
	if len(p.Env.Open) > 0 {
		return askWhichEnvironment(ctx, t, p, wants)
	}
	answer, err := AskOne(ctx, t, p, "There are several Terraform roots",
		runner.Field{Label: "Which one should be deployed?", Choices: p.ShownAll(p.Candidates)}, SeveralRoots(p))
	p.Answers.Root = sourced.Value{Text: p.Resolve(answer), Source: discover.Answered}
	return err
}

func AnsweredFile(p *discover.Project, answer string) *string {
	if answer == NoFile || answer == "" {
		return new("")
	}
	return new(p.Resolve(answer))
}

// askVariables asks once for a variable that several roots lack.
func askVariables(ctx context.Context, t *runner.Task, p *discover.Project, stacks []*discover.Root) error {
	var missing []project.Variable
	for _, r := range slices.Backward(stacks) {
		for _, v := range MissingInFileOrder(r) {
			if !slices.ContainsFunc(missing, func(listed project.Variable) bool { return IsNamesake(v, listed) }) {
				missing = append(missing, v)
			}
		}
	}
	form := runner.Form{Title: "These variables have no value", Unanswered: MissingVariables(p, missing, stacks)}
	if lost := lacking(stacks, missing[0])[0].LostFiles(); len(lost) > 0 {
		form.Title = strings.Join(lost, ", ") + " is not here, so these have no value"
	}
	for _, v := range missing {
		field := runner.Field{Label: fmt.Sprintf("%s (%s)", v.Name, v.Type), Help: v.Description, Secret: v.Secret, Check: v.Check}
		if len(p.Roots) > 1 {
			var dirs []string
			for _, r := range lacking(stacks, v) {
				dirs = append(dirs, r.Dir)
			}
			field.Label += " for " + strings.Join(p.ShownAll(dirs), " and ")
		}
		form.Fields = append(form.Fields, field)
	}
	answers, err := t.Ask(ctx, form)
	for i, answer := range answers {
		for _, r := range lacking(stacks, missing[i]) {
			AnswerVariable(r, missing[i], answer)
		}
	}
	return err
}

func MissingInFileOrder(r *discover.Root) []project.Variable {
	return slices.SortedStableFunc(slices.Values(r.Module.Missing), func(a, b project.Variable) int {
		return cmp.Or(cmp.Compare(a.Place.File, b.Place.File), a.Place.Line-b.Place.Line)
	})
}

func IsNamesake(a, b project.Variable) bool {
	return a.Name == b.Name && a.Type == b.Type && a.Secret == b.Secret
}

func lacking(stacks []*discover.Root, v project.Variable) []*discover.Root {
	return slices.DeleteFunc(slices.Clone(stacks), func(r *discover.Root) bool {
		return !slices.ContainsFunc(r.Module.Missing, func(own project.Variable) bool { return IsNamesake(v, own) })
	})
}

func AnswerVariable(r *discover.Root, v project.Variable, answer string) {
	said := r.Project.Answers.Of(r.Dir)
	said.Vars = append(said.Vars, project.VarArg{Name: v.Name, Value: answer, Source: discover.Answered})
	if !v.Secret {
		r.Project.Answers.Unsaved.Store(true)
	}
}

func MissingVariables(p *discover.Project, missing []project.Variable, stacks []*discover.Root) runner.Failure {
	var names, lines, files []string
	for _, v := range missing {
		names = append(names, v.Name)
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s: %s (%s): %s", p.Where(v.Place), v.Name, v.Type, v.Description), ": "))
	}
	failure := runner.Failure{
		ID: "missing-variables", Where: p.Where(missing[0].Place), Detail: strings.Join(lines, "\n"),
		Summary: fmt.Sprintf("No value was given for %s: %s.", prose.Count(len(missing), "required variable"), strings.Join(names, ", ")),
		Fix:     fmt.Sprintf("Pass --var %[1]s=VALUE or --var-file FILE, set TF_VAR_%[1]s, or run tfhatch in a terminal to be asked.", names[0]),
	}
	for _, r := range lacking(stacks, missing[0]) {
		if automatic := filepath.Join(r.Dir, discover.AutomaticAnswers); !r.OwnsAutomatic && checkout.IsFile(automatic) {
			failure.Fix += "\n" + r.Shown(automatic) + " holds another environment's answers, so it is not used."
		}
		if r.Entry != nil && slices.Contains(r.Entry.SecretVariables, names[0]) {
			failure.Fix += "\n" + names[0] + " was given when the settings were saved, and a secret is never saved. If its default is right, take it off secret_variables in " + config.Name + "."
		}
		for _, file := range r.LostFiles() {
			failure.Fix += "\n" + config.Name + " names " + file + ", which is not here. Git may ignore it; get it from whoever has it."
		}
	}
	if units := lacking(stacks, missing[0]); len(units) > 0 && units[0].IsUnit() {
		failure.Where = p.Shown(units[0].Module.Unit.Config)
		failure.Fix = fmt.Sprintf("Add %s to the inputs of %s, or run tfhatch in a terminal to be asked. --var %[1]s=VALUE and TF_VAR_%[1]s set it in every unit.", names[0], units[0].UnitName())
		return failure
	}
	for _, r := range stacks {
		if len(r.Module.Missing) > 0 && len(r.VarFiles()) == 0 {
			files = append(files, r.OfferedVarFiles()...)
		}
	}
	if len(files) > 0 {
		failure.Fix += "\nFiles that Terraform does not load by itself: " + strings.Join(p.ShownAll(files), ", ")
	}
	return failure
}

func missingBucket(r *discover.Root) runner.Failure {
	failure := runner.Failure{
		ID: "missing-bucket", Summary: "The " + r.Backend.Type + " backend names no bucket.", Where: r.Where(r.Backend.Place),
		Fix: "Pass --backend-config bucket=NAME, or --backend-config FILE.",
	}
	if files := r.OfferedBackendFiles(); len(files) > 0 {
		failure.Fix += "\nFiles for it: " + strings.Join(r.ShownAll(files), ", ")
	}
	return failure
}

func askBucket(ctx context.Context, t *runner.Task, r *discover.Root) error {
	said, title := r.Project.Answers.Of(r.Dir), r.Titled("The "+r.Backend.Type+" backend names no bucket")
	if files := r.OfferedBackendFiles(); len(files) > 0 && said.BackendFile == nil && len(discover.FilesAmong(r.BackendConfig)) == 0 {
		// The likeliest is the one whose path is most like the file of values'.
		var hints []string
		for _, file := range r.VarFiles() {
			hints = append(hints, checkout.Words(r.Dir, file)...)
		}
		likely := files
		for _, hint := range append(hints, r.Workspace.Text) {
			likely = checkout.Preferring(likely, func(file string) bool { return slices.Contains(checkout.Words(r.Dir, file), hint) })
		}
		answer, err := AskOne(ctx, t, r.Project, title, runner.Field{
			Label: "Which file completes it?", Choices: append(r.ShownAll(files), NoFile), Default: r.Shown(likely[0]),
		}, missingBucket(r))
		said.BackendFile = AnsweredFile(r.Project, answer)
		return err
	}
	field := runner.Field{Label: "State bucket", Help: "It is created if it does not exist.", Check: prose.OneWord, Default: r.Project.MainRoot.Backend.Bucket}
	answer, err := AskOne(ctx, t, r.Project, title, field, missingBucket(r))
	said.SetBackend("bucket", answer)
	return err
}

func missingKey(r *discover.Root) runner.Failure {
	return runner.Failure{
		ID: "missing-key", Summary: "The " + r.Backend.Type + " backend names no key.", Where: r.Where(r.Backend.Place),
		Fix: "Pass --backend-config key=PATH, or --backend-config FILE.",
	}
}

func askKey(ctx context.Context, t *runner.Task, r *discover.Root) error {
	field := runner.Field{Label: "State key", Help: "Its path in " + r.Backend.BucketURL() + ". Each environment needs its own.", Check: prose.OneWord}
	answer, err := AskOne(ctx, t, r.Project, r.Titled("The "+r.Backend.Type+" backend names no key"), field, missingKey(r))
	r.Project.Answers.Of(r.Dir).SetBackend("key", answer)
	return err
}

func missingProject(r *discover.Root) (failure runner.Failure, likely string) {
	if i := slices.IndexFunc(r.Module.Workloads, func(w project.Workload) bool { return w.Project != "" }); i >= 0 {
		likely = r.Module.Workloads[i].Project
	}
	failure = runner.Failure{
		ID: "missing-project", Summary: "The " + r.Terms().ProviderName + " provider names no project.", Where: r.Where(r.Provider.Place),
		Fix: "Pass --project " + cmp.Or(likely, "ID") + ", or set project in the provider block.",
	}
	if r.Provider.ProjectComputed {
		failure.Summary = "The " + r.Terms().ProviderName + " provider's project is not known before the plan."
	}
	if !r.IsMain && !r.IsUnit() {
		failure.Fix = "Set project in the provider block, or for " + r.Shown(r.Dir) + " in tfhatch.yaml."
	}
	return failure, cmp.Or(likely, r.Project.MainRoot.Provider.Project)
}

func askProject(ctx context.Context, t *runner.Task, r *discover.Root) error {
	failure, likely := missingProject(r)
	answer, err := AskOne(ctx, t, r.Project, r.Titled(strings.TrimSuffix(failure.Summary, ".")), runner.Field{
		Label: "Project ID", Help: r.Terms().SettingHelp, Default: likely, Check: prose.OneWord,
	}, failure)
	for _, other := range r.Project.Roots {
		if other == r || (r.IsUnit() && other.LacksProject()) {
			r.Project.Answers.Of(other.Dir).ChosenProject = sourced.Value{Text: answer, Source: discover.Answered}
		}
	}
	return err
}

func askRegion(ctx context.Context, t *runner.Task, r *discover.Root) error {
	lack := "The " + r.Terms().ProviderName + " provider names no region"
	answer, err := AskOne(ctx, t, r.Project, r.Titled(lack),
		runner.Field{Label: "Region", Help: r.Terms().SettingHelp, Default: r.Backend.Region(), Check: prose.OneWord},
		runner.Failure{
			ID: "missing-region", Summary: lack + ", and neither does the environment or the profile.", Where: r.Where(r.Provider.Place),
			Fix: "Pass --region " + cmp.Or(r.Backend.Region(), "REGION") + ", or set region in the provider block.",
		})
	for _, other := range r.Project.Roots {
		if other == r || other.LacksRegion() {
			r.Project.Answers.Of(other.Dir).ChosenRegion = sourced.Value{Text: answer, Source: discover.Answered}
		}
	}
	return err
}

func askEnv(ctx context.Context, t *runner.Task, d *discover.EcspressoService) error {
	form := runner.Form{Title: d.Home.Shown(d.Path) + " needs these variables of the environment", Unanswered: d.MissingEnv()}
	for _, name := range d.MissingVariables() {
		form.Fields = append(form.Fields, runner.Field{Label: name, Help: "It is not saved.", Secret: secret.IsName(name)})
	}
	answers, err := t.Ask(ctx, form)
	for i, answer := range answers {
		d.Home.Project.Answers.EcspressoEnv[form.Fields[i].Label] = answer
	}
	return err
}

// OpenQuestions lists what a deploy would have to ask, or would stop at.
func OpenQuestions(r *discover.Root) (list []runner.Failure) {
	if r.IsMain && len(r.Undecided) > 0 {
		return nil // each environment has its own answers
	}
	mixed, _ := mixedEnvironments(r)
	for _, failure := range []*runner.Failure{mixed, undecidedRoot(r), ValuesInDoubt(r)} {
		if failure != nil {
			list = append(list, *failure)
		}
	}
	if len(r.Module.Missing) > 0 {
		failure := MissingVariables(r.Project, MissingInFileOrder(r), []*discover.Root{r})
		failure.Detail = ""
		list = append(list, failure)
	} else if r.LacksProject() && (!r.IsUnit() || !r.Module.Unit.Undetermined) {
		failure, _ := missingProject(r)
		list = append(list, failure)
	}
	if r.LacksPlace() && !r.IsUnit() && r.Backend.Bucket == "" {
		list = append(list, missingBucket(r))
	} else if r.LacksPlace() && !r.IsUnit() {
		list = append(list, missingKey(r))
	}
	if setting := unclearState(r); setting != "" {
		list = append(list, stateIsUnclear(r, setting))
	}
	for _, fault := range r.Module.Faults {
		list = append(list, *r.Project.BadProject(fault))
	}
	for i := range list {
		list[i].NeedsInput = true
	}
	if files := r.OfferedVarFiles(); len(files) > 0 && len(r.Module.Missing)+len(r.VarFiles()) == 0 && r.Entry == nil && !r.IsUnit() {
		list = append(list, runner.Failure{
			ID: "unused-var-files", Summary: "Terraform does not load these by itself: " + strings.Join(r.ShownAll(files), ", ") + ".",
			Fix: "Choose one with --var-file, if it is meant for this deploy.",
		})
	}
	return list
}
