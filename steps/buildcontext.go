package steps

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
	private  []string // the files that it takes secrets from or writes them to, whatever they are called
	declined []string // those that the build may want, and that the user has chosen to do without
}

func (u *store) contextRules() contextRules { return contextRules{private: privateFiles(u.proj)} }

func (r recipe) source() docker.Source {
	return docker.Source{
		Dockerfile: r.dockerfile.Text, Context: r.context.Text, Target: r.target.Text, Args: r.args, Secrets: r.secrets, Platform: r.platform, Builder: r.builder,
		Private: r.rules.private, Include: r.includes,
		// The run itself writes these. The folders hold saved plans, copies of var files and the backend's credentials.
		WorkFolders: []string{runner.Folder, ".terraform", ".terragrunt-cache", ".terragrunt-stack"}, Incidental: []string{".terraform.lock.hcl", config.Name},
	}
}

// checkContext settles the context before anything is created, and keeps the answers for tfhatch.yaml.
func (u *store) checkContext(ctx context.Context, t *runner.Task, a *artifact) error {
	given := len(a.recipe.includes)
	_, err := u.settleContext(ctx, t, a)
	if answered := a.recipe.includes[given:]; len(answered) > 0 {
		said := u.answers.images[a.key]
		said.includes = slices.Concat(said.includes, answered)
		u.answers.images[a.key], u.answers.unsaved = said, true
	}
	a.checked = err == nil
	return err
}

// settleContext returns what is to be built, once the user has decided on each secret that the build wants.
func (u *store) settleContext(ctx context.Context, t *runner.Task, a *artifact) (docker.Contents, error) {
	r := &a.recipe
	for _, path := range r.includes {
		if !checkout.IsFile(path) && filepath.Base(path) != ".git" {
			return docker.Contents{}, &runner.Failure{
				ID: "bad-path", Summary: u.Shown(path) + " is to be included in the build of " + a.key + ", and there is no such file.", NeedsInput: true,
				Fix: "Create it, or correct --include-file or its entry in " + config.Name + ". The flag takes one file, relative to " + u.opts.Dir + ".",
			}
		}
	}
	for {
		contents, err := r.source().Scan()
		if err != nil {
			return contents, &runner.Failure{
				Summary: "The build context cannot be read.", Where: u.Shown(r.context.Text), Detail: err.Error(),
				Fix: "Mend that cause, then run again.", NeedsInput: true,
			}
		}
		wanted := undecided(contents.LeftOut, r.rules.declined)
		if len(wanted) == 0 {
			if !a.checked {
				u.tellOfContext(t, a, contents)
			}
			return contents, nil
		}
		form := secretsForm(a.key, wanted, r.source(), u.Shown)
		answers, err := t.Ask(ctx, form)
		if err != nil {
			return docker.Contents{}, err
		} else if slices.Contains(answers, stopForSecret) {
			return docker.Contents{}, &form.Unanswered
		}
		for i, file := range wanted {
			if answers[i] == includeSecret {
				r.includes = append(slices.Clip(r.includes), file.Path)
			} else {
				r.rules.declined = append(r.rules.declined, file.Path)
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
func (u *store) tellOfContext(t *runner.Task, a *artifact, contents docker.Contents) {
	if len(contents.Ignored) > 0 {
		t.Warn("%s is not included in the build of %s, because %s lists it.", prose.Some(u.ShownAll(contents.Ignored)), a.key, u.Shown(a.recipe.source().IgnoreFile()))
	}
	var names []string
	for _, file := range contents.LeftOut {
		names = append(names, u.Shown(file.Path))
	}
	if len(names) > listedFiles {
		names = append(names[:listedFiles], fmt.Sprintf("and %d more", len(names)-listedFiles))
	}
	line := "Left out of the build of " + a.key + ", to keep secrets out of the image: " + strings.Join(names, ", ") + ". --include-file PATH lets one in."
	if slices.ContainsFunc(contents.LeftOut, func(file docker.LeftOut) bool { return file.Use != docker.Unused }) {
		t.Warn("%s", line)
	} else if len(names) > 0 {
		t.Log(line)
	}
}
