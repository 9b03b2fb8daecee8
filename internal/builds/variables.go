package builds

import "strings"

// unknown stands in a text for a value that only a run could tell.
const unknown = "\x00"

// maxValueBytes stops variables that double each other.
const maxValueBytes = 1024

func isKnown(text string) bool { return !strings.Contains(text, unknown) }

type variables map[string]string

func (v variables) set(name, value string) {
	if len(value) > maxValueBytes {
		value = unknown
	}
	v[name] = value
}

// lookUp takes what stands between the braces of ${NAME} or ${NAME:-default}.
func (v variables) lookUp(reference string) string {
	name, fallback, hasFallback := strings.Cut(strings.Replace(reference, ":=", ":-", 1), ":-")
	switch value, isSet := v[name]; {
	case isSet && (value != "" || !hasFallback):
		return value
	case hasFallback && !strings.Contains(fallback, "$"):
		return strings.Trim(fallback, `"'`)
	}
	return unknown
}
