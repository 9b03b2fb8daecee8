// Package save writes the answers into tfhatch.yaml and files of values.
package save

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
	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// OfferToSave writes the answers where the next person finds them: variables in
// a file that plain Terraform reads too, the rest in tfhatch.yaml. --yes does not take up this offer.
func OfferToSave(ctx context.Context, t *runner.Task, run *tfroot.Run, anythingNew bool) error {
	if !run.Opts.Save && (!anythingNew || !t.CanAsk()) {
		return nil
	}
	pending, err := draftOf(run)
	if err != nil {
		return err
	}
	if len(pending.changes) > 0 && !run.Opts.Save {
		proposal := runner.Proposal{Title: "Save your answers, except secrets, so that nobody is asked again?", Optional: true, Changes: pending.changes}
		if decision, err := t.Propose(ctx, proposal); err != nil || decision != runner.Approve {
			return err
		}
	}
	var written []string
	err = run.Exclusively(func() error {
		run.Sync() // another unit may have saved meanwhile
		if pending, err = draftOf(run); err == nil {
			written, err = pending.write(run)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, path := range written {
		t.Log("Saved " + run.Shown(path))
	}
	sayWhatIsNotSaved(t, run)
	WarnIfIgnored(ctx, t, run, written)
	run.Answers.Unsaved.Store(false)
	return nil
}

// draft is what a save would write.
type draft struct {
	changes   []runner.Change
	contents  map[string][]byte // of the files of values that differ, by path
	paths     []string          // of each root's
	variables [][]string        // in each root's
	config    *config.File      // nil if it stays as it is
	name      string            // that the run's environment has in it
}

func draftOf(run *tfroot.Run) (draft, error) {
	d := draft{contents: map[string][]byte{}}
	add := func(path string, parts []string) {
		d.changes = append(d.changes, runner.Change{Action: "write", Subject: run.Shown(path), Note: strings.Join(parts, ", ")})
	}
	for _, s := range run.Sessions {
		names, path := variablesToSave(s), AnswersFile(s)
		if d.variables, d.paths = append(d.variables, names), append(d.paths, path); len(names) == 0 {
			continue
		}
		data, err := s.Module.VarFileWith(path, s.TakenOver())
		if err != nil {
			return d, err
		}
		if old, _ := os.ReadFile(path); !slices.Equal(old, data) {
			d.contents[path] = data
			add(path, names)
		}
	}
	if file, parts, name := configToSave(run); len(parts) > 0 {
		d.config, d.name = file, name
		add(file.Path, parts)
	}
	return d, nil
}

func (d draft) write(run *tfroot.Run) (written []string, _ error) {
	written = slices.Sorted(maps.Keys(d.contents))
	for _, path := range written {
		if err := atomicwriter.WriteFile(path, d.contents[path], 0o644); err != nil {
			return nil, fmt.Errorf("saving the answers: %w", err)
		}
	}
	if d.config != nil {
		if err := d.config.Save(); err != nil {
			return nil, err
		}
		written = append(written, d.config.Path)
	}
	// A later save, as after a rollout, goes on from this one.
	run.Update(func(p *discover.Project) {
		for i, r := range p.Roots {
			if r.Saved = d.variables[i]; len(r.Saved) > 0 {
				r.SavedTo = d.paths[i]
			}
		}
		if d.config != nil {
			takeConfig(p, d.config, d.name)
		}
	})
	return written, nil
}

// takeConfig has a copy of the project go by a file that has been saved, in which its environment has that name.
func takeConfig(p *discover.Project, file *config.File, name string) {
	stored := file.Environment(name)
	if p.Config = file; stored == nil {
		return
	}
	p.Env.Stored, p.Env.Name.Text = stored, name
	for _, r := range p.Roots {
		if entry := discover.EntryIn(stored, r.Dir); entry != nil {
			r.Source, r.Entry = stored, entry
		}
	}
}

func variablesToSave(s *tfroot.Session) []string {
	names := slices.Collect(maps.Keys(s.TakenOver()))
	for _, v := range s.Module.Variables {
		if v.FromArg && !v.Secret {
			names = append(names, v.Name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

var unfitForFileName = regexp.MustCompile(`[^\pL\pN_-]+`)

// AnswersFile is one that Terraform loads by itself, unless the root has several
// environments, which must not get each other's values.
func AnswersFile(s *tfroot.Session) string {
	if s.SavedTo != "" {
		return s.SavedTo
	}
	files, automatic := s.VarFiles(), filepath.Join(s.Dir, discover.AutomaticAnswers)
	for _, file := range s.Lost {
		files = append(files, file.Value)
	}
	files = slices.DeleteFunc(files, func(file string) bool { return file == automatic })
	// An entry that serves for any workspace keeps its file out of this one's reach.
	servesAny := s.Entry != nil && discover.WorkspaceOf(*s.Source, *s.Entry) == ""
	if i := slices.IndexFunc(files, discover.IsAnswersFile); i >= 0 && !servesAny {
		return files[i]
	}
	var parts []string
	if s.Workspace.Text != "default" || s.Module.Workspaces.Place.File != "" {
		parts = append(parts, s.Workspace.Text)
	} else if chosen := slices.Concat(files, discover.FilesAmong(s.BackendConfig)); len(chosen) > 0 {
		parts = slices.DeleteFunc(checkout.Words(s.Dir, chosen[0]), func(word string) bool {
			return slices.Contains([]string{"terraform", "tfvars", "json", "tfbackend", "hcl", "auto"}, word)
		})
		parts = append(parts[max(0, len(parts)-2):], "answers")
	} else if slices.ContainsFunc(s.BackendConfig, func(arg project.VarArg) bool {
		return project.IsPlaceSetting(arg.Name) || arg.Source == "--backend-config"
	}) {
		parts = []string{cmp.Or(s.Backend.Prefix, s.Backend.Bucket, "answers")}
	} else if !s.OwnsAutomatic || s.Module.IsOverridden(discover.AutomaticAnswers, variablesToSave(s)) {
		parts = []string{"answers"}
	}
	if asked := discover.AskedFor(s.Run.Project).Text; asked != "" && (len(parts) > 0 || s.Entry == nil) {
		parts = []string{asked}
	}
	if len(parts) == 0 {
		return automatic
	}
	// A file that is there, or that another environment lists, holds other answers.
	stem := filepath.Join(s.Dir, "tfhatch."+unfitForFileName.ReplaceAllString(strings.Join(parts, "-"), "-"))
	path := stem + ".tfvars"
	for n := 2; checkout.IsFile(path) || discover.OwnerOfValues(s.Run.Project, path) != nil || path == automatic; n++ {
		path = fmt.Sprintf("%s-%d.tfvars", stem, n)
	}
	return path
}

// WarnIfIgnored is for files that the team needs. The usual .gitignore for Terraform hides .tfvars and override files.
func WarnIfIgnored(ctx context.Context, t *runner.Task, run *tfroot.Run, paths []string) {
	for _, path := range paths {
		check := exec.CommandContext(ctx, "git", "check-ignore", "--quiet", "--", path)
		if check.Dir = filepath.Dir(path); check.Run() == nil {
			t.Warn("git ignores %s. For your team to get it: git add -f %s", run.Shown(path), shellescape.Quote(run.Shown(path)))
		}
	}
}
