package builds

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/internal/shell"
)

func (r *reader) readCompose(text string, at place) {
	r.composeFile(text, at, shell.Variables{}.LookUp, func(string) bool { return false })
}

// compose follows a command that pushes into its file. Of several, the last decides.
func (r *reader) compose(command shell.Command, line commandLine, at place) {
	if !line.isVerb("push") && (!line.isVerb("build") || !line.has("--push")) {
		return
	}
	names := []string{"compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml"}
	if given := line.values("-f", "--file"); len(given) > 0 {
		names = given[len(given)-1:]
	}
	for _, dir := range at.Dirs {
		for _, name := range names {
			file := resolve(dir, shell.Plain(name))
			if !checkout.Within(r.Top, file) {
				continue
			}
			if text, err := readText(file); err == nil && r.Spend(len(text)) {
				at = at.inCase(at.labels...)
				at.File, at.Dirs, at.Called, at.labels = file, []string{filepath.Dir(file)}, true, []string{filepath.Base(file)}
				r.composeFile(text, at, command.Getenv, func(service string) bool { return len(line.operands) == 1 || slices.Contains(line.operands, service) })
				return
			}
		}
	}
}

func (r *reader) composeFile(text string, at place, getenv func(string) string, isPushed func(service string) bool) {
	if !strings.Contains(text, "build") {
		return
	}
	value := func(n node) string { return os.Expand(n.Value, getenv) }
	fileWords := wordsOf(at.labels[0] + " " + filepath.Base(at.Dirs[0]))
	if at.Dirs[0] == r.Top {
		fileWords = wordsOf(at.labels[0])
	}
	for service, settings := range parseYAML(text).get("services").fields() {
		build := settings.get("build")
		if build.Kind == 0 || build.get("dockerfile_inline").isText() {
			continue
		}
		context := cmp.Or(value(build), value(build.get("context")), ".")
		file := cmp.Or(value(build.get("dockerfile")), "Dockerfile")
		if !filepath.IsAbs(file) {
			file = context + "/" + file
		}
		tags := append([]string{value(settings.get("image"))}, lists.Map(build.get("tags").items(), value)...)
		args := lists.Map(build.get("args").items(), value)
		for variable, arg := range build.get("args").fields() {
			if arg.Tag != "!!null" {
				variable += "=" + value(arg)
			} else {
				variable += "=" + getenv(variable)
			}
			args = append(args, variable)
		}

		here := at.labelled(service)
		here.Line, here.Dirs, here.purpose = build.Line, at.Dirs[:1], composePurpose(append(wordsOf(service), fileWords...))
		// Compose pushes no service without an image.
		pushes := isPushed(service) && tags[0] != ""
		if pushes {
			here.purpose = at.purpose
		}
		r.add(request{
			dockerfile: file, context: context, target: value(build.get("target")), tags: tags, args: args, pushes: pushes, staysLocal: here.purpose < forShippingByHand,
		}, here)
	}
}

// composePurpose takes a compose file to be for a laptop unless its names say otherwise.
func composePurpose(words []string) purpose {
	switch environment := environmentOf(words); {
	case lists.ContainsAny(words, []string{"override"}):
		return forDevelopment
	case lists.ContainsAny(words, shippingWords), environment != "" && environment != "dev":
		return forShippingByHand
	}
	return forRunningLocally
}
