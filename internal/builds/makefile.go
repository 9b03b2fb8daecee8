package builds

import (
	"regexp"
	"strings"
)

const maxMakeDepth = 8

var (
	makeAssignment = regexp.MustCompile(`^ *(?:(?:export|override) +)?([\w.-]+)\s*([:?+!]*)=\s*([^#]*)`)
	makeRule       = regexp.MustCompile(`^([^\s:=#][^:=#]*):`)
)

// makefile expands variables as make does, when they are used. Functions give unknown.
type makefile struct {
	*reader
	vars variables
}

func (r *reader) readMakefile(text string, at place) {
	if !mayBuild(text) {
		return
	}
	type recipeLine struct {
		rule, text string
		number     int
	}
	var recipes []recipeLine
	m, rule := makefile{r, variables{"CURDIR": ".", "PWD": ".", "shell pwd": "."}}, ""
	next, inOneShell := 1, false
	// \x01 keeps count of the lines that are joined.
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", "\x01"), "\n") {
		number := next
		next += 1 + strings.Count(line, "\x01")
		line = strings.ReplaceAll(line, "\x01", " ")
		if strings.HasPrefix(line, "\t") {
			recipes = append(recipes, recipeLine{rule, line, number})
		} else if match := makeAssignment.FindStringSubmatch(line); match != nil {
			m.assign(match[1], match[2], strings.TrimSpace(match[3]))
		} else if match := makeRule.FindStringSubmatch(line); match != nil {
			rule = match[1]
			inOneShell = inOneShell || rule == ".ONESHELL"
		}
	}

	at.labels = nil
	var sh *shell
	for i, line := range recipes {
		if i == 0 || !inOneShell || line.rule != recipes[i-1].rule {
			sh = r.newShell(at.labelled(m.expand(line.rule, 0)), variables{})
		}
		m.vars.set("@", line.rule)
		sh.at.line = line.number
		sh.run(strings.TrimLeft(m.expand(line.text, 0), "\t @-+"))
	}
}

func (m makefile) assign(variable, operator, value string) {
	before, isSet := m.vars[variable]
	switch {
	case operator == "?" && isSet:
	case operator == "+":
		m.vars.set(variable, before+" "+value)
	case operator == "!":
		m.vars.set(variable, unknown)
	case strings.HasPrefix(operator, ":"):
		m.vars.set(variable, m.expand(value, 0))
	default:
		m.vars.set(variable, value)
	}
}

func (m makefile) expand(text string, depth int) string {
	if depth > maxMakeDepth || !m.spend(len(text)+1) {
		return unknown
	}
	var out strings.Builder
	for {
		at := strings.IndexByte(text, '$')
		if at < 0 || at == len(text)-1 {
			return out.String() + text
		}
		out.WriteString(text[:at])
		variable, length := bracketed(text[at:])
		if length == 0 {
			variable, length = text[at+1:at+2], 2
		}
		if variable == "$" {
			out.WriteByte('$')
		} else {
			out.WriteString(m.expand(m.vars.lookUp(variable), depth+1))
		}
		text = text[at+length:]
	}
}
