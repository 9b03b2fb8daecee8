package steps

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// shownNote is what the checkpoint keeps of the project's commands: the hash of each that has been shown and approved.
type shownNote struct {
	Commands []string `json:"commands"`
}

const shownID = "commands"

// runScope is the checkpoint of what belongs to no one state.
func (u *proj) runScope() runner.Scope {
	return runner.Scope{Root: u.rootDir(), Backend: "run", Workspace: "run", Shown: u.Shown}
}

// projectCommands lists all that the project has tfhatch or Terragrunt run.
func (u *proj) projectCommands() (list []runner.Change) {
	add := func(text, note string) {
		if !slices.ContainsFunc(list, func(known runner.Change) bool { return known.Subject == text }) {
			list = append(list, runner.Change{Action: "run", Subject: text, Note: note})
		}
	}
	for _, s := range u.stacks {
		if s.isUnit() {
			for _, hook := range s.module.Unit.Commands {
				add(hook.Text, "by Terragrunt, from "+u.Where(hook.Place))
			}
		}
	}
	for _, hook := range u.excludedCommands {
		add(hook.Text, "by Terragrunt, from "+u.Where(hook.Place))
	}
	for _, d := range u.deployers() {
		if d.PluginsUnknown {
			add(prose.Command("ecspresso", "render", "--config", u.Shown(d.Path)), "with its plugins, which may run commands, and which only it can list")
		}
		for _, words := range d.Commands {
			add(project.Spelled(prose.Command(words...)), "by a plugin of ecspresso's, from "+u.Shown(d.Path))
		}
	}
	for _, g := range u.gates {
		if c := g.command; c != nil {
			from := "in " + u.Shown(c.Dir.Value) + ", from " + u.Where(diag.Place{File: u.config.Path, Line: c.Line})
			add(c.Done.String(), "tests whether "+c.Name+" is done; "+from)
			add(c.Run.String(), "unless "+c.Name+" is done; "+from)
		}
	}
	return list
}

func hashOf(command runner.Change) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(command.Subject)))
}

// unshownCommands are those that have been approved neither in this run nor in an earlier one here.
func (u *proj) unshownCommands() []runner.Change {
	shown := slices.Concat(runner.Peek[shownNote](u.runScope(), shownID).Commands, u.approvedCommands)
	return slices.DeleteFunc(u.projectCommands(), func(command runner.Change) bool { return slices.Contains(shown, hashOf(command)) })
}
