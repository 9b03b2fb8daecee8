package project

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/lists"
)

// commands lists every run_cmd in the files that the unit has read, whether or not it is reached, and the hooks.
func (c *unitConfig) commands() []UnitCommand {
	var hooks, list []UnitCommand
	for _, kind := range []string{"before_hook", "after_hook", "error_hook"} {
		for _, hook := range c.layers().named(kind) {
			if !hook.get("if").is(false) {
				words := hook.get("execute").items()
				command := UnitCommand{Text: c.commandLine(words), Place: hook.place}
				if kind != "error_hook" && slices.Contains(hook.get("commands").items(), "apply") {
					command.Deploy = c.deployIn(words)
				}
				hooks = append(hooks, command)
			}
		}
	}
	for i := 0; i < len(c.files); i++ { // an argument may read one more
		for _, call := range callsIn(c.files[i].block) {
			if call.Name != "run_cmd" {
				continue
			}
			var words []partialString
			for _, arg := range call.Args {
				if blurred, ok := arg.(adapted); ok {
					arg = blurred.Expression
				}
				words = append(words, c.files[i].eval(arg).items()...)
			}
			for len(words) > 0 && strings.HasPrefix(string(words[0]), "--terragrunt-") {
				words = words[1:]
			}
			list = append(list, UnitCommand{Text: c.commandLine(words), Place: placeOf(call.Range())})
		}
	}
	return lists.Distinct(append(list, hooks...))
}

func (c *unitConfig) deployIn(words []partialString) string {
	line := c.commandLine(words)
	if len(words) > 2 && words[1] == "-c" {
		line = string(words[2]) // a shell's
	}
	for _, command := range commandsOf(partialString(line), c.unit.dir, checkout.Top(c.unit.dir)) {
		if isEcspressoDeploy(command.Words) {
			return commandText(command)
		}
	}
	return ""
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]*$`)

func (c *unitConfig) commandLine(words []partialString) string {
	var shown []string
	for _, word := range words {
		word = partialString(c.withoutSecrets(string(word)))
		if word != "" && plainWord.MatchString(holePattern.ReplaceAllString(string(word), "")) {
			shown = append(shown, word.String())
		} else {
			shown = append(shown, "'"+strings.ReplaceAll(word.String(), "'", `'\''`)+"'")
		}
	}
	return strings.Join(shown, " ")
}

// withoutSecrets leaves a hole for each secret of the environment.
func (c *unitConfig) withoutSecrets(text string) string {
	for _, name := range slices.Sorted(maps.Keys(c.secrets)) {
		text = strings.ReplaceAll(text, c.secrets[name], string(hole(name)))
	}
	return text
}

// What a unit says about destroying that Terragrunt passes over when it applies a saved plan.

func (c *unitConfig) applyOrDestroyHook() diag.Place {
	for _, kind := range []string{"before_hook", "after_hook"} {
		for _, hook := range c.layers().named(kind) {
			if !hook.get("if").is(false) && hook.get("commands").mayList("apply", "destroy") {
				return hook.place
			}
		}
	}
	return diag.Place{}
}

func (c *unitConfig) destroyExclusion() diag.Place {
	s, ok := c.layers().last("exclude")
	if !ok || s.get("if").is(false) || s.get("if").IsNull() || !s.get("actions").mayList("destroy", "all", "all_except_output") {
		return diag.Place{}
	}
	return s.place
}
