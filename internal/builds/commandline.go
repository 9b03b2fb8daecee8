package builds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/internal/shell"
)

// commandLine has a command's arguments, with their holes and marks.
type commandLine struct {
	flags    map[string][]string
	operands []string
}

func parseCommandLine(args, switches []string) commandLine {
	line := commandLine{flags: map[string][]string{}}
	for i := 0; i < len(args); i++ {
		flag, value, hasValue := strings.Cut(args[i], "=")
		switch flag = shell.Plain(flag); {
		case flag == "" && !hasValue:
		case !strings.HasPrefix(flag, "-") || flag == "-":
			line.operands = append(line.operands, args[i])
		case !hasValue && i+1 < len(args) && !slices.Contains(switches, flag) && !strings.HasPrefix(args[i+1], "-"):
			i++
			line.flags[flag] = append(line.flags[flag], args[i])
		case shell.Plain(value) != "false":
			line.flags[flag] = append(line.flags[flag], value)
		}
	}
	return line
}

func (c commandLine) isVerb(verb string) bool {
	return len(c.operands) > 0 && shell.Plain(c.operands[0]) == verb
}

func (c commandLine) has(flag string) bool { return c.flags[flag] != nil }

func (c commandLine) values(spellings ...string) []string {
	var all []string
	for _, flag := range spellings {
		all = append(all, lists.Without(c.flags[flag], []string{""})...)
	}
	return all
}

// value is the first, as plain text.
func (c commandLine) value(spellings ...string) string {
	return shell.Plain(cmp.Or(c.values(spellings...)...))
}

// folder is the operand that names one. A wholly unknown operand may as well be a list of flags.
func (c commandLine) folder(fallback string) string {
	for _, operand := range slices.Backward(c.operands) {
		if fallback = shell.Plain(operand); fallback != unknown {
			break
		}
	}
	return fallback
}

// optionsOf reads a list such as id=npm,src=.npmrc.
func optionsOf(list string) shell.Variables {
	options := shell.Variables{}
	for option := range strings.SplitSeq(list, ",") {
		if key, value, ok := strings.Cut(option, "="); ok {
			options.Set(shell.Plain(key), value)
		}
	}
	return options
}
