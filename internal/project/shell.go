package project

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/internal/shell"
)

// commandsOf lists the commands of a shell text, and those of the scripts and Makefile rules in the checkout that it calls.
// Their words have Terraform's holes back, and the shell's own unknowns as they were written.
func commandsOf(text partialString, dir, top string) (commands []shell.Command) {
	reader := shell.Reader{Top: top}
	reader.NewShell(shell.Place{Dirs: []string{dir}, Line: 1}, nil, func(command shell.Command) {
		command.Words, command.Env, command.Vars = lists.Map(command.Words, shell.Spell), lists.Map(command.Env, shell.Spell), nil
		commands = append(commands, command)
	}).Run(holePattern.ReplaceAllStringFunc(string(text), shell.Hole))
	return commands
}

func commandText(command shell.Command) string {
	return strings.Join(slices.Concat(command.Env, command.Words), " ")
}
