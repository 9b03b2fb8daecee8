package steps

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// imageSettings say how to build one image. Their paths are absolute.
type imageSettings struct {
	dockerfile, context, target sourced.Value
	args                        []docker.Arg
	unsavedArgs                 []string // the names of secret ones that a save has left out
	secrets                     []docker.Secret
	includes                    []string // files that enter the context although they look secret
	argsFrom, secretsFrom       string
	// Set by an answer, which takes the place of what the layers below have, even with nothing.
	replacesArgs, replacesSecrets bool
}

func (i imageSettings) over(lower imageSettings) imageSettings {
	if i.replacesArgs {
		lower.args = nil
	}
	if i.replacesSecrets {
		lower.secrets = nil
	}
	lower.args = slices.DeleteFunc(slices.Clone(lower.args), func(old docker.Arg) bool {
		return slices.ContainsFunc(i.args, func(arg docker.Arg) bool { return arg.Name == old.Name })
	})
	lower.secrets = slices.DeleteFunc(slices.Clone(lower.secrets), func(old docker.Secret) bool {
		return slices.ContainsFunc(i.secrets, func(secret docker.Secret) bool { return secret.ID == old.ID })
	})
	return imageSettings{
		dockerfile: cmp.Or(i.dockerfile, lower.dockerfile),
		context:    cmp.Or(i.context, lower.context), target: cmp.Or(i.target, lower.target),
		args: append(lower.args, i.args...), secrets: append(lower.secrets, i.secrets...),
		includes:    slices.Compact(slices.Sorted(slices.Values(slices.Concat(lower.includes, i.includes)))),
		unsavedArgs: slices.Concat(lower.unsavedArgs, i.unsavedArgs),
		argsFrom:    cmp.Or(i.argsFrom, lower.argsFrom), secretsFrom: cmp.Or(i.secretsFrom, lower.secretsFrom),
	}
}

// settingsOfImage layers the answers, the flags and tfhatch.yaml.
func (u *up) settingsOfImage(name string) (imageSettings, error) {
	flags, err := u.imageFlags(name)
	if err != nil {
		return flags, err
	}
	all := u.answers.images[name].over(flags.over(u.savedImageSettings(name)))
	for _, path := range []struct {
		sourced.Value
		kind string
	}{{all.dockerfile, "file"}, {all.context, "folder"}} {
		if path.Text != "" && checkout.KindOf(path.Text) != path.kind {
			return all, &runner.Failure{
				ID: "bad-path", Summary: fmt.Sprintf("%s names %s, and there is no such %s.", path.Source, u.Shown(path.Text), path.kind),
				Fix: "Give a path relative to " + u.baseOf(path.Value) + ".", NeedsInput: true,
			}
		}
	}
	return all, nil
}

func (u *up) baseOf(path sourced.Value) string {
	if strings.HasPrefix(path.Source, "--") {
		return u.opts.Dir
	}
	return filepath.Dir(u.config.Path)
}

// savedImageSettings lays the environment's own over those that are for all.
func (u *up) savedImageSettings(name string) imageSettings {
	common := u.config.Images[name]
	inDoubt, _ := u.argumentsInDoubt(name)
	common.Args = slices.DeleteFunc(slices.Clone(common.Args), func(arg config.Arg) bool { return slices.Contains(inDoubt, arg) })
	return u.settingsIn(u.ownImages()[name]).over(u.settingsIn(common))
}

func (u *up) ownImages() map[string]config.Image {
	if u.env.stored == nil {
		return nil
	}
	return u.env.stored.Images
}

func (u *up) settingsIn(entry config.Image) imageSettings {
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

func (i imageSettings) hasArg(name string) bool {
	return slices.ContainsFunc(i.args, func(arg docker.Arg) bool { return arg.Name == name })
}

func (u *up) imageFlags(name string) (imageSettings, error) {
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
		if secret, err := u.parseSecret(rest); err != nil {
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
func (u *up) parseSecret(text string) (docker.Secret, error) {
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

func (u *up) namesInFlags() (names []string) {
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

// claimedImages lists those for which a Dockerfile is named.
func (u *up) claimedImages() (names []string) {
	for _, images := range []map[string]config.Image{u.config.Images, u.ownImages()} {
		for name, entry := range images {
			if entry.Dockerfile.Value != "" {
				names = append(names, name)
			}
		}
	}
	for _, text := range u.opts.Dockerfiles {
		if name, _, named := strings.Cut(text, "="); named {
			names = append(names, name)
		}
	}
	return names
}

// canBuild reports whether there is any Dockerfile, found or named.
func (u *up) canBuild() bool {
	return len(u.catalog.Dockerfiles())+len(u.opts.Dockerfiles)+len(u.claimedImages()) > 0
}

// checkImageNames catches a mistyped name, whose settings would otherwise be
// passed over in favour of a guess. In tfhatch.yaml it may be another root's image.
func (u *up) checkImageNames(stacks []*stack, keys []string) (strays []runner.Failure, err error) {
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
	for _, name := range u.namesInFlags() {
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
	isCertain := !slices.ContainsFunc(stacks, func(s *stack) bool { return len(s.module.SwitchedOff) > 0 })
	guessed := slices.IndexFunc(u.artifacts, func(a *artifact) bool { return isCertain && u.needsBuild(a) && !u.hasSettings(a.key) })
	for _, name := range slices.Sorted(maps.Keys(images)) {
		if slices.Contains(keys, name) {
			continue
		}
		stray := runner.Failure{
			ID: "unknown-image", Where: u.Where(diag.Place{File: u.config.Path, Line: images[name].Line}),
			Summary: fmt.Sprintf("There is no image %s here, so its settings are not used.", name), Fix: fix,
		}
		if guessed >= 0 {
			stray.Summary = fmt.Sprintf("There is no image %s here, and %s, which these settings may be meant for, would be built without them.", name, u.artifacts[guessed].key)
			if stray.Fix, stray.NeedsInput = fix+" If they are left over, remove them.", true; !u.offline {
				return nil, &stray
			}
		}
		strays = append(strays, stray)
	}
	return strays, nil
}

// hasSettings reports whether tfhatch.yaml or a flag names the image.
func (u *up) hasSettings(key string) bool {
	_, forAll := u.config.Images[key]
	_, own := u.ownImages()[key]
	return forAll || own || slices.Contains(u.namesInFlags(), key)
}
