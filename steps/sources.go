package steps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// chooseSources settles how each image that needs building is built, and asks where that is unsure.
func chooseSources(ctx context.Context, t *runner.Task, u *up) error {
	strays, err := checkImageNames(u, u.proj.stacks, u.images.imageKeys())
	if err != nil {
		return err
	}
	for _, stray := range strays {
		preflight.WarnOf(t, stray)
	}
	var builds bool
	var recipes []recipe // of u.artifacts, until an answer or a dropped image outdates them
	for _, a := range slices.Clone(u.images.artifacts) {
		if a.recipe.settled {
			continue
		}
		owner := u.of(a.owner)
		set, err := settingsOfImage(u.proj, a.key)
		isWanted := !keepsStockImage(a.spec.Placeholder, owner.seen.live, u.opts.Rebuild || set.dockerfile.Text != "")
		if err == nil && isWanted && u.images.needsBuild(a) {
			isWanted, err = chooseSource(ctx, t, u, a, &recipes)
			builds = builds || isWanted
		}
		if err != nil {
			return err
		} else if !isWanted {
			u.images.artifacts = slices.DeleteFunc(u.images.artifacts, func(other *artifact) bool { return other == a })
			owner.images = slices.DeleteFunc(owner.images, func(img *image) bool { return img.artifact == a })
			recipes = nil
			continue
		}
		a.recipe.settled = true
		t.Found(append([]runner.Fact{{Label: "Image", Value: a.shownRef(), Source: u.images.imageSource(a.spec)}}, u.images.recipeFacts(a.recipe)...)...)
	}
	if builds && u.images.builder != nil {
		t.Found(u.images.builderFact())
	}
	return nil
}

// keepsStockImage holds for an image such as nginx in a project that is live: it is what someone has chosen to run.
func keepsStockImage(placeholder string, isLive, isAskedFor bool) bool {
	return project.IsStockImage(placeholder) && isLive && !isAskedFor
}

// chooseSource is false for a placeholder that is to stay.
func chooseSource(ctx context.Context, t *runner.Task, u *up, a *artifact, recipes *[]recipe) (built bool, err error) {
	for {
		if *recipes == nil {
			if *recipes, err = u.images.findRecipes(u.images.artifacts); err != nil {
				return false, err
			}
		}
		a.recipe = (*recipes)[slices.Index(u.images.artifacts, a)]
		doubt := u.images.doubtAbout(a)
		switch {
		case doubt == nil && u.images.missingBuildValues(a) != nil:
			if err := u.images.askBuildValues(ctx, t, a, *u.images.missingBuildValues(a)); err != nil {
				return false, err
			}
			*recipes = nil
			continue
		case doubt == nil:
			if err := u.images.connectEngine(ctx); err != nil {
				return false, err
			}
			if err := u.images.findBuilder(ctx); err != nil {
				return false, err
			}
			return true, u.images.checkSource(ctx, t, a)
		case a.spec.Placeholder != "" && (u.answers.keptPlaceholders[a.key] || u.images.isSpare(a)):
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
		switch answer, err := askOne(ctx, t, u.proj, title, field, *doubt); {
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

// checkImageNames catches a mistyped name, whose settings would otherwise be
// passed over in favour of a guess. In tfhatch.yaml it may be another root's image.
func checkImageNames(u *up, stacks []*root0, keys []string) (strays []runner.Failure, err error) {
	if slices.ContainsFunc(u.deployers(), func(d *deployer) bool { return !d.isRead() }) {
		return nil, nil
	}
	for _, s := range stacks {
		if s.module.HasUnreadParts() || slices.ContainsFunc(s.wantedImages(), func(img project.Image) bool { return img.Name == "" && !u.offline }) {
			return nil, nil // more images may yet show
		}
		for _, img := range s.wantedImages() {
			keys = append(keys, img.Name)
		}
	}
	fix := "Use one of its images' names: " + cmp.Or(strings.Join(slices.Compact(slices.Sorted(slices.Values(keys))), ", "), "it has none") + "."
	for _, text := range u.opts.ImageRefs {
		if !strings.Contains(text, "=") {
			return nil, &runner.Failure{ID: "bad-flag", Summary: "--image must be IMAGE=REFERENCE.", Fix: fix, NeedsInput: true}
		}
	}
	for _, name := range namesInFlags(u.proj) {
		if !slices.Contains(keys, name) {
			return nil, &runner.Failure{
				ID: "unknown-image", Summary: fmt.Sprintf("A flag names the image %s, which this project does not supply.", name), Fix: fix, NeedsInput: true,
			}
		}
	}
	// Settings may be for a root or an environment that this run leaves out.
	images, hasAllRoots := map[string]config.Image{}, len(stacks) == len(u.all)
	if hasAllRoots && len(u.main.entries()) <= 1 {
		maps.Copy(images, u.config.Images)
	}
	if hasAllRoots || (len(u.leftAlone) == 0 && !u.rootWasNamed()) {
		maps.Copy(images, u.ownImages())
	}
	// With a workload that is switched off, the settings may be for its image.
	isCertain := !slices.ContainsFunc(stacks, func(s *root0) bool { return len(s.module.SwitchedOff) > 0 })
	guessed := slices.IndexFunc(u.images.artifacts, func(a *artifact) bool { return isCertain && u.images.needsBuild(a) && !hasSettings(u.proj, a.key) })
	for _, name := range slices.Sorted(maps.Keys(images)) {
		if slices.Contains(keys, name) {
			continue
		}
		stray := runner.Failure{
			ID: "unknown-image", Where: u.Where(diag.Place{File: u.config.Path, Line: images[name].Line}),
			Summary: fmt.Sprintf("There is no image %s here, so its settings are not used.", name), Fix: fix,
		}
		if guessed >= 0 {
			stray.Summary = fmt.Sprintf("There is no image %s here, and %s, which these settings may be meant for, would be built without them.", name, u.images.artifacts[guessed].key)
			if stray.Fix, stray.NeedsInput = fix+" If they are left over, remove them.", true; !u.offline {
				return nil, &stray
			}
		}
		strays = append(strays, stray)
	}
	return strays, nil
}
