package steps

import (
	"cmp"
	"fmt"
	"maps"
	"os"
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
	"github.com/tfhatch/tfhatch/steps/options"
)

// A root's settings come in layers. Answers beat flags, which beat
// tfhatch.yaml, which beats what is detected.

const (
	answered       = "your answer"
	selectedSource = "the selected one"
)

func (u *proj) fromConfig(text config.Text) sourced.Value {
	return sourced.By(u.Where(diag.Place{File: u.config.Path, Line: text.Line}), text.Value)
}

type rootSettings struct {
	workspace, chosenProject, chosenRegion, bucketProject, bucketLocation sourced.Value
	vars, backendConfig                                                   []project.VarArg
	imageRefs                                                             map[string]sourced.Value // by image

	source        *config.Environment // where the saved settings are from, or nil
	entry         *config.Root        // the root's part of that
	undecided     []string            // the environments that it could take them from
	lost          []config.Text       // the entry's files of values that are not there
	ownsAutomatic bool                // tfhatch.auto.tfvars is not another environment's
	savedTo       string              // the file to which this run has saved its answers
	bare          *project.Root       // see backendWith
}

func (r rootSettings) over(lower rootSettings) rootSettings {
	refs := map[string]sourced.Value{}
	maps.Copy(refs, lower.imageRefs)
	maps.Copy(refs, r.imageRefs)
	return rootSettings{
		imageRefs: refs,
		workspace: cmp.Or(r.workspace, lower.workspace), chosenProject: cmp.Or(r.chosenProject, lower.chosenProject), chosenRegion: cmp.Or(r.chosenRegion, lower.chosenRegion),
		bucketProject: cmp.Or(r.bucketProject, lower.bucketProject), bucketLocation: cmp.Or(r.bucketLocation, lower.bucketLocation),
		vars: slices.Concat(lower.vars, r.vars), backendConfig: slices.Concat(lower.backendConfig, r.backendConfig),
	}
}

func filesAmong(args []project.VarArg) (files []string) {
	for _, arg := range args {
		if arg.File != "" {
			files = append(files, arg.File)
		}
	}
	return files
}

func (r rootSettings) varFiles() []string { return filesAmong(r.vars) }

// answers is what the user has said on the screen.
type answers struct {
	root         sourced.Value
	environment  string                  // a name from the list, or a new one
	choosesAgain bool                    // the list is to be shown, even for one environment
	isRenamed    *bool                   // whether --env gives a new name to an environment that is there
	roots        map[string]*rootAnswers // by folder
	images       map[string]imageSettings
	// keptPlaceholders names the images that are not to be built after all.
	keptPlaceholders map[string]bool
	ecspressoEnv     map[string]string
	unsaved          bool // one of them is worth keeping
}

type rootAnswers struct {
	rootSettings
	// Once set, these take the place of all other files. "" is none.
	varFile, backendFile *string
	environment          string // for a root that goes with the chosen one
	acceptsDefaults      bool   // in place of a lost file's values
}

func (a *rootAnswers) setBackend(name, value string) {
	a.backendConfig = append(a.backendConfig, project.VarArg{Name: name, Value: value, Source: answered})
}

func newAnswers() answers {
	return answers{
		roots: map[string]*rootAnswers{}, images: map[string]imageSettings{}, keptPlaceholders: map[string]bool{}, ecspressoEnv: map[string]string{},
	}
}

func (a *answers) of(dir string) *rootAnswers {
	if a.roots[dir] == nil {
		a.roots[dir] = &rootAnswers{rootSettings: rootSettings{imageRefs: map[string]sourced.Value{}}}
	}
	return a.roots[dir]
}

func (s *root0) gatherSettings(suggested rootSettings) (rootSettings, error) {
	flags, err := s.flagSettings()
	if err != nil {
		return rootSettings{}, err
	}
	said := s.proj.answers.of(s.dir)
	given := said.over(flags)
	given.vars, given.backendConfig = withFile(given.vars, said.varFile), withFile(given.backendConfig, said.backendFile)

	from := environmentOfRoot(s, flags, suggested)
	entry := entryIn(from.stored, s.dir)
	saved := s.proj.savedSettings(entry)
	if entry != nil && !from.stored.Unnamed {
		saved.workspace = cmp.Or(saved.workspace, s.proj.fromConfig(config.Text{Value: "default", Line: from.stored.Line}))
	}
	if said.backendFile != nil {
		saved.backendConfig = withFile(saved.backendConfig, new(""))
	}
	// A file that is both saved and given is read once, where the flags have it.
	saved.vars = slices.DeleteFunc(saved.vars, func(arg project.VarArg) bool { return isAmong(given.varFiles(), arg.File) })
	// A data source that names the workspace is a fact, so it beats the file.
	saved.workspace = cmp.Or(suggested.workspace, saved.workspace)
	all := given.over(saved.over(suggested))
	all.workspace = cmp.Or(all.workspace, sourced.Value{Text: selectedWorkspace(s), Source: selectedSource})
	all.source, all.entry, all.undecided, all.lost, all.bare = from.stored, entry, from.open, saved.lost, s.bare
	automatic := filepath.Join(s.dir, automaticAnswers)
	if all.ownsAutomatic = s.hasAutomaticAnswers(from.stored, all); !all.ownsAutomatic && checkout.IsFile(automatic) {
		all.vars = append(all.vars, project.VarArg{Withheld: &project.Withheld{Automatic: automatic}})
	}
	return all, nil
}

func withFile(args []project.VarArg, file *string) []project.VarArg {
	if file == nil {
		return args
	}
	args = slices.DeleteFunc(args, func(arg project.VarArg) bool { return arg.File != "" })
	if *file == "" {
		return args
	}
	return slices.Insert(args, 0, project.VarArg{File: *file, Source: answered})
}

// flagSettings gives the other roots of a run only what cannot lead them to the chosen root's state.
func (s *root0) flagSettings() (flags rootSettings, err error) {
	flags.bucketProject = sourced.By("--bucket-project", s.proj.opts.BucketProject)
	flags.bucketLocation = sourced.By("--bucket-location", s.proj.opts.BucketLocation)
	flags.chosenRegion = sourced.By("--region", s.proj.opts.Region)
	flags.imageRefs = map[string]sourced.Value{}
	for _, text := range s.proj.opts.ImageRefs {
		name, ref, _ := strings.Cut(text, "=")
		flags.imageRefs[name] = sourced.Value{Text: ref, Source: "--image"}
	}
	if flags.vars, err = s.locate(s.proj.opts.Vars, "--var"); err != nil {
		return flags, err
	}
	if flags.backendConfig, err = s.locate(s.proj.opts.BackendConfig, "--backend-config"); err != nil {
		return flags, err
	}
	if s.isMain {
		flags.workspace = cmp.Or(sourced.By("--workspace", s.proj.opts.Workspace), sourced.By("TF_WORKSPACE", os.Getenv("TF_WORKSPACE")))
		flags.chosenProject = sourced.By("--project", s.proj.opts.Project)
	} else {
		if project.IsTerragrunt(s.dir) {
			flags.chosenProject = sourced.By("--project", s.proj.opts.Project)
		}
		flags.backendConfig = slices.DeleteFunc(flags.backendConfig, func(arg project.VarArg) bool {
			return arg.File == "" || s.proj.ownerOf(arg.File) != s.dir
		})
	}
	return flags, nil
}

// locate makes the files among settings absolute. One that is not in the
// working folder may be in the root, where Terraform would look, or in DIR.
func (s *root0) locate(settings []options.Setting, flag string) ([]project.VarArg, error) {
	var args []project.VarArg
	for _, setting := range settings {
		arg := project.VarArg{Name: setting.Name, Value: setting.Value, Source: flag}
		if setting.File != "" {
			typed, _ := filepath.Abs(setting.File)
			places := []string{typed, filepath.Join(s.dir, setting.File), s.Resolve(setting.File)}
			i := slices.IndexFunc(places, func(path string) bool {
				_, err := os.Stat(path)
				return err == nil && (s.isMain || s.proj.ownerOf(path) == "" || s.proj.ownerOf(path) == s.dir)
			})
			if i < 0 && !s.isMain {
				continue
			} else if i < 0 {
				return nil, &runner.Failure{
					ID: "bad-path", Summary: fmt.Sprintf("There is no file %q.", setting.File), NeedsInput: true,
					Fix: "Give its path from the working folder, or from the root, " + s.Shown(s.dir) + ".",
				}
			}
			arg.File, arg.Source = places[i], "a flag"
		}
		args = append(args, arg)
	}
	return args, nil
}

// ownerOf returns the innermost root that a file lies in, or "".
func (u *proj) ownerOf(path string) (owner string) {
	for _, dir := range u.all {
		if checkout.Within(dir, path) && len(dir) > len(owner) {
			owner = dir
		}
	}
	return owner
}

func (u *proj) savedSettings(entry *config.Root) rootSettings {
	if entry == nil {
		return rootSettings{}
	}
	saved := rootSettings{
		workspace: u.fromConfig(entry.Workspace), chosenProject: u.fromConfig(entry.Project), chosenRegion: u.fromConfig(entry.Region),
		bucketProject: u.fromConfig(entry.BucketProject), bucketLocation: u.fromConfig(entry.BucketLocation),
	}
	saved.imageRefs = map[string]sourced.Value{}
	for name, ref := range entry.ImageRefs {
		saved.imageRefs[name] = u.fromConfig(ref)
	}
	saved.vars, saved.lost = u.savedVars(entry)
	for _, file := range entry.BackendFiles {
		saved.backendConfig = append(saved.backendConfig, project.VarArg{File: file.Value, Source: u.fromConfig(file).Source})
	}
	for _, setting := range entry.BackendSettings() {
		saved.backendConfig = append(saved.backendConfig, project.VarArg{Name: setting.Name, Value: setting.Value, Source: u.fromConfig(setting.Text).Source})
	}
	return saved
}

// lookupEnv lets a chosen region beat the environment's, as a flag should.
func (s *root0) lookupEnv(name string) (string, bool) {
	if name == project.RegionVariable && s.chosenRegion.Text != "" {
		return s.chosenRegion.Text, true
	}
	return os.LookupEnv(name)
}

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

func (i imageSettings) hasArg(name string) bool {
	return slices.ContainsFunc(i.args, func(arg docker.Arg) bool { return arg.Name == name })
}

func (u *proj) ownImages() map[string]config.Image {
	if u.env.stored == nil {
		return nil
	}
	return u.env.stored.Images
}

// claimedImages lists those for which a Dockerfile is named.
func (u *proj) claimedImages() (names []string) {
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
func (u *proj) canBuild() bool {
	return len(u.catalog.Dockerfiles())+len(u.opts.Dockerfiles)+len(u.claimedImages()) > 0
}

// home is what a root's credentials have told. It is zero where they could not.
type home struct {
	account, region string
	caller          string // the account that Terragrunt itself acts in
	callerErr       error
	hasFailed       bool // signing in as the provider
}
