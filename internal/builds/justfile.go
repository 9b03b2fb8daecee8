package builds

import (
	"regexp"
	"strings"

	"github.com/tfhatch/tfhatch/internal/shell"
)

var (
	justVariable = regexp.MustCompile(`(?m)^(?:export +)?([\w-]+) *:= *(?:["']([^"'\n]*)["']|(` + "`.*`" + `)) *$`)
	justRecipe   = regexp.MustCompile(`(?m)^@?([\w-]+)([^\n]*):(?:[^=\n].*)?\n((?:[ \t].*\n|\n)*)`)
	justPrefix   = regexp.MustCompile(`(?m)^[ \t]+@-?`)
)

// readJustfile knows the variables that are a literal or a command. Anything else between braces is unknown.
func (r *reader) readJustfile(text string, at place) {
	if at.labels, at.Dirs = nil, at.Dirs[:1]; !mayBuild(text) {
		return
	}
	text = strings.ReplaceAll(text, "\r", "") + "\n"
	values := shell.Variables{}
	for _, found := range justVariable.FindAllStringSubmatch(text, -1) {
		values[found[1]] = shell.Assume(found[2]) + found[3] // the command line may set another
	}
	for _, found := range justRecipe.FindAllStringSubmatchIndex(text, -1) {
		name, parameters, body := text[found[2]:found[3]], text[found[4]:found[5]], text[found[6]:found[7]]
		if !r.Spend(found[6]) {
			return
		}
		body = template.ReplaceAllStringFunc(justPrefix.ReplaceAllString(body, ""), func(expression string) string {
			variable := strings.Trim(expression, "{} ")
			if value, isSet := values[variable]; isSet && !strings.Contains(parameters, " "+variable) && r.Spend(len(value)) {
				return value
			}
			return shell.Hole(expression)
		})
		at.Line = 1 + strings.Count(text[:found[6]], "\n")
		r.newShell(at.labelled(name), nil).Run(body)
	}
}
