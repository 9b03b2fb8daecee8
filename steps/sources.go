package steps

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// chooseSources settles how each image that needs building is built, and asks where that is unsure.
func (u *up) chooseSources(ctx context.Context, t *runner.Task) error {
	strays, err := u.checkImageNames(u.stacks, u.imageKeys())
	if err != nil {
		return err
	}
	for _, stray := range strays {
		preflight.WarnOf(t, stray)
	}
	var builds bool
	var recipes []recipe // of u.artifacts, until an answer or a dropped image outdates them
	for _, a := range slices.Clone(u.artifacts) {
		if a.recipe.settled {
			continue
		}
		set, err := u.settingsOfImage(a.key)
		isWanted := !keepsStockImage(a.spec.Placeholder, a.owner.seen.live, u.opts.Rebuild || set.dockerfile.Text != "")
		if err == nil && isWanted && u.needsBuild(a) {
			isWanted, err = u.chooseSource(ctx, t, a, &recipes)
			builds = builds || isWanted
		}
		if err != nil {
			return err
		} else if !isWanted {
			u.artifacts = slices.DeleteFunc(u.artifacts, func(other *artifact) bool { return other == a })
			a.owner.images = slices.DeleteFunc(a.owner.images, func(img *image) bool { return img.artifact == a })
			recipes = nil
			continue
		}
		a.recipe.settled = true
		t.Found(append([]runner.Fact{{Label: "Image", Value: a.shownRef(), Source: u.imageSource(a.spec)}}, u.recipeFacts(a.recipe)...)...)
	}
	if builds && u.builder != nil {
		t.Found(u.builderFact())
	}
	return nil
}

// keepsStockImage holds for an image such as nginx in a project that is live: it is what someone has chosen to run.
func keepsStockImage(placeholder string, isLive, isAskedFor bool) bool {
	return project.IsStockImage(placeholder) && isLive && !isAskedFor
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
		case doubt == nil && u.missingBuildValues(a) != nil:
			if err := u.askBuildValues(ctx, t, a, *u.missingBuildValues(a)); err != nil {
				return false, err
			}
			*recipes = nil
			continue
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
		said, none := u.answers.images[a.key], ""
		title, into := "Which folder is the build context of "+a.key+"?", &said.context
		if a.recipe.dockerfile.Text == "" {
			title, into = "Which Dockerfile builds "+a.key+"?", &said.dockerfile
			switch {
			case a.spec.Placeholder != "":
				none = "(none: keep " + a.spec.Placeholder + ")"
			case a.spec.Chosen:
				none = "(none: I will set its variable)"
			case a.recipe.found.OtherTool != "":
				none = "(none: stop here)"
			}
			// Enter alone must not take a Dockerfile that the project speaks against.
			if doubt.ID != "several-dockerfiles" {
				field.Help, field.Choices = doubt.Summary, slices.Insert(field.Choices, 0, none)
			} else if none != "" {
				field.Choices = append(field.Choices, none)
			}
		}
		switch answer, err := u.askOne(ctx, t, title, field, *doubt); {
		case err != nil:
			return false, err
		case answer == none && a.spec.Placeholder != "":
			u.answers.keptPlaceholders[a.key] = true
		case answer == none:
			return false, doubt // the check then offers to change a setting
		default:
			*into = sourced.Value{Text: u.Resolve(answer), Source: answered}
			u.answers.images[a.key], *recipes = said, nil
		}
	}
}

// isSpare reports whether the images that the project names leave no Dockerfile for a placeholder's.
func (u *up) isSpare(a *artifact) bool {
	named := slices.DeleteFunc(slices.Clone(u.artifacts), func(other *artifact) bool { return other.spec.Placeholder != "" })
	return a.recipe.dockerfile.Text == "" && len(u.catalog.Dockerfiles()) <= len(named)
}

// doubtAbout is nil once an image has a Dockerfile and a context. Its Detail lists the candidates.
func (u *up) doubtAbout(a *artifact) *runner.Failure {
	doubt := func(id, summary, flag string, candidates []string) *runner.Failure {
		choices := u.ShownAll(candidates)
		failure := &runner.Failure{
			ID: id, Summary: summary, Where: u.Where(a.spec.Place), Detail: strings.Join(choices, "\n"), NeedsInput: true,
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
	case r.dockerfile.Text == "" && r.found.OtherTool != "":
		return u.builtWithoutDockerfile(a)
	case r.dockerfile.Text == "" && len(r.found.Candidates) == 0:
		return u.noDockerfile(a.spec)
	case r.dockerfile.Text == "" && project.IsStockImage(a.spec.Placeholder):
		summary := a.key + " runs " + a.spec.Placeholder + ", which may be meant to stay, and nothing shows that a Dockerfile here is to replace it."
		failure := doubt("stock-image", summary, "--dockerfile", r.found.Candidates)
		failure.NeedsInput = !u.isSpare(a) // a run then keeps it unasked
		failure.Fix = "To run " + a.spec.Placeholder + ", pass --keep-placeholders.\nTo replace it, name its Dockerfile with --dockerfile " + shellescape.Quote(a.key+"=PATH") + "."
		return failure
	case r.dockerfile.Text == "":
		return doubt("several-dockerfiles", "It is not clear which Dockerfile builds "+a.key+".", "--dockerfile", r.found.Candidates)
	case r.context.Text == "":
		return doubt("several-contexts", "It is not clear in which folder "+u.Shown(r.dockerfile.Text)+" is built.", "--context", r.found.ContextCandidates)
	}
	return nil
}

func (u *up) builtWithoutDockerfile(a *artifact) *runner.Failure {
	found := a.recipe.found
	failure := &runner.Failure{
		ID: "built-without-dockerfile", Where: u.origin(found.OtherToolFrom), Detail: strings.Join(u.ShownAll(found.Candidates), "\n"), NeedsInput: true,
		Summary: u.origin(found.OtherToolFrom) + " builds " + a.key + " with " + found.OtherTool + ", and tfhatch builds only from a Dockerfile.",
		Fix:     "Name a Dockerfile that builds it, with --dockerfile " + shellescape.Quote(a.key+"=PATH") + ".\n",
	}
	switch {
	case a.spec.Placeholder != "":
		failure.Fix += "Or leave the placeholder in place with --keep-placeholders."
	case a.spec.Chosen:
		failure.Fix += "Or push it with " + found.OtherTool + ", and pass --var " + a.spec.Variables[0].Name + "=REFERENCE."
	default:
		failure.Fix += "Or create its repository and push it with " + found.OtherTool + " first: an image that is in the registry is not built."
	}
	if len(found.Candidates) == 0 {
		failure.ID = "no-dockerfile"
	}
	return failure
}

func (u *up) noDockerfile(spec project.Image) *runner.Failure {
	return &runner.Failure{
		ID: "no-dockerfile", Summary: "No Dockerfile was found for the image " + cmp.Or(spec.Name, spec.Pattern()) + ".", Where: u.Where(spec.Place),
		Fix: "Add a Dockerfile to the project, or name one with --dockerfile PATH.", NeedsInput: true,
	}
}
