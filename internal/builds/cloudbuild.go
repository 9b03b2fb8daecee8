package builds

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

func (r *reader) readCloudBuild(text string, at place) {
	if !mayBuild(text) {
		return
	}
	document, substitutions := parseYAML(text), variables{}
	for variable, value := range document.get("substitutions").fields() {
		substitutions.set(variable, os.Expand(value.Value, substitutions.lookUp))
	}
	at.purpose = forShippingFromCI
	for _, step := range document.get("steps").items() {
		if !r.spend(16 * len(substitutions)) {
			return
		}
		here := at.labelled(step.get("id").Value).in(os.Expand(step.get("dir").Value, substitutions.lookUp))
		here.line = step.Line
		sh, args := r.newShell(here, maps.Clone(substitutions)), step.get("args").items()

		script := step.get("script")
		if len(args) > 1 && slices.Contains([]string{"-c", "-ec", "-ce", "-euc", "-ceu"}, args[0].Value) {
			script = args[len(args)-1]
		}
		if script.isText() {
			sh.at.line = script.firstLine()
			sh.run(strings.ReplaceAll(script.Value, "$$", "$"))
			continue
		}
		words := []string{lastPart(step.get("name").Value)}
		if entrypoint := step.get("entrypoint"); entrypoint.isText() {
			words[0] = path.Base(entrypoint.Value)
		}
		for _, arg := range args {
			if r.spend(len(arg.Value)) {
				words = append(words, os.Expand(arg.Value, substitutions.lookUp))
			}
		}
		sh.execute(words)
	}
}
