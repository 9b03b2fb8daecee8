package builds

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/shell"
)

// substitution is what Cloud Build replaces in a script, before the shell sees it.
var substitution = regexp.MustCompile(`\$\$|\$_[A-Z0-9_]+|\$\{_[A-Z0-9_]+\}`)

func (r *reader) readCloudBuild(text string, at place) { r.cloudBuild(text, nil, at) }

// submit follows gcloud builds submit into its config.
func (r *reader) submit(config, source string, given shell.Variables, at place) {
	for _, dir := range at.Dirs {
		file := resolve(dir, config)
		if !checkout.Within(r.Top, file) {
			continue
		}
		if text, err := readText(file); err == nil && r.Spend(len(text)) && !r.isSubmitting {
			at.File, at.Dirs, at.Called, r.isSubmitting = file, []string{dir}, true, true
			r.cloudBuild(text, given, at.in(source).inCase(filepath.Base(file)))
			r.isSubmitting = false
			return
		}
	}
}

func (r *reader) cloudBuild(text string, given shell.Variables, at place) {
	if !mayBuild(text) {
		return
	}
	document, substitutions := parseYAML(text), shell.Variables{}
	maps.Copy(substitutions, given)
	expand := func(text string) string {
		return os.Expand(text, func(name string) string {
			if name == "$" {
				return name
			}
			return substitutions.LookUp(name)
		})
	}
	for variable, value := range document.get("substitutions").fields() {
		if _, isGiven := given[variable]; !isGiven {
			substitutions.Set(variable, shell.Assume(expand(value.Value))) // a trigger may set another
		}
	}
	at.purpose = forShippingFromCI
	for _, step := range document.get("steps").items() {
		if !r.Spend(16 * len(substitutions)) {
			return
		}
		here, vars := at.labelled(step.get("id").Value).in(expand(step.get("dir").Value)), maps.Clone(substitutions)
		for _, entry := range slices.Concat(document.get("options", "env").items(), step.get("env").items()) {
			variable, value, _ := strings.Cut(expand(entry.Value), "=")
			vars.Set(variable, value)
		}
		here.Line = step.Line
		sh, args := r.newShell(here, vars), step.get("args").items()

		script := step.get("script")
		if len(args) > 1 && slices.Contains([]string{"-c", "-ec", "-ce", "-euc", "-ceu"}, args[0].Value) {
			script = args[len(args)-1]
		}
		if script.isText() {
			sh.Line = script.firstLine()
			sh.Run(substitution.ReplaceAllStringFunc(script.Value, expand))
			continue
		}
		words := []string{lastPart(step.get("name").Value)}
		if entrypoint := step.get("entrypoint"); entrypoint.isText() {
			words[0] = path.Base(entrypoint.Value)
		}
		for _, arg := range args {
			if r.Spend(len(arg.Value)) {
				words = append(words, expand(arg.Value))
			}
		}
		sh.Execute(words)
	}
	for _, image := range document.get("images").items() {
		if m := r.latestBuildOf(expand(image.Value)); m != nil {
			m.pushes = true
		}
	}
}
