package steps

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

const (
	keepPlaceholder = "(none: keep the placeholder)"
	fromElsewhere   = "(none: I will set its variable)"
)

// chooseSources settles how each image that needs building is built, and asks where that is unsure.
func (u *up) chooseSources(ctx context.Context, t *runner.Task) error {
	strays, err := u.checkImageNames(u.stacks, u.imageKeys())
	if err != nil {
		return err
	}
	for _, stray := range strays {
		warnOf(t, stray)
	}
	var builds bool
	var recipes []recipe // of u.artifacts, until an answer or a dropped image outdates them
	for _, a := range slices.Clone(u.artifacts) {
		if a.recipe.settled {
			continue
		}
		if u.needsBuild(a) {
			if built, err := u.chooseSource(ctx, t, a, &recipes); err != nil {
				return err
			} else if !built {
				u.artifacts = slices.DeleteFunc(u.artifacts, func(other *artifact) bool { return other == a })
				a.owner.images = slices.DeleteFunc(a.owner.images, func(img *image) bool { return img.artifact == a })
				recipes = nil
				continue
			}
			builds = true
		}
		a.recipe.settled = true
		t.Found(append([]runner.Fact{{Label: "Image", Value: a.shownRef(), Source: u.imageSource(a.spec)}}, u.recipeFacts(a.recipe)...)...)
	}
	if builds && u.builder != nil {
		t.Found(u.builderFact())
	}
	return nil
}

// chooseSource is false for a placeholder that is to stay.
func (u *up) chooseSource(ctx context.Context, t *runner.Task, a *artifact, recipes *[]recipe) (built bool, err error) {
	for {
		if *recipes == nil {
			if *recipes, err = u.findRecipes(u.artifacts); err != nil {
				return false, err
			}
		}
		a.recipe = (*recipes)[slices.Index(u.artifacts, a)]
		doubt := u.doubtAbout(a)
		switch {
		case doubt == nil:
			if err := u.connectEngine(ctx); err != nil {
				return false, err
			}
			if err := u.findBuilder(ctx); err != nil {
				return false, err
			}
			return true, u.checkSource(ctx, t, a)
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
			} else if a.spec.Chosen {
				field.Choices = append(field.Choices, fromElsewhere)
			}
		}
		switch answer, err := u.askOne(ctx, t, title, field, *doubt); {
		case err != nil:
			return false, err
		case answer == fromElsewhere:
			return false, doubt // the check then offers to change a setting
		case answer == keepPlaceholder:
			u.answers.keptPlaceholders[a.key] = true
		default:
			*into = choice{u.resolve(answer), answered}
			u.answers.images[a.key], *recipes = said, nil
		}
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
		} else if a.spec.Chosen {
			failure.Fix += "\nOr, for an image from elsewhere, pass --var " + a.spec.Variables[0].Name + "=REFERENCE."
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
