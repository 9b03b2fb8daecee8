package images

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// SettingsOfImage layers the answers, the flags and tfhatch.yaml.
func SettingsOfImage(p *discover.Project, name string) (discover.ImageSettings, error) {
	flags, err := ImageFlags(p, name)
	if err != nil {
		return flags, err
	}
	all := p.Answers.Images()[name].Over(flags.Over(savedImageSettings(p, name)))
	for _, path := range []struct {
		sourced.Value
		kind string
	}{{all.Dockerfile, "file"}, {all.Context, "folder"}} {
		if path.Text != "" && checkout.KindOf(path.Text) != path.kind {
			base := filepath.Dir(p.Config.Path)
			if strings.HasPrefix(path.Source, "--") {
				base = p.Opts.Dir
			}
			return all, &runner.Failure{
				ID: "bad-path", Summary: fmt.Sprintf("%s names %s, and there is no such %s.", path.Source, p.Shown(path.Text), path.kind),
				Fix: "Give a path relative to " + base + ".", NeedsInput: true,
			}
		}
	}
	return all, nil
}

// savedImageSettings lays the environment's own over those that are for all.
func savedImageSettings(p *discover.Project, name string) discover.ImageSettings {
	common := p.Config.Images[name]
	inDoubt, _ := ArgumentsInDoubt(p, name)
	common.Args = lists.Without(common.Args, inDoubt)
	return SettingsIn(p, p.OwnImages()[name]).Over(SettingsIn(p, common))
}

func SettingsIn(p *discover.Project, entry config.Image) discover.ImageSettings {
	saved := discover.ImageSettings{
		Dockerfile: p.FromConfig(entry.Dockerfile), Context: p.FromConfig(entry.Context), Target: p.FromConfig(entry.Target),
		UnsavedArgs: entry.SecretArgs,
	}
	source := p.ConfigLine(entry.Line)
	for _, arg := range entry.Args {
		saved.Args, saved.ArgsFrom = append(saved.Args, docker.Arg(arg)), source
	}
	for _, mounted := range entry.Secrets {
		saved.Secrets, saved.SecretsFrom = append(saved.Secrets, docker.Secret(mounted)), source
	}
	saved.Includes = discover.ValuesOf(entry.IncludeFiles)
	return saved
}

func ImageFlags(p *discover.Project, name string) (discover.ImageSettings, error) {
	flags := discover.ImageSettings{
		Dockerfile: flagFor(name, "--dockerfile", p.Opts.Dockerfiles),
		Context:    flagFor(name, "--context", p.Opts.Contexts), Target: flagFor(name, "--build-target", p.Opts.BuildTargets),
	}
	for _, path := range []*sourced.Value{&flags.Dockerfile, &flags.Context} {
		if path.Text != "" {
			path.Text = p.Resolve(path.Text)
		}
	}
	flags.Includes = lists.Map(p.Opts.IncludeFiles, p.Resolve)
	badFlag := func(flag string, err error) error {
		return &runner.Failure{ID: "bad-flag", Summary: fmt.Sprintf("%s is not valid: %v.", flag, err), Fix: "See tfhatch --help.", NeedsInput: true}
	}
	for _, text := range p.Opts.BuildArgs {
		image, rest := CutImageName(text)
		if arg, err := ParseArg(rest); err != nil {
			return flags, badFlag("--build-arg", err)
		} else if image == "" || image == name {
			flags = discover.ImageSettings{Args: []docker.Arg{arg}, ArgsFrom: "--build-arg"}.Over(flags)
		}
	}
	for _, text := range p.Opts.BuildSecrets {
		image, rest := CutImageName(text)
		if mounted, err := ParseSecret(p, rest); err != nil {
			return flags, badFlag("--build-secret", err)
		} else if image == "" || image == name {
			flags = discover.ImageSettings{Secrets: []docker.Secret{mounted}, SecretsFrom: "--build-secret"}.Over(flags)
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

// CutImageName takes the IMAGE: off the front of NAME=VALUE.
func CutImageName(text string) (image, rest string) {
	if image, rest, found := strings.Cut(text, ":"); found && !strings.Contains(image, "=") {
		return image, rest
	}
	return "", text
}

func ParseArg(text string) (docker.Arg, error) {
	name, value, named := strings.Cut(text, "=")
	if !named || name == "" {
		return docker.Arg{}, errors.New("an argument is NAME=VALUE")
	}
	return docker.Arg{Name: name, Value: value}, nil
}

// ParseSecret does not repeat a wrong text, which may be the secret itself.
func ParseSecret(p *discover.Project, text string) (docker.Secret, error) {
	id, source, _ := strings.Cut(text, ",")
	id, hasID := strings.CutPrefix(id, "id=")
	switch kind, value, _ := strings.Cut(source, "="); {
	case !hasID || id == "" || value == "":
	case kind == "src" || kind == "source":
		return docker.Secret{ID: id, File: p.Resolve(value)}, nil
	case kind == "env":
		return docker.Secret{ID: id, Env: value}, nil
	}
	return docker.Secret{}, errors.New("a secret is id=ID,src=FILE or id=ID,env=VARIABLE")
}

func NamesInFlags(p *discover.Project) (names []string) {
	for _, text := range slices.Concat(p.Opts.Dockerfiles, p.Opts.Contexts, p.Opts.BuildTargets, p.Opts.ImageRefs) {
		if name, _, named := strings.Cut(text, "="); named {
			names = append(names, name)
		}
	}
	for _, text := range slices.Concat(p.Opts.BuildArgs, p.Opts.BuildSecrets) {
		if name, _ := CutImageName(text); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// HasSettings reports whether tfhatch.yaml or a flag names the image.
func HasSettings(p *discover.Project, key string) bool {
	_, forAll := p.Config.Images[key]
	_, own := p.OwnImages()[key]
	return forAll || own || slices.Contains(NamesInFlags(p), key)
}

// ArgumentsInDoubt lists an image's build arguments at the top of tfhatch.yaml that may be another environment's, for
// a run that is for a new one. Format 1 had no other place for them, so they are in doubt wherever it described just one.
func ArgumentsInDoubt(p *discover.Project, image string) (args []config.Arg, owner string) {
	if p.Env.Stored != nil || len(p.Env.Open) > 0 || p.MainRoot.Dir == "" {
		return nil, ""
	}
	others := discover.Environments(p.BareRoot(p.RootDir()))
	if len(others) == 0 && p.Env.Name.Text != "" {
		others = p.Config.Environments
	}
	for _, arg := range p.Config.Images[image].Args {
		if name := OwnerOfArgument(others, image, arg); name != "" {
			args, owner = append(args, arg), name
		}
	}
	return args, owner
}

// OwnerOfArgument is the only unnamed environment, or one that took a copy of the argument when it got its name.
func OwnerOfArgument(environments []config.Environment, image string, arg config.Arg) string {
	if unnamed := lists.Filter(environments, discover.IsUnnamed); len(unnamed) == 1 {
		return unnamed[0].Name
	}
	for _, e := range environments {
		if slices.Contains(e.Images[image].Args, arg) {
			return e.Name
		}
	}
	return ""
}

func SpellSecrets(p *discover.Project, secrets []docker.Secret) string {
	return shellescape.QuoteCommand(lists.Map(secrets, func(mounted docker.Secret) string {
		if mounted.Env != "" {
			return "id=" + mounted.ID + ",env=" + mounted.Env
		}
		return "id=" + mounted.ID + ",src=" + p.Shown(mounted.File)
	}))
}

// SpellArgs is for showing, so it leaves out a secret's value. Masking alone would pass over a short one.
func SpellArgs(args []docker.Arg) string {
	return shellescape.QuoteCommand(lists.Map(args, func(arg docker.Arg) string {
		if secret.Is(arg.Name, arg.Value) {
			return arg.Name + "=" + secret.Hidden
		}
		return arg.Name + "=" + arg.Value
	}))
}
