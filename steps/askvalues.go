package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// variablesInDoubt lists those that have some value, and that a lost file may have set otherwise: tfhatch.yaml does not say what was in it.
func variablesInDoubt(s *root0) (file config.Text, variables []project.Variable) {
	i := slices.IndexFunc(s.lost, func(file config.Text) bool { return s.entry.VariablesIn[file.Value] == nil })
	if i < 0 || s.proj.answers.of(s.dir).acceptsDefaults {
		return config.Text{}, nil
	}
	return s.lost[i], slices.DeleteFunc(slices.Clone(s.module.Variables), func(v project.Variable) bool {
		return v.Source == "" || v.FromArg || strings.HasPrefix(v.Source, "TF_VAR_") || slices.Contains(s.varFiles(), v.SetAt.File) ||
			slices.ContainsFunc(s.module.Filled, func(filled project.Variable) bool { return filled.Name == v.Name })
	})
}

// unlistedValues is nil unless a file of values sets a variable with a default that tfhatch.yaml does not list for it.
// Only a checkout that has the file can see that a clone without it would not be asked.
func unlistedValues(s *root0) *runner.Failure {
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
func valuesInDoubt(s *root0) *runner.Failure {
	file, variables := variablesInDoubt(s)
	if len(variables) == 0 {
		return nil
	}
	return &runner.Failure{
		ID: "missing-var-file", Where: s.proj.fromConfig(file).Source,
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

func askValuesInDoubt(ctx context.Context, t *runner.Task, s *root0) error {
	failure := valuesInDoubt(s)
	file, variables := variablesInDoubt(s)
	title := s.titled(s.Shown(file.Value) + " is not here")
	choices := []string{"Go through them", "Their defaults are right"}
	answers, err := t.Ask(ctx, runner.Form{Title: title, Unanswered: *failure, Fields: []runner.Field{{
		Label: "It may have set variables that have defaults", Help: prose.Some(variableNames(variables)), Choices: choices,
	}}})
	if s.proj.answers.of(s.dir).acceptsDefaults = err == nil; err != nil || answers[0] != choices[0] {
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
			answerVariable(s, variables[i], answer)
		}
	}
	return err
}

// openArguments is the form for the build arguments in doubt that nothing else sets, of the first image that has any.
func openArguments(u *proj) (image string, form *runner.Form) {
	for _, s := range u.stacks {
		for _, spec := range s.wantedImages() {
			args, owner := argumentsInDoubt(u, spec.Name)
			given, _ := settingsOfImage(u, spec.Name) // a fault in them is reported with the image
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

func askArguments(ctx context.Context, t *runner.Task, u *proj, image string, form runner.Form) error {
	answers, err := t.Ask(ctx, form)
	said := u.answers.images[image]
	for i, answer := range answers {
		said.args, said.argsFrom = append(said.args, docker.Arg{Name: form.Fields[i].Label, Value: answer}), answered
	}
	u.answers.images[image], u.answers.unsaved = said, true
	return err
}
