package save

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/moby/sys/atomicwriter"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// What a save leaves out, which the next run must be given again.

// sayWhatIsNotSaved follows a save.
func sayWhatIsNotSaved(t *runner.Task, run *tfroot.Run) {
	var variables []project.Variable
	for _, s := range run.Sessions {
		variables = append(variables, s.Module.Variables...)
	}
	var args []docker.Arg
	for _, text := range run.Opts.BuildArgs {
		_, pair := images.CutImageName(text)
		name, value, _ := strings.Cut(pair, "=")
		args = append(args, docker.Arg{Name: name, Value: value})
	}
	for answered := range maps.Values(run.Answers.Images()) {
		args = append(args, answered.Args...)
	}
	if text := notSaved(variables, args); text != "" {
		t.Warn("%s", text)
	}
	if names := namesOf(variables, func(v project.Variable) bool { return v.FromArg && v.Unvetted }); names != "" {
		t.Log("Saved after init, unless a remote module turns out to mark them sensitive: " + names)
	}
}

// notSaved names the secrets among what was given by flags and answers, or is "".
func notSaved(variables []project.Variable, args []docker.Arg) string {
	var sentences, secretArgs []string
	if names := namesOf(variables, func(v project.Variable) bool { return v.FromArg && v.Secret }); names != "" {
		first, _, _ := strings.Cut(names, ",")
		sentences = append(sentences, fmt.Sprintf("Secret variables are not saved: %s. Give them to each later run, as TF_VAR_%s for example.", names, first))
	}
	for _, arg := range args {
		if secret.Is(arg.Name, arg.Value) {
			secretArgs = append(secretArgs, arg.Name)
		}
	}
	if len(secretArgs) > 0 {
		sentences = append(sentences, fmt.Sprintf("Secret build arguments are not saved: %s. Give them to each later build with --build-arg.", prose.SortedOnce(secretArgs)))
	}
	return strings.Join(sentences, " ")
}

// secretsLeftOut names the variables that would get their defaults unnoticed, since the values that were given for them are not saved.
// Nor is the path of a file outside the checkout, whose top is given.
func secretsLeftOut(known []string, variables []project.Variable, top string) (names []string) {
	for _, v := range variables {
		isGiven := (v.FromArg && v.Source != project.DefaultSource) || (v.SetAt.File != "" && !checkout.Within(top, v.SetAt.File))
		if v.HasDefault() && ((isGiven && v.Secret) || (!isGiven && slices.Contains(known, v.Name))) {
			names = append(names, v.Name)
		}
	}
	return names
}

func namesOf(variables []project.Variable, counts func(project.Variable) bool) string {
	var names []string
	for _, v := range variables {
		if counts(v) {
			names = append(names, v.Name)
		}
	}
	return prose.SortedOnce(names)
}

// CompleteSave follows the reading of the remote modules. It adds the variables that a save has left for then, but for those that are secret after all.
func CompleteSave(t *runner.Task, s *tfroot.Session) error {
	if len(s.Saved) == 0 {
		return nil
	}
	wasToBeSaved := slices.DeleteFunc(slices.Clone(s.Module.Variables), func(v project.Variable) bool { return !slices.Contains(s.Saved, v.Name) })
	if text := notSaved(wasToBeSaved, nil); text != "" {
		t.Warn("%s", text)
	}
	if err := s.Run.Exclusively(func() error { return listSecretVariables(s) }); err != nil {
		return err
	}
	path := AnswersFile(s)
	data, err := s.Module.VarFileWith(path, nil)
	if old, _ := os.ReadFile(path); err != nil || slices.Equal(old, data) {
		return err
	}
	return atomicwriter.WriteFile(path, data, 0o644)
}

func listSecretVariables(s *tfroot.Session) error {
	if s.Run.Sync(); s.Entry == nil {
		return nil
	}
	names := secretsLeftOut(s.Entry.SecretVariables, s.Module.Variables, s.Top)
	if slices.Equal(names, s.Entry.SecretVariables) {
		return nil
	}
	file := new(*s.Run.Config)
	file.Environments = slices.Clone(file.Environments)
	own := file.Environment(s.Source.Name)
	own.Roots = slices.Clone(own.Roots)
	discover.EntryIn(own, s.Dir).SecretVariables = names
	s.Run.Update(func(p *discover.Project) {
		takeConfig(p, file, p.Env.Name.Text)
		p.RootIn(s.Dir).Source, p.RootIn(s.Dir).Entry = own, discover.EntryIn(own, s.Dir)
	})
	return file.Save()
}
