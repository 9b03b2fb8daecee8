package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// What the read step asks when the files leave it open.

func (u *up) chooseRoot(ctx context.Context, t *runner.Task) (string, error) {
	if u.opts.Root != "" {
		dir := u.resolve(u.opts.Root)
		if !project.HasConfig(dir) {
			return "", &runner.Failure{
				ID: "no-terraform-files", Summary: "There are no Terraform files in " + u.shown(dir) + ".",
				Fix: "Give --root the folder that holds the .tf files, relative to the project's folder.", NeedsInput: true,
			}
		}
		return dir, nil
	}

	roots := project.FindRoots(u.opts.Dir)
	if len(roots) == 0 {
		return "", &runner.Failure{
			ID: "no-terraform-files", Summary: "No Terraform files were found in " + u.opts.Dir + ".",
			Fix: "Run tfhatch in your project, or name its folder: tfhatch DIR\nTo try it without a project: tfhatch demo", NeedsInput: true,
		}
	}
	if len(roots) == 1 {
		return roots[0], nil
	}
	choices := u.shownAll(roots)
	answers, err := t.Ask(ctx, runner.Form{
		Title:  "There are several Terraform roots",
		Fields: []runner.Field{{Label: "Which one should be deployed?", Choices: choices}},
		Unanswered: runner.Failure{
			ID: "several-roots", Summary: "There are several Terraform roots.", Detail: strings.Join(choices, "\n"),
			Fix: "Choose one with --root, such as --root " + choices[0],
		},
	})
	if err != nil {
		return "", err
	}
	return u.resolve(answers[0]), nil
}

func (u *up) askVariables(ctx context.Context, t *runner.Task) error {
	missing := slices.SortedStableFunc(slices.Values(u.root.Missing), func(a, b project.Variable) int {
		return cmp.Or(cmp.Compare(a.Place.File, b.Place.File), a.Place.Line-b.Place.Line)
	})
	form := runner.Form{Title: "These variables have no value"}
	var names, lines []string
	for _, v := range missing {
		form.Fields = append(form.Fields, runner.Field{
			Label: fmt.Sprintf("%s (%s)", v.Name, v.Type), Help: v.Description, Secret: v.Sensitive, Check: v.Check,
		})
		names = append(names, v.Name)
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s: %s (%s): %s", u.where(v.Place), v.Name, v.Type, v.Description), ": "))
	}
	form.Unanswered = runner.Failure{
		ID: "missing-variables", Where: u.where(missing[0].Place), Detail: strings.Join(lines, "\n"),
		Summary: fmt.Sprintf("No value was given for %s: %s.", count(len(missing), "required variable"), strings.Join(names, ", ")),
		Fix:     fmt.Sprintf("Pass --var %[1]s=VALUE or --var-file FILE, set TF_VAR_%[1]s, or run tfhatch in a terminal to be asked.", names[0]),
	}
	answers, err := t.Ask(ctx, form)
	for i, answer := range answers {
		u.inputs.Vars = append(u.inputs.Vars, project.VarArg{Name: names[i], Value: answer})
	}
	return err
}

func (u *up) askBucket(ctx context.Context, t *runner.Task) error {
	answers, err := t.Ask(ctx, runner.Form{
		Title:  "The gcs backend names no bucket",
		Fields: []runner.Field{{Label: "State bucket", Help: "It is created if it does not exist.", Check: oneWord}},
		Unanswered: runner.Failure{
			ID: "missing-bucket", Summary: "The gcs backend names no bucket.", Where: u.where(u.root.Backend.Place),
			Fix: "Pass --backend-config bucket=NAME, or --backend-config FILE.",
		},
	})
	if err == nil {
		u.inputs.BackendConfig = append(u.inputs.BackendConfig, project.VarArg{Name: "bucket", Value: strings.TrimSpace(answers[0])})
	}
	return err
}

func (u *up) askProject(ctx context.Context, t *runner.Task) error {
	field := runner.Field{Label: "Project ID", Help: "The ID, not the name: see https://console.cloud.google.com/projectselector2", Check: oneWord}
	if i := slices.IndexFunc(u.root.Workloads, func(w project.Workload) bool { return w.Project != "" }); i >= 0 {
		field.Default = u.root.Workloads[i].Project
	}
	problem := "The Google provider names no project"
	if u.root.Provider.ProjectComputed {
		problem = "The Google provider's project is not known before the plan"
	}
	answers, err := t.Ask(ctx, runner.Form{
		Title: problem, Fields: []runner.Field{field},
		Unanswered: runner.Failure{
			ID: "missing-project", Summary: problem + ".", Where: u.where(u.root.Provider.Place),
			Fix: "Pass --project " + cmp.Or(field.Default, "ID") + ", or set project in the provider block.",
		},
	})
	if err == nil {
		u.inputs.Project = strings.TrimSpace(answers[0])
	}
	return err
}
