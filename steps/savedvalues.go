package steps

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// Saved values that a run must do without: those of a file that the clone lacks, and those of another environment.

// savedVars turns an entry's files of values into arguments, and lists those that are not there.
func (u *up) savedVars(entry *config.Root) (args []project.VarArg, lost []config.Text) {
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
func (s *stack) lostFiles() (files []string) {
	for _, file := range s.lost {
		files = append(files, s.Shown(file.Value))
	}
	return files
}

// variablesInDoubt lists those that have some value, and that a lost file may have set otherwise: tfhatch.yaml does not say what was in it.
func (s *stack) variablesInDoubt() (file config.Text, variables []project.Variable) {
	i := slices.IndexFunc(s.lost, func(file config.Text) bool { return s.entry.VariablesIn[file.Value] == nil })
	if i < 0 || s.answers.of(s.dir).acceptsDefaults {
		return config.Text{}, nil
	}
	return s.lost[i], slices.DeleteFunc(slices.Clone(s.module.Variables), func(v project.Variable) bool {
		return v.Source == "" || v.FromArg || strings.HasPrefix(v.Source, "TF_VAR_") || slices.Contains(s.varFiles(), v.SetAt.File) ||
			slices.ContainsFunc(s.module.Filled, func(filled project.Variable) bool { return filled.Name == v.Name })
	})
}

// unlistedValues is nil unless a file of values sets a variable with a default that tfhatch.yaml does not list for it.
// Only a checkout that has the file can see that a clone without it would not be asked.
func (s *stack) unlistedValues() *runner.Failure {
	for _, v := range s.module.Variables {
		if s.entry == nil || !v.HasDefault() {
			continue
		}
		if listed := s.entry.VariablesIn[v.SetAt.File]; listed != nil && !slices.Contains(listed, v.Name) {
			return &runner.Failure{
				ID: "unlisted-variable", Where: s.Where(v.SetAt),
				Summary: config.Name + " does not list " + v.Name + " for this file, so a clone that lacks the file would not be asked for it.",
				Fix:     "Run tfhatch with --save, and commit " + config.Name + ".",
			}
		}
	}
	return nil
}

// valuesInDoubt is nil unless going on could deploy defaults in place of a lost file's values.
func (s *stack) valuesInDoubt() *runner.Failure {
	file, variables := s.variablesInDoubt()
	if len(variables) == 0 {
		return nil
	}
	return &runner.Failure{
		ID: "missing-var-file", Where: s.fromConfig(file).Source,
		Summary: fmt.Sprintf("%s is not here, and it may have set variables that would now get their defaults: %s.", s.Shown(file.Value), prose.Some(variableNames(variables))),
		Fix:     "Get the file from whoever has it, give those variables with --var, or run tfhatch in a terminal to be asked. If the defaults are right, create the file empty.",
	}
}

func variableNames(variables []project.Variable) (names []string) {
	for _, v := range variables {
		names = append(names, v.Name)
	}
	return names
}

func (s *stack) askValuesInDoubt(ctx context.Context, t *runner.Task) error {
	failure := s.valuesInDoubt()
	file, variables := s.variablesInDoubt()
	title := s.titled(s.Shown(file.Value) + " is not here")
	choices := []string{"Go through them", "Their defaults are right"}
	answers, err := t.Ask(ctx, runner.Form{Title: title, Unanswered: *failure, Fields: []runner.Field{{
		Label: "It may have set variables that have defaults", Help: prose.Some(variableNames(variables)), Choices: choices,
	}}})
	if s.answers.of(s.dir).acceptsDefaults = err == nil; err != nil || answers[0] != choices[0] {
		return err
	}
	form := runner.Form{Title: title}
	for _, v := range variables {
		form.Fields = append(form.Fields, runner.Field{
			Label: fmt.Sprintf("%s (%s)", v.Name, v.Type), Help: v.Description, Default: v.Value, Secret: v.Secret,
			Check: func(answer string) error {
				if answer == v.Value {
					return nil
				}
				return v.Check(answer)
			},
		})
	}
	answers, err = t.Ask(ctx, form)
	for i, answer := range answers {
		if answer != variables[i].Value {
			s.answerVariable(variables[i], answer)
		}
	}
	return err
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
func (s *stack) hasAutomaticAnswers(e *config.Environment, settings rootSettings) bool {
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
	for _, other := range s.environments() {
		if entry := entryIn(&other, s.dir); e == nil || other.Name != e.Name {
			others = append(others, claim(s.savedSettings(entry), entry))
		}
	}
	return project.IsTerragrunt(s.dir) || ownsAutomaticAnswers(own, others)
}

// argumentsInDoubt lists an image's build arguments at the top of tfhatch.yaml that may be another environment's, for
// a run that is for a new one. Format 1 had no other place for them, so they are in doubt wherever it described just one.
func (u *up) argumentsInDoubt(image string) (args []config.Arg, owner string) {
	if u.env.stored != nil || len(u.env.open) > 0 || u.main.dir == "" {
		return nil, ""
	}
	others := (&stack{up: u, dir: u.rootDir()}).environments()
	if len(others) == 0 && u.env.name.Text != "" {
		others = u.config.Environments
	}
	for _, arg := range u.config.Images[image].Args {
		if name := ownerOfArgument(others, image, arg); name != "" {
			args, owner = append(args, arg), name
		}
	}
	return args, owner
}

// ownerOfArgument is the only unnamed environment, or one that took a copy of the argument when it got its name.
func ownerOfArgument(environments []config.Environment, image string, arg config.Arg) string {
	if unnamed := slices.DeleteFunc(slices.Clone(environments), isNamed); len(unnamed) == 1 {
		return unnamed[0].Name
	}
	for _, e := range environments {
		if slices.Contains(e.Images[image].Args, arg) {
			return e.Name
		}
	}
	return ""
}

// openArguments is the form for the build arguments in doubt that nothing else sets, of the first image that has any.
func (u *up) openArguments() (image string, form *runner.Form) {
	for _, s := range u.stacks {
		for _, spec := range s.wantedImages() {
			args, owner := u.argumentsInDoubt(spec.Name)
			given, _ := u.settingsOfImage(spec.Name) // a fault in them is reported with the image
			form := &runner.Form{Title: "Build arguments of " + spec.Name + " for this environment"}
			var names []string
			for _, arg := range args {
				if !given.replacesArgs && !given.hasArg(arg.Name) {
					names = append(names, arg.Name)
					form.Fields = append(form.Fields, runner.Field{Label: arg.Name, Help: "The value in " + config.Name + " may be meant for " + owner + " alone."})
				}
			}
			if len(names) > 0 && !u.answers.images[spec.Name].replacesArgs {
				form.Unanswered = runner.Failure{
					ID: "unclear-build-args", Where: u.Where(diag.Place{File: u.config.Path, Line: u.config.Images[spec.Name].Line}), NeedsInput: true,
					Summary: fmt.Sprintf("This run is for another environment than %s, and these build arguments of %s may be meant for %[1]s alone: %[3]s.", owner, spec.Name, prose.Some(names)),
					Fix:     fmt.Sprintf("Give this environment's values, such as --build-arg %s:%s=VALUE. --save keeps them.", spec.Name, names[0]),
				}
				return spec.Name, form
			}
		}
	}
	return "", nil
}

func (u *up) askArguments(ctx context.Context, t *runner.Task, image string, form runner.Form) error {
	answers, err := t.Ask(ctx, form)
	said := u.answers.images[image]
	for i, answer := range answers {
		said.args, said.argsFrom = append(said.args, docker.Arg{Name: form.Fields[i].Label, Value: answer}), answered
	}
	u.answers.images[image], u.answers.unsaved = said, true
	return err
}
