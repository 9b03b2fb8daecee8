package images

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// What enters a build's context.

// contextRules is what this run knows of the files that must stay out of a context.
type contextRules struct {
	Private  []string // the files that it takes secrets from or writes them to, whatever they are called
	declined []string // those that the build may want, and that the user has chosen to do without
}

func (s *Store) contextRules() contextRules { return contextRules{Private: privateFiles(s.Project)} }

func (r Recipe) Source() docker.Source {
	return docker.Source{
		Dockerfile: r.Dockerfile.Text, Context: r.Context.Text, Target: r.Target.Text, Args: r.Args, Secrets: r.Secrets, Platform: r.Platform, Builder: r.builder,
		Private: r.Rules.Private, Include: r.Includes,
		// The run itself writes these. The folders hold saved plans, copies of var files and the backend's credentials.
		WorkFolders: []string{runner.Folder, ".terraform", ".terragrunt-cache", ".terragrunt-stack"}, Incidental: []string{".terraform.lock.hcl", config.Name},
	}
}

// checkContext settles the context before anything is created, and keeps the answers for tfhatch.yaml.
func (s *Store) checkContext(ctx context.Context, t *runner.Task, a *Artifact) error {
	given := len(a.Recipe.Includes)
	_, err := s.DecideContext(ctx, t, a)
	if answered := a.Recipe.Includes[given:]; len(answered) > 0 {
		said := s.Answers.Images()[a.Key]
		said.Includes = slices.Concat(said.Includes, answered)
		s.Answers.SetImage(a.Key, said)
		s.Answers.Unsaved.Store(true)
	}
	a.checked = err == nil
	return err
}

// DecideContext returns what is to be built, once the user has decided on each secret that the build wants.
func (s *Store) DecideContext(ctx context.Context, t *runner.Task, a *Artifact) (docker.Contents, error) {
	r := &a.Recipe
	for _, path := range r.Includes {
		if !checkout.IsFile(path) && filepath.Base(path) != ".git" {
			return docker.Contents{}, &runner.Failure{
				ID: "bad-path", Summary: s.Shown(path) + " is to be included in the build of " + a.Key + ", and there is no such file.", NeedsInput: true,
				Fix: "Create it, or correct --include-file or its entry in " + config.Name + ". The flag takes one file, relative to " + s.Opts.Dir + ".",
			}
		}
	}
	for {
		contents, err := r.Source().Scan()
		if err != nil {
			return contents, &runner.Failure{
				Summary: "The build context cannot be read.", Where: s.Shown(r.Context.Text), Detail: err.Error(),
				Fix: "Mend that cause, then run again.", NeedsInput: true,
			}
		}
		wanted := undecided(contents.LeftOut, r.Rules.declined)
		if len(wanted) == 0 {
			if !a.checked {
				s.tellOfContext(t, a, contents)
			}
			return contents, nil
		}
		form := secretsForm(a.Key, wanted, r.Source(), s.Shown)
		answers, err := t.Ask(ctx, form)
		if err != nil {
			return docker.Contents{}, err
		} else if slices.Contains(answers, stopForSecret) {
			return docker.Contents{}, &form.Unanswered
		}
		for i, file := range wanted {
			if answers[i] == includeSecret {
				r.Includes = append(slices.Clip(r.Includes), file.Path)
			} else {
				r.Rules.declined = append(r.Rules.declined, file.Path)
			}
		}
	}
}

// undecided lists the files without which the build would fail, or come out wrong.
func undecided(leftOut []docker.LeftOut, declined []string) []docker.LeftOut {
	return slices.DeleteFunc(slices.Clone(leftOut), func(file docker.LeftOut) bool {
		return file.Use < docker.Mixed || slices.Contains(declined, file.Path)
	})
}

const (
	leaveSecretOut = "Build without it"
	stopForSecret  = "Stop here"
	includeSecret  = "Let it into the build"
)

// secretsForm asks about each file, with the safe answer first.
func secretsForm(image string, wanted []docker.LeftOut, source docker.Source, shown func(string) string) runner.Form {
	form := runner.Form{Title: "The build of " + image + " wants a file that may hold secrets"}
	var names, reasons, flags, fixes []string
	for _, file := range wanted {
		name, place := shown(file.Path), fmt.Sprintf("%s:%d", shown(source.Dockerfile), file.Line)
		reason, safe := name+" is "+file.What+", and "+place+" copies it.", leaveSecretOut
		fix := "Or, to build without it, list it in " + shown(source.IgnoreFile()) + "."
		switch file.Use {
		case docker.Named:
			safe, fix = stopForSecret, "Or take it out of the Dockerfile. A RUN can read it without keeping it, through --mount=type=secret and --build-secret."
		case docker.Mixed:
			reason = name + " mixes values that a frontend's build makes public with others, which may be secret."
			fix = "Or move the others to another env file, which then stays out. To build without either kind, list it in " + shown(source.IgnoreFile()) + "."
		}
		form.Fields = append(form.Fields, runner.Field{
			Label: name, Help: reason + " If it ends up in the image, whoever can pull that can read it.", Choices: []string{safe, includeSecret},
		})
		names, reasons, flags = append(names, name), append(reasons, reason), append(flags, "--include-file "+shellescape.Quote(name))
		if !slices.Contains(fixes, fix) {
			fixes = append(fixes, fix)
		}
	}
	form.Unanswered = runner.Failure{
		ID: "secret-in-context", Where: fmt.Sprintf("%s:%d", shown(source.Dockerfile), wanted[0].Line), NeedsInput: true,
		Summary: "The build of " + image + " wants " + prose.Some(names) + ", which may hold secrets.", Detail: strings.Join(reasons, "\n"),
		Fix: "If whoever can pull the image may read that, run again with " + strings.Join(flags, " ") + "\n" + strings.Join(fixes, "\n"),
	}
	return form
}

const listedFiles = 12

// tellOfContext warns only if the image would have had one of the files. The build's log has them all in any case.
func (s *Store) tellOfContext(t *runner.Task, a *Artifact, contents docker.Contents) {
	if len(contents.Ignored) > 0 {
		t.Warn("%s is not included in the build of %s, because %s lists it.", prose.Some(s.ShownAll(contents.Ignored)), a.Key, s.Shown(a.Recipe.Source().IgnoreFile()))
	}
	var names []string
	for _, file := range contents.LeftOut {
		names = append(names, s.Shown(file.Path))
	}
	if len(names) > listedFiles {
		names = append(names[:listedFiles], fmt.Sprintf("and %d more", len(names)-listedFiles))
	}
	line := "Left out of the build of " + a.Key + ", to keep secrets out of the image: " + strings.Join(names, ", ") + ". --include-file PATH lets one in."
	if slices.ContainsFunc(contents.LeftOut, func(file docker.LeftOut) bool { return file.Use != docker.Unused }) {
		t.Warn("%s", line)
	} else if len(names) > 0 {
		t.Log(line)
	}
}
