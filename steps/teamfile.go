package steps

import (
	"cmp"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// What saving puts into tfhatch.yaml. It changes the run's environment, and no other.

// configToSave returns tfhatch.yaml as it should be, the parts in which that differs from now, and the name that the run's environment has in it.
func configToSave(u *up) (file *config.File, parts []string, name string) {
	file = new(*u.config)
	file.Environments = slices.Clone(file.Environments)
	if file.Path == "" {
		file.Path = filepath.Join(u.Top, config.Name)
		if checkout.Within(u.opts.Dir, u.rootDir()) {
			file.Path = filepath.Join(u.opts.Dir, config.Name)
		}
	}
	env := config.Environment{Roots: []config.Root{{Path: config.Text{Value: u.rootDir()}}}}
	if u.env.stored != nil {
		env = *u.env.stored
		env.Roots = slices.Clone(env.Roots)
	}
	before := env
	before.Roots = slices.Clone(env.Roots)
	if asked := askedFor(u.proj); asked.Source == "--env" || (asked.Text != "" && u.env.stored == nil) {
		env.Name, env.Unnamed = asked.Text, false
	}

	for _, s := range u.stacks {
		entry, isNeeded := entryToSave(s, env.Unnamed)
		if known := entryIn(&env, s.dir); known != nil {
			*known = entry
		} else if isNeeded && !env.Unnamed {
			env.Roots = append(env.Roots, entry)
		} else if isNeeded {
			if _, isChanged := putEntry(file, entry); isChanged {
				parts = append(parts, "the settings of "+u.Shown(s.dir))
			}
		}
		if isNeeded && u.env.stored == nil {
			before.Roots = nil // even an entry that says nothing settles a question
		}
	}
	for _, key := range u.images.imageKeys() {
		common, own := imageToSave(u, key)
		if !reflect.DeepEqual(common, file.Images[key]) || !reflect.DeepEqual(own, env.Images[key]) {
			file.Images, env.Images, parts = withImage(file.Images, key, common), withImage(env.Images, key, own), append(parts, "how to build "+key)
		}
	}

	choosesRoot := u.chosen.Source == answered || (u.chosen.Source == "--root" && u.opts.Save)
	if reflect.DeepEqual(env, before) && (u.env.stored != nil || !choosesRoot) {
		return file, parts, env.Name
	}
	env.Name = cmp.Or(env.Name, file.NameFor(env.Roots[0], len(u.all) > 1))
	what := "the environment " + env.Name
	switch {
	case env.Unnamed:
		saved, _ := putEntry(file, env.Roots[0])
		saved.Images, env.Name, what = env.Images, saved.Name, "the settings of "+u.Shown(u.rootDir())
	case u.env.stored == nil:
		file.Environments = append(file.Environments, env)
	default:
		if *file.Environment(u.env.stored.Name) = env; env.Name != u.env.stored.Name {
			what += " (so far " + u.env.stored.Name + ")"
		}
	}
	return file, slices.Insert(parts, 0, what), env.Name
}

// putEntry stores the settings of a root under roots, in place of those for the same workspace. It reports whether that is a change.
func putEntry(file *config.File, entry config.Root) (env *config.Environment, isChanged bool) {
	i := slices.IndexFunc(file.Environments, func(e config.Environment) bool {
		return e.Unnamed && e.Roots[0].Path.Value == entry.Path.Value && e.Roots[0].Workspace.Value == entry.Workspace.Value
	})
	if i < 0 {
		i, file.Environments = len(file.Environments), append(file.Environments, config.Environment{Name: file.NameFor(entry, true), Unnamed: true})
	}
	env = &file.Environments[i]
	isChanged, env.Roots = !reflect.DeepEqual(env.Roots, []config.Root{entry}), []config.Root{entry}
	return env, isChanged
}

func withImage(images map[string]config.Image, key string, image config.Image) map[string]config.Image {
	if reflect.DeepEqual(images[key], image) {
		return images
	}
	all := map[string]config.Image{}
	maps.Copy(all, images)
	all[key] = image
	return all
}

// updated keeps a text, with its line, unless the value differs.
func updated(old config.Text, value string) config.Text {
	if old.Value == value {
		return old
	}
	return config.Text{Value: value}
}

// listed keeps what is known, and adds the files that the team has too. One outside the checkout is one person's.
func listed(u *up, known []config.Text, files []string) []config.Text {
	list := slices.Clone(known)
	for _, file := range files {
		if checkout.Within(u.Top, file) && !slices.ContainsFunc(list, func(text config.Text) bool { return text.Value == file }) {
			list = append(list, config.Text{Value: file})
		}
	}
	return list
}

// entryToSave also reports whether the entry says anything, if only that a question is settled.
func entryToSave(s *stack, isUnnamed bool) (config.Root, bool) {
	var old config.Root
	if s.entry != nil {
		old = *s.entry
	}
	entry := config.Root{
		Project: updated(old.Project, s.chosenProject.Text), BackendFiles: listed(s.run, old.BackendFiles, filesAmong(s.backendConfig)),
		Region: updated(old.Region, s.chosenRegion.Text), BucketProject: updated(old.BucketProject, s.bucketProject.Text), BucketLocation: updated(old.BucketLocation, s.bucketLocation.Text),
	}
	entry.VarFiles, entry.VariablesIn = varFilesToSave(s, old)
	entry.SecretVariables = secretsLeftOut(old.SecretVariables, s.module.Variables, s.Top)
	for name, ref := range s.imageRefs {
		if slices.ContainsFunc(s.module.Images, func(img project.Image) bool { return img.Name == name }) || old.ImageRefs[name].Value != "" {
			if entry.ImageRefs == nil {
				entry.ImageRefs = map[string]config.Text{}
			}
			entry.ImageRefs[name] = updated(old.ImageRefs[name], ref.Text)
		}
	}
	known := old.BackendSettings()
	for _, arg := range s.backendConfig {
		value := config.Text{Value: arg.Value}
		if i := slices.IndexFunc(known, func(setting config.Setting) bool { return setting.Name == arg.Name }); i >= 0 {
			value = updated(known[i].Text, arg.Value)
		}
		if arg.File == "" {
			entry.SetBackend(arg.Name, value)
		}
	}
	isNeeded := !reflect.DeepEqual(entry, config.Root{}) || s.run.answers.of(s.dir).varFile != nil ||
		s.workspace.Text != "default" || s.workspace.Source == answered
	entry.Path, entry.Workspace = cmp.Or(old.Path, config.Text{Value: s.dir}), updated(old.Workspace, s.workspace.Text)
	// An entry of roots without its workspace would hand new values to every other.
	servesAny := s.entry != nil && reflect.DeepEqual(entry.VarFiles, old.VarFiles) && s.workspace.Source == selectedSource
	if old.Workspace.Value == "" && ((isUnnamed && servesAny) || (!isUnnamed && s.workspace.Text == "default")) {
		entry.Workspace = old.Workspace
	}
	return entry, isNeeded
}

// varFilesToSave has the answers last, since they beat the other files. It also says which variables each file decides.
func varFilesToSave(s *stack, old config.Root) ([]config.Text, map[string][]string) {
	files, answers, saved := listed(s.run, old.VarFiles, s.varFiles()), answersFile(s), variablesToSave(s)
	automatic := filepath.Join(s.dir, automaticAnswers)
	if checkout.IsFile(automatic) && s.ownsAutomatic && !slices.ContainsFunc(files, func(file config.Text) bool { return file.Value == automatic }) {
		files = slices.Insert(files, 0, config.Text{Value: automatic})
	}
	if i := slices.IndexFunc(files, func(file config.Text) bool { return file.Value == answers }); len(saved) > 0 && i >= 0 {
		files = append(slices.Delete(slices.Clone(files), i, i+1), files[i])
	} else if len(saved) > 0 {
		files = append(files, config.Text{Value: answers})
	}
	var variablesIn map[string][]string
	for _, file := range files {
		var names []string
		for _, v := range s.module.Variables {
			if isSaved := slices.Contains(saved, v.Name); (isSaved && file.Value == answers) || (!isSaved && v.SetAt.File == file.Value) {
				names = append(names, v.Name)
			}
		}
		if slices.Contains(s.lost, file) && (file.Value != answers || len(saved) == 0) {
			names = old.VariablesIn[file.Value]
		}
		if len(names) > 0 {
			if variablesIn == nil {
				variablesIn = map[string][]string{}
			}
			variablesIn[file.Value] = names
		}
	}
	return files, variablesIn
}

// imageToSave splits an image's settings. Where its Dockerfile is goes to all environments while there is only one; the rest is the environment's own.
func imageToSave(u *up, key string) (common, own config.Image) {
	settings := u.answers.images[key]
	if flags, err := imageFlags(u.proj, key); err == nil && u.opts.Save {
		settings = settings.over(flags)
		settings.replacesArgs, settings.replacesSecrets = u.answers.images[key].replacesArgs, u.answers.images[key].replacesSecrets
	}
	common, stored := u.config.Images[key], u.env.stored
	var old config.Image
	if stored != nil {
		old = stored.Images[key]
	}
	isAlone := u.opts.Env == "" && (len(u.config.Environments) == 0 || (stored != nil && len(u.config.Environments) == 1))
	if isAlone && old.Dockerfile.Value+old.Context.Value == "" {
		common.Dockerfile = updated(common.Dockerfile, cmp.Or(settings.dockerfile.Text, common.Dockerfile.Value))
		common.Context = updated(common.Context, cmp.Or(settings.context.Text, common.Context.Value))
		settings.dockerfile, settings.context = sourced.Value{}, sourced.Value{}
	}
	settings = settings.over(settingsIn(u.proj, old))
	if stored != nil && stored.Unnamed && u.opts.Env != "" {
		// Without a copy, nothing would show any longer that these may be its own.
		others := environments(u.bareRoot(u.rootDir()))
		settings = settings.over(settingsIn(u.proj, config.Image{Args: slices.DeleteFunc(slices.Clone(common.Args), func(arg config.Arg) bool {
			return ownerOfArgument(others, key, arg) != stored.Name
		})}))
	} else if inDoubt, _ := argumentsInDoubt(u.proj, key); len(inDoubt) == 0 {
		settings.args = slices.DeleteFunc(settings.args, func(arg docker.Arg) bool {
			return slices.Contains(common.Args, config.Arg(arg)) && !slices.Contains(old.Args, config.Arg(arg))
		})
	}

	own = config.Image{
		Line: old.Line, Dockerfile: updated(old.Dockerfile, settings.dockerfile.Text),
		Context: updated(old.Context, settings.context.Text), Target: updated(old.Target, settings.target.Text),
		IncludeFiles: listed(u, old.IncludeFiles, settings.includes),
		SecretArgs:   slices.DeleteFunc(slices.Clone(old.SecretArgs), settings.hasArg),
	}
	for _, arg := range settings.args {
		if !secret.Is(arg.Name, arg.Value) || slices.Contains(old.Args, config.Arg(arg)) {
			own.Args = append(own.Args, config.Arg(arg))
		} else {
			own.SecretArgs = append(own.SecretArgs, arg.Name)
		}
	}
	own.SecretArgs = slices.Sorted(slices.Values(own.SecretArgs))
	for _, secret := range settings.secrets {
		own.Secrets = append(own.Secrets, config.Secret(secret))
	}
	return common, own
}
