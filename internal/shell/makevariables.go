package shell

import (
	"maps"
	"strconv"
	"strings"
)

// makeVariable is expanded when it is used, as make does.
type makeVariable struct {
	value                         string
	isDefault, varies, isExported bool
}

// assign takes a match of makeAssignment.
func (m *makefile) assign(match []string, isConditional bool) {
	name, operator, value := match[1], match[2], strings.TrimSpace(match[3])
	before, isSet := m.vars[name]
	_, isInherited := m.shell.vars[name]
	switch {
	case operator == "?" && (isSet || isInherited):
		return
	case operator == "+" && isConditional:
		value, isConditional = before.value+" "+literal(Vary(m.expand(value, 0))), before.varies
	case operator == "+":
		value, isConditional = before.value+" "+value, before.varies
	case operator == "!":
		value = "$(shell " + value + ")"
	case strings.HasPrefix(operator, ":"):
		value = literal(m.expand(value, 0))
	}
	if len(value) > maxValueBytes {
		value = Unknown
	}
	m.vars[name] = makeVariable{
		value: value, isDefault: operator == "?", varies: isConditional || (operator == "?" && m.shell.isUnsure),
		isExported: before.isExported || strings.HasPrefix(strings.TrimSpace(match[0]), "export "),
	}
}

// literal keeps a value that is expanded already from being expanded again.
func literal(value string) string { return strings.ReplaceAll(value, "$", "$$") }

func (m *makefile) expand(text string, depth int) string {
	if depth > maxCallDepth || !m.shell.reader.Spend(len(text)+1) {
		return Unknown
	}
	var out strings.Builder
	for {
		at := strings.IndexByte(text, '$')
		if at < 0 || at == len(text)-1 {
			return out.String() + text
		}
		reference, length := bracketed(text[at:])
		out.WriteString(text[:at] + m.lookUp(reference, depth+1))
		text = text[at+length:]
	}
}

// lookUp gives a variable or a function. Most functions are unknown.
func (m *makefile) lookUp(reference string, depth int) string {
	if reference != "$" && strings.Contains(reference, "$") && !strings.Contains(reference, " ") {
		reference = m.expand(reference, depth) // $(URL_$(ENV))
		if value := m.lookUp(strings.ReplaceAll(Plain(reference), "$", ""), depth); IsAssumed(reference) || Varies(reference) {
			return Vary(value)
		}
		reference = Plain(reference)
	}
	variable, isSet := m.vars[reference]
	inherited, isInherited := m.shell.vars[reference]
	_, isGiven := m.given[reference]
	switch name, rest, _ := strings.Cut(reference, " "); {
	case isGiven, isInherited && !isSet:
		return inherited
	case isSet && variable.varies:
		return Vary(m.expand(variable.value, depth))
	case isSet && variable.isDefault:
		return Assume(m.expand(variable.value, depth))
	case isSet:
		return m.expand(variable.value, depth)
	case reference == "$":
		return "$"
	case reference == "MAKE":
		return "make"
	case reference == "CURDIR" || reference == "PWD" || reference == "shell pwd":
		return "."
	case name == "shell":
		return Hole("$(" + m.expand(rest, depth) + ")")
	case name == "strip":
		return strings.TrimSpace(m.expand(rest, depth))
	case name == "call":
		args, inner := strings.Split(rest, ","), *m
		inner.vars = maps.Clone(m.vars)
		m.shell.reader.Spend(16 * len(m.vars))
		for i, arg := range args {
			inner.vars[strconv.Itoa(i)] = makeVariable{value: literal(strings.TrimSpace(m.expand(arg, depth)))}
		}
		return inner.expand("$("+strings.TrimSpace(args[0])+")", depth)
	}
	return Hole("$(" + reference + ")")
}

// bracketed returns what is inside the $(…) or ${…} that text starts with, or else the one letter after the $.
func bracketed(text string) (inner string, length int) {
	opening, closing, depth := text[1], byte(')'), 0
	if opening == '{' {
		closing = '}'
	} else if opening != '(' {
		return text[1:2], 2
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case opening:
			depth++
		case closing:
			if depth--; depth == 0 {
				return text[2:i], i + 1
			}
		}
	}
	return text[2:], len(text)
}
