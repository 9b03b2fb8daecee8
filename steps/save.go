package steps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/moby/sys/atomicwriter"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// offerToSave writes the answers where the next person finds them: variables in
// a file that plain Terraform reads too, the rest in tfhatch.yaml. --yes does not take up this offer.
func offerToSave(ctx context.Context, t *runner.Task, u *up, anythingNew bool) error {
	if !u.opts.Save && (!anythingNew || !t.CanAsk()) {
		return nil
	}
	proposal := runner.Proposal{Title: "Save your answers, except secrets, so that nobody is asked again?", Optional: true}
	contents, paths := map[string][]byte{}, map[*stack]string{}
	for _, s := range u.stacks {
		names := variablesToSave(s)
		if len(names) == 0 {
			continue
		}
		path := answersFile(s)
		paths[s] = path
		data, err := s.module.VarFileWith(path, s.takenOver())
		if err != nil {
			return err
		}
		if old, _ := os.ReadFile(path); !slices.Equal(old, data) {
			contents[path] = data
			proposal.Changes = append(proposal.Changes, runner.Change{Action: "write", Subject: u.Shown(path), Note: strings.Join(names, ", ")})
		}
	}
	file, parts, name := configToSave(u)
	if len(parts) > 0 {
		proposal.Changes = append(proposal.Changes, runner.Change{Action: "write", Subject: u.Shown(file.Path), Note: strings.Join(parts, ", ")})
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
		written = append(written, file.Path)
	}
	for _, path := range written {
		t.Log("Saved " + u.Shown(path))
	}
	sayWhatIsNotSaved(t, u)
	warnIfIgnored(ctx, t, u, written)
	u.answers.unsaved = false
	for _, s := range u.stacks {
		s.saved = variablesToSave(s)
		if len(s.saved) > 0 {
			s.savedTo = paths[s]
		}
	}
	// A later save, as after a rollout, goes on from this one.
	if stored := file.Environment(name); len(parts) > 0 {
		if u.config = file; stored != nil {
			u.env.stored, u.env.name.Text = stored, name
			for _, s := range u.stacks {
				if entry := entryIn(stored, s.dir); entry != nil {
					s.source, s.entry = stored, entry
				}
			}
		}
	}
	return nil
}

func variablesToSave(s *stack) []string {
	names := slices.Collect(maps.Keys(s.takenOver()))
	for _, v := range s.module.Variables {
		if v.FromArg && !v.Secret {
			names = append(names, v.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

var unfitForFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// answersFile is one that Terraform loads by itself, unless the root has several
// environments, which must not get each other's values.
func answersFile(s *stack) string {
	if s.savedTo != "" {
		return s.savedTo
	}
	files, automatic := s.varFiles(), filepath.Join(s.dir, automaticAnswers)
	for _, file := range s.lost {
		files = append(files, file.Value)
	}
	files = slices.DeleteFunc(files, func(file string) bool { return file == automatic })
	// An entry that serves for any workspace keeps its file out of this one's reach.
	servesAny := s.entry != nil && workspaceOf(*s.source, *s.entry) == ""
	if i := slices.IndexFunc(files, isAnswersFile); i >= 0 && !servesAny {
		return files[i]
	}
	var parts []string
	if s.workspace.Text != "default" || s.module.Workspaces.Place.File != "" {
		parts = append(parts, s.workspace.Text)
	} else if chosen := slices.Concat(files, filesAmong(s.backendConfig)); len(chosen) > 0 {
		parts = slices.DeleteFunc(checkout.Words(s.dir, chosen[0]), func(word string) bool {
			return slices.Contains([]string{"terraform", "tfvars", "json", "tfbackend", "hcl", "auto"}, word)
		})
		parts = append(parts[max(0, len(parts)-2):], "answers")
	} else if slices.ContainsFunc(s.backendConfig, func(arg project.VarArg) bool {
		return project.IsPlaceSetting(arg.Name) || arg.Source == "--backend-config"
	}) {
		parts = []string{cmp.Or(s.backend.Prefix, s.backend.Bucket, "answers")}
	} else if !s.ownsAutomatic || s.module.IsOverridden(automaticAnswers, variablesToSave(s)) {
		parts = []string{"answers"}
	}
	if asked := askedFor(s.run.proj).Text; asked != "" && (len(parts) > 0 || s.entry == nil) {
		parts = []string{asked}
	}
	if len(parts) == 0 {
		return automatic
	}
	// A file that is there, or that another environment lists, holds other answers.
	stem := filepath.Join(s.dir, "tfhatch."+unfitForFileName.ReplaceAllString(strings.Join(parts, "-"), "-"))
	path := stem + ".tfvars"
	for n := 2; checkout.IsFile(path) || ownerOfValues(s.run.proj, path) != nil || path == automatic; n++ {
		path = fmt.Sprintf("%s-%d.tfvars", stem, n)
	}
	return path
}

// warnIfIgnored is for files that the team needs. The usual .gitignore for Terraform hides .tfvars and override files.
func warnIfIgnored(ctx context.Context, t *runner.Task, u *up, paths []string) {
	for _, path := range paths {
		check := exec.CommandContext(ctx, "git", "check-ignore", "--quiet", "--", path)
		if check.Dir = filepath.Dir(path); check.Run() == nil {
			t.Warn("git ignores %s. For your team to get it: git add -f %s", u.Shown(path), shellescape.Quote(u.Shown(path)))
		}
	}
}
