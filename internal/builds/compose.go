package builds

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfhatch/tfhatch/internal/shell"
)

func (r *reader) readCompose(text string, at place) {
	if !strings.Contains(text, "build") {
		return
	}
	value := func(n node) string { return os.Expand(n.Value, shell.Variables{}.LookUp) }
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
		tags := []string{value(settings.get("image"))}
		for _, tag := range build.get("tags").items() {
			tags = append(tags, value(tag))
		}
		var args []string
		for _, arg := range build.get("args").items() {
			args = append(args, value(arg))
		}
		for variable, arg := range build.get("args").fields() {
			if arg.Tag != "!!null" {
				variable += "=" + value(arg)
			}
			args = append(args, variable)
		}

		here := at.labelled(service)
		here.Line, here.Dirs, here.purpose = build.Line, at.Dirs[:1], composePurpose(append(wordsOf(service), fileWords...))
		r.add(request{
			dockerfile: file, context: context, target: value(build.get("target")), tags: tags, args: args, staysLocal: here.purpose < forShippingByHand,
		}, here)
	}
}

// composePurpose takes a compose file to be for a laptop unless its names say otherwise.
func composePurpose(words []string) purpose {
	switch environment := environmentOf(words); {
	case containsAny(words, []string{"override"}):
		return forDevelopment
	case containsAny(words, shippingWords), environment != "" && environment != "dev":
		return forShippingByHand
	}
	return forRunningLocally
}
