package steps

import (
	"cmp"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/secret"
)

// What saving puts into tfhatch.yaml.

// configToSave returns tfhatch.yaml as it should be, and the parts in which that differs from now.
func (u *up) configToSave() (*config.File, []string) {
	file := *u.config
	file.Roots, file.Images = slices.Clone(file.Roots), maps.Clone(file.Images)
	if file.Path == "" {
		file.Path = filepath.Join(u.top, config.Name)
		if checkout.Within(u.opts.Dir, u.rootDir()) {
			file.Path = filepath.Join(u.opts.Dir, config.Name)
		}
	}
	var parts []string
	if (u.chosen.source == answered || (u.chosen.source == "--root" && u.opts.Save)) && file.Root.Value != u.rootDir() {
		file.Root, parts = config.Text{Value: u.rootDir()}, append(parts, "the root")
	}
	for _, s := range u.stacks {
		entry, isNeeded := s.entryToSave()
		i := slices.IndexFunc(file.Roots, func(old config.Root) bool {
			return old.Path.Value == entry.Path.Value && old.Workspace.Value == entry.Workspace.Value
		})
		switch {
		case i < 0 && isNeeded:
			file.Roots, parts = append(file.Roots, entry), append(parts, "the settings of "+u.shown(s.dir))
		case i >= 0 && s.unusedEntry != nil:
			file.Roots[i], parts = entry, append(parts, "the settings of "+u.shown(s.dir)+", in place of another environment's")
		case i >= 0 && !reflect.DeepEqual(file.Roots[i], entry):
			file.Roots[i], parts = entry, append(parts, "the settings of "+u.shown(s.dir))
		}
	}
	for _, key := range u.imageKeys() {
		if entry := u.imageToSave(key); !reflect.DeepEqual(file.Images[key], entry) {
			if file.Images == nil {
				file.Images = map[string]config.Image{}
			}
			file.Images[key], parts = entry, append(parts, "how to build "+key)
		}
	}
	return &file, parts
}

// updated keeps a text, with its line, unless the value differs.
func updated(old config.Text, value string) config.Text {
	if old.Value == value {
		return old
	}
	return config.Text{Value: value}
}

// entryToSave also reports whether the entry says anything, if only that a question is settled.
func (s *stack) entryToSave() (config.Root, bool) {
	var old config.Root
	if s.entry != nil {
		old = *s.entry
	}
	// A file outside the checkout is one person's.
	listed := func(known []config.Text, files []string) (list []config.Text) {
		for _, file := range files {
			text := config.Text{Value: file}
			if i := slices.IndexFunc(known, func(k config.Text) bool { return k.Value == file }); i >= 0 {
				text = known[i]
			}
			if (checkout.Within(s.top, file) || text.Line > 0) && !slices.Contains(list, text) {
				list = append(list, text)
			}
		}
		return list
	}
	varFiles := s.varFiles()
	if path := s.answersFile(); len(s.variablesToSave()) > 0 && filepath.Base(path) != automaticAnswers {
		varFiles = append(varFiles, path)
	}
	entry := config.Root{
		Project: updated(old.Project, s.project.value), VarFiles: listed(old.VarFiles, varFiles), BackendFiles: listed(old.BackendFiles, filesAmong(s.backendConfig)),
		Region: updated(old.Region, s.region.value), BucketProject: updated(old.BucketProject, s.bucketProject.value), BucketLocation: updated(old.BucketLocation, s.bucketLocation.value),
	}
	for name, ref := range s.imageRefs {
		if slices.ContainsFunc(s.root.Images, func(img project.Image) bool { return img.Name == name }) || old.ImageRefs[name].Value != "" {
			if entry.ImageRefs == nil {
				entry.ImageRefs = map[string]config.Text{}
			}
			entry.ImageRefs[name] = updated(old.ImageRefs[name], ref.value)
		}
	}
	for _, arg := range s.backendConfig {
		switch arg.Name {
		case "bucket":
			entry.Bucket = updated(old.Bucket, arg.Value)
		case "prefix":
			entry.Prefix = updated(old.Prefix, arg.Value)
		case "key":
			entry.Key = updated(old.Key, arg.Value)
		}
	}
	isNeeded := !reflect.DeepEqual(entry, config.Root{}) || s.answers.of(s.dir).varFile != nil ||
		s.workspace.value != "default" || s.workspace.source == answered
	// Without its workspace, the entry would hand these values to every other.
	entry.Path, entry.Workspace = cmp.Or(old.Path, config.Text{Value: s.dir}), updated(old.Workspace, s.workspace.value)
	if s.entry != nil && old.Workspace.Value == "" && reflect.DeepEqual(entry.VarFiles, old.VarFiles) && s.workspace.source == selectedWorkspace {
		entry.Workspace = old.Workspace
	}
	return entry, isNeeded
}

func (u *up) imageToSave(key string) config.Image {
	settings := u.savedImageSettings(key)
	if flags, err := u.imageFlags(key); err == nil && u.opts.Save {
		settings = flags.over(settings)
	}
	settings = u.answers.images[key].over(settings)

	old := u.config.Images[key]
	entry := config.Image{
		Line: old.Line, Dockerfile: updated(old.Dockerfile, settings.dockerfile.value),
		Context: updated(old.Context, settings.context.value), Target: updated(old.Target, settings.target.value),
	}
	for _, arg := range settings.args {
		if !secret.Is(arg.Name, arg.Value) || slices.Contains(old.Args, config.Arg(arg)) {
			entry.Args = append(entry.Args, config.Arg(arg))
		}
	}
	for _, secret := range settings.secrets {
		entry.Secrets = append(entry.Secrets, config.Secret(secret))
	}
	return entry
}
