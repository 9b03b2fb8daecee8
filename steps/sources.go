package steps

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

const listedSecrets = 5

// chooseSource settles an image's Dockerfile and context, and warns of secrets in it.
func (u *up) chooseSource(ctx context.Context, t *runner.Task, img *image, all []*image) error {
	dockerfile, err := u.chosenPath("--dockerfile", u.opts.Dockerfiles, img, false)
	if err == nil && dockerfile == "" {
		dockerfile, err = u.findDockerfile(ctx, t, img, all)
	}
	if err != nil {
		return err
	}
	buildContext, err := u.chosenPath("--context", u.opts.Contexts, img, true)
	if err == nil && buildContext == "" {
		buildContext, err = project.ContextFor(dockerfile, u.opts.Dir)
	}
	if err != nil {
		return err
	}
	// These two fill up while the build runs, and one of them holds saved plans.
	img.source = docker.Source{Dockerfile: dockerfile, Context: buildContext, Exclude: []string{"**/" + runner.Folder, "**/.terraform"}}
	return u.warnOfSecrets(t, img.source)
}

// chosenPath returns what a flag says for an image, or "".
func (u *up) chosenPath(flag string, values []string, img *image, wantFolder bool) (string, error) {
	var chosen string
	for _, value := range values {
		name, path, named := strings.Cut(value, "=")
		if named && name == img.key {
			chosen = path
			break
		} else if !named {
			chosen = value
		}
	}
	if chosen == "" {
		return "", nil
	}
	if info, err := os.Stat(u.resolve(chosen)); err != nil || info.IsDir() != wantFolder {
		kind := "file"
		if wantFolder {
			kind = "folder"
		}
		return "", &runner.Failure{
			ID: "bad-path", Summary: fmt.Sprintf("%s names %s, and there is no such %s.", flag, chosen, kind),
			Fix: "Give a path relative to " + u.opts.Dir + ".", NeedsInput: true,
		}
	}
	return u.resolve(chosen), nil
}

// checkNamedImages catches a mistyped name in --dockerfile or --context, which
// would otherwise be passed over in favour of a guess.
func (u *up) checkNamedImages(images []*image) error {
	if len(u.root.Unresolved) > 0 || len(u.root.UnreadModules) > 0 {
		return nil // more images may yet show
	}
	var keys []string
	for _, img := range images {
		keys = append(keys, img.key)
	}
	for _, value := range slices.Concat(u.opts.Dockerfiles, u.opts.Contexts) {
		if name, _, named := strings.Cut(value, "="); named && !slices.Contains(keys, name) {
			return &runner.Failure{
				ID: "unknown-image", Summary: fmt.Sprintf("%s names an image that this project does not supply.", value), NeedsInput: true,
				Fix: "Use one of its images' names: " + cmp.Or(strings.Join(keys, ", "), "it has none") + ".",
			}
		}
	}
	return nil
}

func (u *up) dockerfileCandidates() []string { return project.FindDockerfiles(u.opts.Dir) }

func (u *up) findDockerfile(ctx context.Context, t *runner.Task, img *image, all []*image) (string, error) {
	candidates := u.dockerfileCandidates()
	if len(candidates) == 0 {
		return "", u.noDockerfile(img.Image)
	}
	// A workload's name says nothing of which of its several images a Dockerfile builds.
	spec := img.Image
	spec.Users = slices.DeleteFunc(slices.Clone(spec.Users), func(user string) bool {
		return slices.ContainsFunc(all, func(other *image) bool { return other != img && slices.Contains(other.Users, user) })
	})
	if match := project.MatchDockerfile(spec, candidates, len(all) == 1); match != "" {
		return match, nil
	}
	choices := u.shownAll(candidates)
	answers, err := t.Ask(ctx, runner.Form{
		Title:  "Which Dockerfile builds " + img.key + "?",
		Fields: []runner.Field{{Label: img.shownRef(), Choices: choices}},
		Unanswered: runner.Failure{
			ID: "several-dockerfiles", Summary: "It is not clear which Dockerfile builds " + img.key + ".", Where: u.where(img.Place),
			Detail: strings.Join(choices, "\n"), Fix: fmt.Sprintf("Choose one, such as --dockerfile %s=%s", img.key, choices[0]),
		},
	})
	if err != nil {
		return "", err
	}
	return u.resolve(answers[0]), nil
}

func (u *up) noDockerfile(spec project.Image) error {
	return &runner.Failure{
		ID: "no-dockerfile", Summary: "No Dockerfile was found for the image " + spec.Name() + ".", Where: u.where(spec.Place),
		Fix: "Add a Dockerfile to the project, or name one with --dockerfile PATH.", NeedsInput: true,
	}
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
		if path := filepath.Join(source.Context, name); u.root.SetsSensitive(path) {
			secrets = append(secrets, u.shown(path))
		}
	}
	// Local state is about to be written, while the build runs.
	state := filepath.Join(u.rootDir, "terraform.tfstate")
	if u.inputs.Workspace != "default" {
		state = filepath.Join(u.rootDir, "terraform.tfstate.d", u.inputs.Workspace, "terraform.tfstate")
	}
	if _, err := os.Stat(state); err != nil && u.backend.Type == "local" && source.Includes(state) {
		secrets = append(secrets, u.shown(state))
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
