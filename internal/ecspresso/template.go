package ecspresso

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"text/template"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// maxUndeclared is how many functions a file may call while its plugins are not known.
const maxUndeclared = 50

var (
	templateFault      = regexp.MustCompile(`^template: :(\d+)(?::\d+)?: (?:executing "" )?(.*)`)
	undeclaredFunction = regexp.MustCompile(`function "(\w+)" not defined`)
	// An external plugin may return an object or a list, which a token is not.
	needsStructure = regexp.MustCompile(`can't evaluate field|range can't iterate|error calling index`)

	errUnknown  = errors.New("only ecspresso can expand this template")
	errTooLarge = errors.New("too large")
)

// expand runs the templates in text, leaving tokens for what is opaque.
func (r *reader) expand(path, text string) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	funcs := maps.Clone(r.funcs)
	parsed, err := template.New("").Funcs(funcs).Parse(text)
	for tries := 0; err != nil; tries++ {
		match := undeclaredFunction.FindStringSubmatch(err.Error())
		if match == nil || !r.pluginsUnknown || tries == maxUndeclared {
			return "", templateError(path, err)
		}
		funcs[match[1]] = r.lookUp(match[1])
		parsed, err = template.New("").Funcs(funcs).Parse(text)
	}

	var out boundedText
	switch err := parsed.Execute(&out, nil); {
	case err == nil:
		return out.String(), nil
	case errors.Is(err, errTooLarge):
		return "", tooLarge(path)
	case (r.pluginsUnknown || len(r.result.Commands) > 0) && needsStructure.MatchString(err.Error()):
		return "", errUnknown
	default:
		return "", templateError(path, err)
	}
}

func templateError(path string, err error) *diag.Error {
	line, reason := locate(templateFault, err.Error())
	fault := &diag.Error{
		Place:   diag.Place{File: path, Line: line},
		Summary: fmt.Sprintf("The template cannot be evaluated: %s.", reason),
		Fix:     "Correct what stands between {{ and }}. Inside a JSON string, put arguments in backquotes.",
	}
	if undeclaredFunction.MatchString(reason) {
		fault.Fix = "Check the spelling, and that ecspresso's config lists the function's plugin, with this func_prefix."
	}
	return fault
}

type boundedText struct{ strings.Builder }

func (b *boundedText) Write(data []byte) (int, error) {
	if b.Len()+len(data) > maxSize {
		return 0, errTooLarge
	}
	return b.Builder.Write(data)
}
