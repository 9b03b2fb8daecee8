package terraform

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/shlex"
)

// Terraform adds TF_CLI_ARGS to every command, and TF_CLI_ARGS_plan and the like to one.
// Neither it nor Terragrunt is given them, since they would change a command behind the wizard's back.

const cliArgs = "TF_CLI_ARGS"

// DroppedArg is one argument in such a variable.
type DroppedArg struct {
	Variable string
	Flag     string // without dashes; "" if the variable cannot be split into words
	Value    string // only of a flag that decides; it may be secret
}

// Decides reports whether the result would be another without the argument.
func (a DroppedArg) Decides() bool {
	return a.Flag == "" || takesDecidingValue(a.Flag) || slices.Contains([]string{"destroy", "refresh-only", "backend"}, a.Flag)
}

func takesDecidingValue(flag string) bool {
	return slices.Contains([]string{
		"var", "var-file", "backend-config", "target", "target-file", "exclude", "exclude-file", "replace", "invoke", "state", "state-out", "from-module",
	}, flag)
}

// DroppedArgs lists the arguments that an environment has for the commands of a deploy, or of a teardown.
// It leaves out those that make no difference at all.
func DroppedArgs(environ []string, takesDown bool) (list []DroppedArg) {
	for _, entry := range slices.Sorted(slices.Values(environ)) {
		name, text, _ := strings.Cut(entry, "=")
		suffix, isOne := strings.CutPrefix(name, cliArgs)
		if isOne && (slices.Contains([]string{"", "_init", "_plan", "_apply", "_import"}, suffix) || (takesDown && suffix == "_destroy")) {
			list = append(list, argsIn(name, text)...)
		}
	}
	return list
}

func argsIn(variable, text string) (list []DroppedArg) {
	words, err := shlex.Split(text)
	if err != nil {
		return []DroppedArg{{Variable: variable}}
	}
	for i := 0; i < len(words); i++ {
		flag, value, isJoined := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		arg := DroppedArg{Variable: variable, Flag: flag}
		isOn, notBool := strconv.ParseBool(cmp.Or(value, "true"))
		switch {
		case !strings.HasPrefix(words[i], "-") || flag == "": // another flag's value
			continue
		case takesDecidingValue(flag):
			if arg.Value = value; !isJoined && i+1 < len(words) {
				i++
				arg.Value = words[i]
			}
		case arg.Decides() && notBool == nil && isOn == (flag == "backend"): // it spells out the default
			continue
		case slices.Contains([]string{"no-color", "compact-warnings", "concise", "input", "auto-approve", "json", "out", "detailed-exitcode"}, flag):
			continue
		}
		list = append(list, arg)
	}
	return list
}
