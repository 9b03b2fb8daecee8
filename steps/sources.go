package steps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

const (
	listedSecrets   = 5
	keepPlaceholder = "(none: keep the placeholder)"
)

// recipe is how an image is built: what the user has set, over what was found.
type recipe struct {
	imageSettings
	found   builds.Recipe
	settled bool
}

func (r recipe) source() docker.Source {
	return docker.Source{
		Dockerfile: r.dockerfile.value, Context: r.context.value, Target: r.target.value, Args: r.args, Secrets: r.secrets,
		// These two fill up while the build runs, and one of them holds saved plans.
		Exclude: []string{"**/" + runner.Folder, "**/.terraform"},
	}
}

// findRecipes works out how to build each image. They are matched together, as one's Dockerfile is seldom another's.
func (u *up) findRecipes(artifacts []*artifact) ([]recipe, error) {
	recipes, wanted := make([]recipe, len(artifacts)), make([]builds.Wanted, len(artifacts))
	var certain []builds.Wanted
	for i, a := range artifacts {
		var err error
		if recipes[i].imageSettings, err = u.settingsOfImage(a.key); err != nil {
			return nil, err
		}
		wanted[i] = builds.Wanted{Hints: a.spec.Hints(), Dockerfile: recipes[i].dockerfile.value, Environment: a.owner.environment()}
		wanted[i].Sidecar = len(a.spec.Slots) > 0 && !slices.ContainsFunc(a.spec.Slots, func(slot project.Slot) bool { return slot.Container == 0 })
		if !a.spec.Chosen {
			wanted[i].Image = a.spec.Name
		}
		if a.spec.Placeholder == "" {
			certain = append(certain, wanted[i])
		}
	}
	found, err := u.catalog.Match(wanted)
	if err != nil {
		return nil, err
	}
	// A placeholder may stand for a program that is not here. It must not cast doubt on the others.
	without := slices.Clone(found)
	if len(certain) < len(wanted) {
		if without, err = u.catalog.Match(certain); err != nil {
			return nil, err
		}
	}
	for i, a := range artifacts {
		if a.spec.Placeholder == "" {
			if found[i].Dockerfile == "" {
				found[i] = without[0]
			}
			without = without[1:]
		}
		r := &recipes[i]
		r.found = found[i]
		var args []docker.Arg
		for _, name := range slices.Sorted(maps.Keys(r.found.ArgValues)) {
			args = append(args, docker.Arg{Name: name, Value: r.found.ArgValues[name]})
		}
		r.imageSettings = r.over(imageSettings{
			dockerfile: chosenBy(u.origin(r.found.DockerfileFrom), r.found.Dockerfile), context: chosenBy(u.origin(r.found.ContextFrom), r.found.Context),
			target: chosenBy(u.origin(r.found.TargetFrom), r.found.Target), args: args, argsFrom: u.origin(r.found.ArgValuesFrom),
		})
	}
	return recipes, nil
}

func (u *up) origin(o builds.Origin) string {
	return cmp.Or(u.where(project.Place{File: o.File, Line: o.Line}), o.Reason)
}

// chooseSources settles how each image that needs building is built, and asks where that is unsure.
func (u *up) chooseSources(ctx context.Context, t *runner.Task) error {
	strays, err := u.checkImageNames(u.stacks, u.imageKeys())
	if err != nil {
		return err
	}
	for _, stray := range strays {
		warnOf(t, stray)
	}
	for _, a := range slices.Clone(u.artifacts) {
		if a.recipe.settled {
			continue
		}
		if u.needsBuild(a) {
			if built, err := u.chooseSource(ctx, t, a); err != nil {
				return err
			} else if !built {
				u.artifacts = slices.DeleteFunc(u.artifacts, func(other *artifact) bool { return other == a })
				a.owner.images = slices.DeleteFunc(a.owner.images, func(img *image) bool { return img.artifact == a })
				continue
			}
		}
		a.recipe.settled = true
		t.Found(append([]runner.Fact{{Label: "Image", Value: a.shownRef(), Source: u.imageSource(a.spec)}}, u.recipeFacts(a.recipe)...)...)
	}
	return nil
}

// chooseSource is false for a placeholder that is to stay.
func (u *up) chooseSource(ctx context.Context, t *runner.Task, a *artifact) (bool, error) {
	for {
		recipes, err := u.findRecipes(u.artifacts)
		if err != nil {
			return false, err
		}
		a.recipe = recipes[slices.Index(u.artifacts, a)]
		doubt := u.doubtAbout(a)
		switch {
		case doubt == nil:
			if err := u.connectEngine(ctx); err != nil {
				return false, err
			}
			return true, u.checkSource(t, a)
		case a.spec.Placeholder != "" && (u.answers.keptPlaceholders[a.key] || u.isSpare(a)):
			return false, nil
		case doubt.Detail == "":
			return false, doubt
		}

		field := runner.Field{Label: a.shownRef(), Choices: strings.Split(doubt.Detail, "\n")}
		said := u.answers.images[a.key]
		title, into := "Which folder is the build context of "+a.key+"?", &said.context
		if a.recipe.dockerfile.value == "" {
			title, into = "Which Dockerfile builds "+a.key+"?", &said.dockerfile
			if a.spec.Placeholder != "" {
				field.Choices = append(field.Choices, keepPlaceholder)
			}
		}
		answer, err := u.askOne(ctx, t, title, field, *doubt)
		if err != nil {
			return false, err
		} else if answer == keepPlaceholder {
			u.answers.keptPlaceholders[a.key] = true
			continue
		}
		*into = choice{u.resolve(answer), answered}
		u.answers.images[a.key] = said
	}
}

// isSpare reports whether the images that the project names leave no Dockerfile for a placeholder's.
func (u *up) isSpare(a *artifact) bool {
	named := slices.DeleteFunc(slices.Clone(u.artifacts), func(other *artifact) bool { return other.spec.Placeholder != "" })
	return a.recipe.dockerfile.value == "" && len(u.catalog.Dockerfiles()) <= len(named)
}

// doubtAbout is nil once an image has a Dockerfile and a context. Its Detail lists the candidates.
func (u *up) doubtAbout(a *artifact) *runner.Failure {
	doubt := func(id, summary, flag string, candidates []string) *runner.Failure {
		choices := u.shownAll(candidates)
		failure := &runner.Failure{
			ID: id, Summary: summary, Where: u.where(a.spec.Place), Detail: strings.Join(choices, "\n"), NeedsInput: true,
			Fix: "Choose one, such as " + flag + " " + shellescape.Quote(a.key+"="+choices[0]),
		}
		if a.spec.Placeholder != "" {
			failure.Fix += "\nOr leave the placeholder in place with --keep-placeholders."
		}
		return failure
	}
	switch r := a.recipe; {
	case r.dockerfile.value == "" && len(r.found.Candidates) == 0:
		return u.noDockerfile(a.spec)
	case r.dockerfile.value == "":
		return doubt("several-dockerfiles", "It is not clear which Dockerfile builds "+a.key+".", "--dockerfile", r.found.Candidates)
	case r.context.value == "":
		return doubt("several-contexts", "It is not clear in which folder "+u.shown(r.dockerfile.value)+" is built.", "--context", r.found.ContextCandidates)
	}
	return nil
}

func (u *up) noDockerfile(spec project.Image) *runner.Failure {
	return &runner.Failure{
		ID: "no-dockerfile", Summary: "No Dockerfile was found for the image " + cmp.Or(spec.Name, spec.Pattern()) + ".", Where: u.where(spec.Place),
		Fix: "Add a Dockerfile to the project, or name one with --dockerfile PATH.", NeedsInput: true,
	}
}

// buildCautions lists what the Dockerfile expects and will not get.
func (u *up) buildCautions(a *artifact) (list []runner.Failure) {
	r := a.recipe
	add := func(id string, names []string, summary, fix string) {
		if len(names) > 0 {
			list = append(list, runner.Failure{ID: id, Where: u.shown(r.dockerfile.value), Summary: fmt.Sprintf(summary, strings.Join(names, ", ")), Fix: fix})
		}
	}
	if r.context.value == r.found.Context {
		add("absent-from-context", r.found.Absent, "It copies %s, which the context lacks.", "If another build makes that, run it first.")
	}
	add("unset-build-args", slices.DeleteFunc(slices.Clone(r.found.Args), func(name string) bool {
		return slices.ContainsFunc(r.args, func(arg docker.Arg) bool { return arg.Name == name })
	}), "These build arguments will be empty: %s.", "Set them with --build-arg, if they are needed.")
	add("unset-build-secrets", slices.DeleteFunc(slices.Clone(r.found.Secrets), func(id string) bool {
		return slices.ContainsFunc(r.secrets, func(secret docker.Secret) bool { return secret.ID == id })
	}), "It mounts secrets that are not set: %s.", "Set them with --build-secret, if they are needed.")
	return list
}

// checkSource catches what would fail the build after something has been created, and warns of secrets in the context.
func (u *up) checkSource(t *runner.Task, a *artifact) error {
	r := a.recipe
	if r.target.value != "" && !slices.ContainsFunc(r.found.Stages, func(stage string) bool { return strings.EqualFold(stage, r.target.value) }) {
		return &runner.Failure{
			ID: "unknown-stage", Where: u.shown(r.dockerfile.value), Summary: r.target.source + " names the stage " + r.target.value + ", which this Dockerfile lacks.",
			Fix: "Use one of its stages: " + cmp.Or(strings.Join(r.found.Stages, ", "), "it names none") + ".", NeedsInput: true,
		}
	}
	source := r.source()
	if err := u.engine.Check(source); err != nil {
		return &runner.Failure{
			ID: "bad-build-settings", Summary: "The image " + a.key + " cannot be built with these settings.", Detail: err.Error(),
			Fix: "Mend that cause, then run again.", NeedsInput: true,
		}
	}
	for _, secret := range r.secrets {
		if secret.Env != "" {
			t.Hide(os.Getenv(secret.Env))
		} else if contents, err := os.ReadFile(secret.File); err == nil && len(contents) < 1<<16 {
			t.Hide(string(contents))
		}
	}
	for _, caution := range u.buildCautions(a) {
		warnOf(t, caution)
	}
	return u.warnOfSecrets(t, source)
}

func (u *up) warnOfSecrets(t *runner.Task, source docker.Source) error {
	contents, err := source.Scan()
	if err != nil {
		return &runner.Failure{
			Summary: "The build context cannot be read.", Where: u.shown(source.Context), Detail: err.Error(),
			Fix: "Mend that cause, then run again.", NeedsInput: true,
		}
	}
	var secrets []string
	for _, name := range contents.Secrets {
		secrets = append(secrets, u.shown(filepath.Join(source.Context, name)))
	}
	for _, name := range contents.VarFiles {
		path := filepath.Join(source.Context, name)
		if slices.ContainsFunc(u.stacks, func(s *stack) bool { return s.root.SetsSensitive(path) }) {
			secrets = append(secrets, u.shown(path))
		}
	}
	// Local state is about to be written, while the build runs.
	for _, s := range u.stacks {
		if _, err := os.Stat(s.localState()); err != nil && s.backend.Type == "local" && source.Includes(s.localState()) {
			secrets = append(secrets, u.shown(s.localState()))
		}
	}
	if len(secrets) > listedSecrets {
		secrets = append(secrets[:listedSecrets], fmt.Sprintf("and %d more", len(secrets)-listedSecrets))
	}
	if len(secrets) > 0 {
		t.Warn("These may hold secrets and would enter the build context: %s. List them in %s.",
			strings.Join(secrets, ", "), u.shown(source.IgnoreFile()))
	}
	return nil
}
