package discover

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// ShownNote is what the checkpoint keeps of the project's commands: the hash of each that has been shown and approved.
type ShownNote struct {
	Commands []string `json:"commands"`
}

const ShownID = "commands"

// RunScope is the checkpoint of what belongs to no one state.
func (p *Project) RunScope() runner.Scope {
	return runner.Scope{Root: p.RootDir(), Backend: "run", Workspace: "run", Shown: p.Shown}
}

// ProjectCommands lists all that the project has tfhatch or Terragrunt run.
func (p *Project) ProjectCommands() (list []runner.Change) {
	add := func(text, note string) {
		if !slices.ContainsFunc(list, func(known runner.Change) bool { return known.Subject == text }) {
			list = append(list, runner.Change{Action: "run", Subject: text, Note: note})
		}
	}
	for _, r := range p.Roots {
		if r.IsUnit() {
			for _, hook := range r.Module.Unit.Commands {
				add(hook.Text, "by Terragrunt, from "+p.Where(hook.Place))
			}
		}
	}
	for _, hook := range p.excludedCommands {
		add(hook.Text, "by Terragrunt, from "+p.Where(hook.Place))
	}
	for _, d := range p.Services() {
		if d.PluginsUnknown {
			add(prose.Command("ecspresso", "render", "--config", p.Shown(d.Path)), "with its plugins, which may run commands, and which only it can list")
		}
		for _, words := range d.Commands {
			add(project.Spelled(prose.Command(words...)), "by a plugin of ecspresso's, from "+p.Shown(d.Path))
		}
	}
	for _, g := range p.ExternalSteps {
		if c := g.Command; c != nil {
			from := "in " + p.Shown(c.Dir.Value) + ", from " + p.Where(diag.Place{File: p.Config.Path, Line: c.Line})
			add(c.Done.String(), "tests whether "+c.Name+" is done; "+from)
			add(c.Run.String(), "unless "+c.Name+" is done; "+from)
		}
	}
	return list
}

func HashOf(command runner.Change) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(command.Subject)))
}

// UnshownCommands are those that have been approved neither in this run nor in an earlier one here.
func (p *Project) UnshownCommands() []runner.Change {
	shown := slices.Concat(runner.Peek[ShownNote](p.RunScope(), ShownID).Commands, p.ApprovedCommands)
	return slices.DeleteFunc(p.ProjectCommands(), func(command runner.Change) bool { return slices.Contains(shown, HashOf(command)) })
}
