package steps

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// settingsOfImage layers the answers, the flags and tfhatch.yaml.
func settingsOfImage(u *proj, name string) (imageSettings, error) {
	flags, err := imageFlags(u, name)
	if err != nil {
		return flags, err
	}
	all := u.answers.images[name].over(flags.over(savedImageSettings(u, name)))
	for _, path := range []struct {
		sourced.Value
		kind string
	}{{all.dockerfile, "file"}, {all.context, "folder"}} {
		if path.Text != "" && checkout.KindOf(path.Text) != path.kind {
			return all, &runner.Failure{
				ID: "bad-path", Summary: fmt.Sprintf("%s names %s, and there is no such %s.", path.Source, u.Shown(path.Text), path.kind),
				Fix: "Give a path relative to " + baseOf(u, path.Value) + ".", NeedsInput: true,
			}
		}
	}
	return all, nil
}

func baseOf(u *proj, path sourced.Value) string {
	if strings.HasPrefix(path.Source, "--") {
		return u.opts.Dir
	}
	return filepath.Dir(u.config.Path)
}

// savedImageSettings lays the environment's own over those that are for all.
func savedImageSettings(u *proj, name string) imageSettings {
	common := u.config.Images[name]
	inDoubt, _ := argumentsInDoubt(u, name)
	common.Args = slices.DeleteFunc(slices.Clone(common.Args), func(arg config.Arg) bool { return slices.Contains(inDoubt, arg) })
	return settingsIn(u, u.ownImages()[name]).over(settingsIn(u, common))
}

func settingsIn(u *proj, entry config.Image) imageSettings {
	saved := imageSettings{
		dockerfile: u.fromConfig(entry.Dockerfile), context: u.fromConfig(entry.Context), target: u.fromConfig(entry.Target),
		unsavedArgs: entry.SecretArgs,
	}
	source := u.Where(diag.Place{File: u.config.Path, Line: entry.Line})
	for _, arg := range entry.Args {
		saved.args, saved.argsFrom = append(saved.args, docker.Arg(arg)), source
	}
	for _, secret := range entry.Secrets {
		saved.secrets, saved.secretsFrom = append(saved.secrets, docker.Secret(secret)), source
	}
	for _, file := range entry.IncludeFiles {
		saved.includes = append(saved.includes, file.Value)
	}
	return saved
}

func imageFlags(u *proj, name string) (imageSettings, error) {
	flags := imageSettings{
		dockerfile: flagFor(name, "--dockerfile", u.opts.Dockerfiles),
		context:    flagFor(name, "--context", u.opts.Contexts), target: flagFor(name, "--build-target", u.opts.BuildTargets),
	}
	for _, path := range []*sourced.Value{&flags.dockerfile, &flags.context} {
		if path.Text != "" {
			path.Text = u.Resolve(path.Text)
		}
	}
	for _, path := range u.opts.IncludeFiles {
		flags.includes = append(flags.includes, u.Resolve(path))
	}
	badFlag := func(flag string, err error) error {
		return &runner.Failure{ID: "bad-flag", Summary: fmt.Sprintf("%s is not valid: %v.", flag, err), Fix: "See tfhatch --help.", NeedsInput: true}
	}
	for _, text := range u.opts.BuildArgs {
		image, rest := cutImageName(text)
		if arg, err := parseArg(rest); err != nil {
			return flags, badFlag("--build-arg", err)
		} else if image == "" || image == name {
			flags = imageSettings{args: []docker.Arg{arg}, argsFrom: "--build-arg"}.over(flags)
		}
	}
	for _, text := range u.opts.BuildSecrets {
		image, rest := cutImageName(text)
		if secret, err := parseSecret(u, rest); err != nil {
			return flags, badFlag("--build-secret", err)
		} else if image == "" || image == name {
			flags = imageSettings{secrets: []docker.Secret{secret}, secretsFrom: "--build-secret"}.over(flags)
		}
	}
	return flags, nil
}

// flagFor returns what a flag of the form [IMAGE=]VALUE says for an image.
func flagFor(image, flag string, values []string) (chosen sourced.Value) {
	for _, text := range values {
		name, value, named := strings.Cut(text, "=")
		if named && name == image {
			return sourced.By(flag, value)
		} else if !named {
			chosen = sourced.By(flag, text)
		}
	}
	return chosen
}

// cutImageName takes the IMAGE: off the front of NAME=VALUE.
func cutImageName(text string) (image, rest string) {
	if image, rest, found := strings.Cut(text, ":"); found && !strings.Contains(image, "=") {
		return image, rest
	}
	return "", text
}

func parseArg(text string) (docker.Arg, error) {
	name, value, named := strings.Cut(text, "=")
	if !named || name == "" {
		return docker.Arg{}, errors.New("an argument is NAME=VALUE")
	}
	return docker.Arg{Name: name, Value: value}, nil
}

// parseSecret does not repeat a wrong text, which may be the secret itself.
func parseSecret(u *proj, text string) (docker.Secret, error) {
	id, source, _ := strings.Cut(text, ",")
	id, hasID := strings.CutPrefix(id, "id=")
	switch kind, value, _ := strings.Cut(source, "="); {
	case !hasID || id == "" || value == "":
	case kind == "src" || kind == "source":
		return docker.Secret{ID: id, File: u.Resolve(value)}, nil
	case kind == "env":
		return docker.Secret{ID: id, Env: value}, nil
	}
	return docker.Secret{}, errors.New("a secret is id=ID,src=FILE or id=ID,env=VARIABLE")
}

func namesInFlags(u *proj) (names []string) {
	for _, text := range slices.Concat(u.opts.Dockerfiles, u.opts.Contexts, u.opts.BuildTargets, u.opts.ImageRefs) {
		if name, _, named := strings.Cut(text, "="); named {
			names = append(names, name)
		}
	}
	for _, text := range slices.Concat(u.opts.BuildArgs, u.opts.BuildSecrets) {
		if name, _ := cutImageName(text); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// hasSettings reports whether tfhatch.yaml or a flag names the image.
func hasSettings(u *proj, key string) bool {
	_, forAll := u.config.Images[key]
	_, own := u.ownImages()[key]
	return forAll || own || slices.Contains(namesInFlags(u), key)
}

// argumentsInDoubt lists an image's build arguments at the top of tfhatch.yaml that may be another environment's, for
// a run that is for a new one. Format 1 had no other place for them, so they are in doubt wherever it described just one.
func argumentsInDoubt(u *proj, image string) (args []config.Arg, owner string) {
	if u.env.stored != nil || len(u.env.open) > 0 || u.main.dir == "" {
		return nil, ""
	}
	others := environments(u.bareRoot(u.rootDir()))
	if len(others) == 0 && u.env.name.Text != "" {
		others = u.config.Environments
	}
	for _, arg := range u.config.Images[image].Args {
		if name := ownerOfArgument(others, image, arg); name != "" {
			args, owner = append(args, arg), name
		}
	}
	return args, owner
}

// ownerOfArgument is the only unnamed environment, or one that took a copy of the argument when it got its name.
func ownerOfArgument(environments []config.Environment, image string, arg config.Arg) string {
	if unnamed := slices.DeleteFunc(slices.Clone(environments), isNamed); len(unnamed) == 1 {
		return unnamed[0].Name
	}
	for _, e := range environments {
		if slices.Contains(e.Images[image].Args, arg) {
			return e.Name
		}
	}
	return ""
}

func spellSecrets(u *proj, secrets []docker.Secret) string {
	var words []string
	for _, secret := range secrets {
		if secret.Env != "" {
			words = append(words, "id="+secret.ID+",env="+secret.Env)
		} else {
			words = append(words, "id="+secret.ID+",src="+u.Shown(secret.File))
		}
	}
	return shellescape.QuoteCommand(words)
}

// spellArgs is for showing, so it leaves out a secret's value.
func spellArgs(args []docker.Arg) string {
	var words []string
	for _, arg := range withoutSecrets(args) {
		words = append(words, arg.Name+"="+arg.Value)
	}
	return shellescape.QuoteCommand(words)
}
