package steps

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/runner"
)

// The arguments and secrets that the project's own build passes, and that tfhatch cannot take over.

var outputReference = regexp.MustCompile(`\$\{?TF_OUTPUT_\w*`)

// checkArgValue refuses what would enter the image as text, in place of the value that was meant.
func checkArgValue(value string) error {
	if outputReference.MatchString(value) {
		return errors.New("a build argument cannot take a Terraform output, so give the value itself")
	}
	return nil
}

func refuseOutputs(key string, args []docker.Arg) error {
	for _, arg := range args {
		if checkArgValue(arg.Value) != nil {
			return &runner.Failure{
				ID: "output-in-build-arg", NeedsInput: true,
				Summary: fmt.Sprintf("The build argument %s of %s names a Terraform output. An image is built before there are outputs, so it would hold that very text.", arg.Name, key),
				Fix:     "Give the value itself, with " + argFlag(key, arg.Name) + " or in tfhatch.yaml.",
			}
		}
	}
	return nil
}

func argFlag(key, name string) string {
	return "--build-arg " + shellescape.Quote(key+":"+name+"=VALUE")
}

func hasSecret(secrets []docker.Secret, id string) bool {
	return slices.ContainsFunc(secrets, func(mounted docker.Secret) bool { return mounted.ID == id })
}

// withUnsavedArgs makes unknowns of the secret arguments that a save has left out. Neither a default nor the project's own build stands in for one.
func withUnsavedArgs(found builds.Recipe, names []string, saved builds.Origin) builds.Recipe {
	found.Passed = slices.DeleteFunc(slices.Clone(found.Passed), func(arg builds.Argument) bool { return slices.Contains(names, arg.Name) })
	found.UnknownArgs = slices.DeleteFunc(slices.Clone(found.UnknownArgs), func(arg builds.Unknown) bool { return slices.Contains(names, arg.Name) })
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		found.UnknownArgs = append(found.UnknownArgs, builds.Unknown{Name: name, Why: "as a secret, whose value is never saved", From: saved})
	}
	return found
}

// unknownArgs lists those that nobody has set, among the arguments with or without a default.
func (r recipe) unknownArgs(withDefault bool) []builds.Unknown {
	return slices.DeleteFunc(slices.Clone(r.found.UnknownArgs), func(arg builds.Unknown) bool {
		return arg.HasDefault != withDefault || r.hasArg(arg.Name)
	})
}

func (r recipe) unknownSecrets() []builds.Unknown {
	unknown := slices.Clone(r.found.UnknownSecrets)
	for _, passed := range r.found.PassedSecrets {
		if passed.Env != "" && !r.replacesSecrets {
			unknown = append(unknown, builds.Unknown{Name: passed.ID, Why: "from the variable " + passed.Env + ", which is not set", From: passed.From})
		}
	}
	return slices.DeleteFunc(unknown, func(open builds.Unknown) bool { return hasSecret(r.secrets, open.Name) })
}

func (u *store) whyUnknown(open builds.Unknown, name string) string {
	return u.origin(open.From) + " passes " + name + " " + open.Why + "."
}

// missingBuildValues is nil for an image that gets all that the project's own build gives it.
func (u *store) missingBuildValues(a *artifact) *runner.Failure {
	args, secrets := a.recipe.unknownArgs(false), a.recipe.unknownSecrets()
	var names, lines, flags, empty []string
	for _, arg := range args {
		names, lines, flags = append(names, arg.Name), append(lines, u.whyUnknown(arg, arg.Name)), append(flags, argFlag(a.key, arg.Name))
		empty = []string{"An argument's VALUE may be empty."}
	}
	for _, open := range secrets {
		names, lines = append(names, "the secret "+open.Name), append(lines, u.whyUnknown(open, "the secret "+open.Name))
		flags = append(flags, "--build-secret "+shellescape.Quote(a.key+":id="+open.Name+",src=FILE"))
	}
	if len(secrets) > 0 {
		empty = append(empty, "A secret may come from env=VARIABLE instead, or be empty with src="+os.DevNull+".")
	}
	if names == nil {
		return nil
	}
	failure := &runner.Failure{
		ID: "missing-build-args", Where: u.origin(slices.Concat(args, secrets)[0].From), Detail: strings.Join(lines, "\n"), NeedsInput: true,
		Summary: fmt.Sprintf("The build of %s needs values that tfhatch cannot work out: %s.", a.key, strings.Join(names, ", ")),
		Fix:     "Pass " + strings.Join(flags, " ") + ", or run tfhatch in a terminal to be asked.\n" + strings.Join(empty, " "),
	}
	if a.spec.Placeholder != "" {
		failure.Fix += "\nOr leave the placeholder in place with --keep-placeholders."
	}
	return failure
}

// askBuildValues adds the answers to the image's settings.
func (u *store) askBuildValues(ctx context.Context, t *runner.Task, a *artifact, missing runner.Failure) error {
	args, secrets := a.recipe.unknownArgs(false), a.recipe.unknownSecrets()
	form := runner.Form{Title: "The build of " + a.key + " needs these values", Unanswered: missing}
	for _, arg := range args {
		form.Fields = append(form.Fields, runner.Field{
			Label: arg.Name, Help: u.whyUnknown(arg, "it") + " It may be empty.", Check: checkArgValue,
			Secret: secret.IsName(arg.Name) || slices.Contains(a.recipe.unsavedArgs, arg.Name),
		})
	}
	sourceOf := func(id, answer string) (docker.Secret, error) {
		if answer = strings.TrimSpace(answer); answer == "" {
			return docker.Secret{ID: id, File: os.DevNull}, nil
		}
		mounted, err := parseSecret(u.proj, "id="+id+","+answer)
		if _, isSet := os.LookupEnv(mounted.Env); err != nil || (!isSet && !checkout.IsFile(mounted.File)) {
			return mounted, errors.New("give src=FILE for a file that is there, or env=VARIABLE for one that is set")
		}
		return mounted, nil
	}
	for _, open := range secrets {
		form.Fields = append(form.Fields, runner.Field{
			Label: "Where is the secret " + open.Name + "?", Help: u.whyUnknown(open, "it") + " Give src=FILE or env=VARIABLE, not its value, or nothing for an empty one.",
			Check: func(answer string) error { _, err := sourceOf(open.Name, answer); return err },
		})
	}
	answers, err := t.Ask(ctx, form)
	if err != nil {
		return err
	}
	said := u.answers.images[a.key]
	for i, arg := range args {
		said.args, said.argsFrom = append(said.args, docker.Arg{Name: arg.Name, Value: answers[i]}), answered
		u.answers.unsaved = u.answers.unsaved || !secret.Is(arg.Name, answers[i])
	}
	for i, open := range secrets {
		mounted, _ := sourceOf(open.Name, answers[len(args)+i]) // the form has checked it
		said.secrets, said.secretsFrom, u.answers.unsaved = append(said.secrets, mounted), answered, true
	}
	u.answers.images[a.key] = said
	return nil
}
