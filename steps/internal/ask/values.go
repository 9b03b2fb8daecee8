package ask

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
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// variablesInDoubt lists those that have some value, and that a lost file may have set otherwise: tfhatch.yaml does not say what was in it.
func variablesInDoubt(r *discover.Root) (file config.Text, variables []project.Variable) {
	i := slices.IndexFunc(r.Lost, func(file config.Text) bool { return r.Entry.VariablesIn[file.Value] == nil })
	if i < 0 || r.Project.Answers.Of(r.Dir).AcceptsDefaults {
		return config.Text{}, nil
	}
	return r.Lost[i], slices.DeleteFunc(slices.Clone(r.Module.Variables), func(v project.Variable) bool {
		return v.Source == "" || v.FromArg || strings.HasPrefix(v.Source, "TF_VAR_") || slices.Contains(r.VarFiles(), v.SetAt.File) ||
			slices.ContainsFunc(r.Module.Filled, func(filled project.Variable) bool { return filled.Name == v.Name })
	})
}

// UnlistedValues is nil unless a file of values sets a variable with a default that tfhatch.yaml does not list for it.
// Only a checkout that has the file can see that a clone without it would not be asked.
func UnlistedValues(r *discover.Root) *runner.Failure {
	for _, v := range r.Module.Variables {
		if r.Entry == nil || !v.HasDefault() {
			continue
		}
		if listed := r.Entry.VariablesIn[v.SetAt.File]; listed != nil && !slices.Contains(listed, v.Name) {
			return &runner.Failure{
				ID: "unlisted-variable", Where: r.Where(v.SetAt),
				Summary: config.Name + " does not list " + v.Name + " for this file, so a clone that lacks the file would not be asked for it.",
				Fix:     "Run tfhatch with --save, and commit " + config.Name + ".",
			}
		}
	}
	return nil
}

// ValuesInDoubt is nil unless going on could deploy defaults in place of a lost file's values.
func ValuesInDoubt(r *discover.Root) *runner.Failure {
	file, variables := variablesInDoubt(r)
	if len(variables) == 0 {
		return nil
	}
	return &runner.Failure{
		ID: "missing-var-file", Where: r.Project.FromConfig(file).Source,
		Summary: fmt.Sprintf("%s is not here, and it may have set variables that would now get their defaults: %s.", r.Shown(file.Value), prose.Some(variableNames(variables))),
		Fix:     "Get the file from whoever has it, give those variables with --var, or run tfhatch in a terminal to be asked. If the defaults are right, create the file empty.",
	}
}

func variableNames(variables []project.Variable) (names []string) {
	for _, v := range variables {
		names = append(names, v.Name)
	}
	return names
}

func askValuesInDoubt(ctx context.Context, t *runner.Task, r *discover.Root) error {
	failure := ValuesInDoubt(r)
	file, variables := variablesInDoubt(r)
	title := r.Titled(r.Shown(file.Value) + " is not here")
	choices := []string{"Go through them", "Their defaults are right"}
	answers, err := t.Ask(ctx, runner.Form{Title: title, Unanswered: *failure, Fields: []runner.Field{{
		Label: "It may have set variables that have defaults", Help: prose.Some(variableNames(variables)), Choices: choices,
	}}})
	if r.Project.Answers.Of(r.Dir).AcceptsDefaults = err == nil; err != nil || answers[0] != choices[0] {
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
			AnswerVariable(r, variables[i], answer)
		}
	}
	return err
}

// OpenArguments is the form for the build arguments in doubt that nothing else sets, of the first image that has any.
func OpenArguments(p *discover.Project) (image string, form *runner.Form) {
	for _, r := range p.Roots {
		for _, spec := range r.WantedImages() {
			args, owner := images.ArgumentsInDoubt(p, spec.Name)
			given, _ := images.SettingsOfImage(p, spec.Name) // a fault in them is reported with the image
			form := &runner.Form{Title: "Build arguments of " + spec.Name + " for this environment"}
			var names []string
			for _, arg := range args {
				if !given.ReplacesArgs && !given.HasArg(arg.Name) {
					names = append(names, arg.Name)
					form.Fields = append(form.Fields, runner.Field{Label: arg.Name, Help: "The value in " + config.Name + " may be meant for " + owner + " alone."})
				}
			}
			if len(names) > 0 && !p.Answers.Images()[spec.Name].ReplacesArgs {
				form.Unanswered = runner.Failure{
					ID: "unclear-build-args", Where: p.Where(diag.Place{File: p.Config.Path, Line: p.Config.Images[spec.Name].Line}), NeedsInput: true,
					Summary: fmt.Sprintf("This run is for another environment than %s, and these build arguments of %s may be meant for %[1]s alone: %[3]s.", owner, spec.Name, prose.Some(names)),
					Fix:     fmt.Sprintf("Give this environment's values, such as --build-arg %s:%s=VALUE. --save keeps them.", spec.Name, names[0]),
				}
				return spec.Name, form
			}
		}
	}
	return "", nil
}

func askArguments(ctx context.Context, t *runner.Task, p *discover.Project, image string, form runner.Form) error {
	answers, err := t.Ask(ctx, form)
	said := p.Answers.Images()[image]
	for i, answer := range answers {
		said.Args, said.ArgsFrom = append(said.Args, docker.Arg{Name: form.Fields[i].Label, Value: answer}), discover.Answered
	}
	p.Answers.SetImage(image, said)
	p.Answers.Unsaved.Store(true)
	return err
}
