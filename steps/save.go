package steps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/moby/sys/atomicwriter"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// offerToSave writes the answers where the next person finds them: variables in
// a file that plain Terraform reads too, the rest in tfhatch.yaml. --yes does not take up this offer.
func (u *up) offerToSave(ctx context.Context, t *runner.Task, anythingNew bool) error {
	if !u.opts.Save && (!anythingNew || !t.CanAsk()) {
		return nil
	}
	proposal := runner.Proposal{Title: "Save your answers, except secrets, so that nobody is asked again?", Optional: true}
	contents := map[string][]byte{}
	for _, s := range u.stacks {
		names := s.variablesToSave()
		if len(names) == 0 {
			continue
		}
		path := s.answersFile()
		data, err := s.root.VarFileWith(path, s.takenOver())
		if err != nil {
			return err
		}
		if old, _ := os.ReadFile(path); !slices.Equal(old, data) {
			contents[path] = data
			proposal.Changes = append(proposal.Changes, runner.Change{Action: "write", Subject: u.shown(path), Note: strings.Join(names, ", ")})
		}
	}
	file, parts := u.configToSave()
	if len(parts) > 0 {
		proposal.Changes = append(proposal.Changes, runner.Change{Action: "write", Subject: u.shown(file.Path), Note: strings.Join(parts, ", ")})
	}
	if len(proposal.Changes) > 0 && !u.opts.Save {
		if decision, err := t.Propose(ctx, proposal); err != nil || decision != runner.Approve {
			return err
		}
	}

	written := slices.Sorted(maps.Keys(contents))
	for _, path := range written {
		if err := atomicwriter.WriteFile(path, contents[path], 0o644); err != nil {
			return fmt.Errorf("saving the answers: %w", err)
		}
	}
	if len(parts) > 0 {
		if err := file.Save(); err != nil {
			return err
		}
		u.config, written = file, append(written, file.Path)
	}
	for _, path := range written {
		t.Log("Saved " + u.shown(path))
	}
	u.warnIfIgnored(ctx, t, written)
	u.answers.unsaved = false
	for _, s := range u.stacks {
		s.saved = s.variablesToSave()
	}
	return nil
}

func (s *stack) variablesToSave() []string {
	names := slices.Collect(maps.Keys(s.takenOver()))
	for _, v := range s.root.Variables {
		if v.FromArg && !v.Secret {
			names = append(names, v.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

const automaticAnswers = "tfhatch.auto.tfvars"

var (
	answersOfEnvironment = regexp.MustCompile(`^tfhatch\..+\.tfvars$`)
	unfitForFileName     = regexp.MustCompile(`[^\pL\pN_-]+`)
)

// answersFile is one that Terraform loads by itself, unless the root has several
// environments, which must not get each other's values.
func (s *stack) answersFile() string {
	files := s.varFiles()
	if i := slices.IndexFunc(files, func(file string) bool { return answersOfEnvironment.MatchString(filepath.Base(file)) }); i >= 0 &&
		s.entry != nil && s.entry.Workspace.Value == s.workspace.value {
		return files[i]
	}
	var parts []string
	if s.workspace.value != "default" || s.root.Workspaces.Place.File != "" {
		parts = append(parts, s.workspace.value)
	} else if chosen := slices.Concat(files, filesAmong(s.backendConfig)); len(chosen) > 0 {
		parts = slices.DeleteFunc(checkout.Words(s.dir, chosen[0]), func(word string) bool {
			return slices.Contains([]string{"terraform", "tfvars", "json", "tfbackend", "hcl", "auto"}, word)
		})
		parts = append(parts[max(0, len(parts)-2):], "answers")
	} else if slices.ContainsFunc(s.backendConfig, func(arg project.VarArg) bool { return arg.Name == "prefix" || arg.Source == "--backend-config" }) {
		parts = []string{cmp.Or(s.backend.Prefix, s.backend.Bucket, "answers")}
	} else if s.root.IsOverridden(automaticAnswers, s.variablesToSave()) {
		parts = []string{"answers"}
	}
	if len(parts) == 0 {
		return filepath.Join(s.dir, automaticAnswers)
	}
	return filepath.Join(s.dir, "tfhatch."+unfitForFileName.ReplaceAllString(strings.Join(parts, "-"), "-")+".tfvars")
}

// configToSave returns tfhatch.yaml as it should be, and the parts in which that differs from now.
func (u *up) configToSave() (*config.File, []string) {
	file := *u.config
	file.Roots, file.Images = slices.Clone(file.Roots), maps.Clone(file.Images)
	if file.Path == "" {
		file.Path = filepath.Join(u.top, config.Name)
		if checkout.Within(u.opts.Dir, u.main.dir) {
			file.Path = filepath.Join(u.opts.Dir, config.Name)
		}
	}
	var parts []string
	if (u.chosen.source == answered || (u.chosen.source == "--root" && u.opts.Save)) && file.Root.Value != u.main.dir {
		file.Root, parts = config.Text{Value: u.main.dir}, append(parts, "the root")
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
		BucketProject: updated(old.BucketProject, s.bucketProject.value), BucketLocation: updated(old.BucketLocation, s.bucketLocation.value),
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
		if !project.IsSecretName(arg.Name) || slices.Contains(old.Args, config.Arg(arg)) {
			entry.Args = append(entry.Args, config.Arg(arg))
		}
	}
	for _, secret := range settings.secrets {
		entry.Secrets = append(entry.Secrets, config.Secret(secret))
	}
	return entry
}

// warnIfIgnored is for files that the team needs. The usual .gitignore for Terraform hides .tfvars and override files.
func (u *up) warnIfIgnored(ctx context.Context, t *runner.Task, paths []string) {
	for _, path := range paths {
		check := exec.CommandContext(ctx, "git", "check-ignore", "--quiet", "--", path)
		if check.Dir = filepath.Dir(path); check.Run() == nil {
			t.Warn("git ignores %s. For your team to get it: git add -f %s", u.shown(path), shellescape.Quote(u.shown(path)))
		}
	}
}
