package shell

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	escaped       = regexp.MustCompile(`(?s)\\(?:\n|(.))`)
	escapedQuoted = regexp.MustCompile("\\\\(?:\n|([$`\"\\\\]))")
	spaces        = regexp.MustCompile(`\s+`)
)

// words expands a command's words. A variable outside quotes, or an array, may make several of one.
func (s *Shell) words(list ...*syntax.Word) (words []string) {
	for _, word := range list {
		if word == nil {
			continue
		}
		text := s.parts(word.Parts, escaped, true)
		if _, isVariable := word.Parts[0].(*syntax.ParamExp); text == "" && !isVariable {
			words = append(words, "")
		}
		words = append(words, strings.FieldsFunc(text, func(r rune) bool { return string(r) == gap })...)
	}
	return words
}

// text expands a word that stays one, such as the value of a variable.
func (s *Shell) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return s.parts(word.Parts, escaped, false)
}

func (s *Shell) parts(parts []syntax.WordPart, escapes *regexp.Regexp, splits bool) string {
	var text strings.Builder
	for _, part := range parts {
		value, mayBeSplit := "", false
		switch part := part.(type) {
		case *syntax.Lit:
			value = escapes.ReplaceAllString(part.Value, "$1")
		case *syntax.SglQuoted:
			value = part.Value
		case *syntax.DblQuoted:
			value = s.parts(part.Parts, escapedQuoted, false)
		case *syntax.ParamExp:
			value, mayBeSplit = s.parameter(part), splits
		case *syntax.CmdSubst:
			inner := s.subshell()
			inner.printed, inner.output = Unknown, ""
			inner.statements(part.Stmts)
			if value, mayBeSplit = inner.printed, splits; value == Unknown {
				value = s.hole(part)
			}
		default:
			value = s.hole(part)
		}
		if mayBeSplit && !filepath.IsAbs(value) { // the checkout's own path may have spaces
			value = spaces.ReplaceAllString(value, gap)
		}
		if !s.reader.Spend(len(value)) {
			return Unknown
		}
		text.WriteString(value)
	}
	return text.String()
}

func (s *Shell) hole(node syntax.Node) string {
	start, end := int(node.Pos().Offset()), int(node.End().Offset())
	if start > end || end > len(s.source.text) {
		return Unknown
	}
	return Hole(s.source.text[start:end])
}

func (s *Shell) parameter(p *syntax.ParamExp) string {
	if p.Param == nil || p.Excl || p.Length || p.Slice != nil || p.Repl != nil {
		return s.hole(p)
	}
	name := p.Param.Value
	value, isSet := s.lookUp(name)
	if index, ok := p.Index.(*syntax.Word); p.Index != nil && name != "BASH_SOURCE" && (!ok || (index.Lit() != "@" && index.Lit() != "*")) {
		return s.hole(p)
	}
	if !isSet {
		value = Hole("$" + name)
	}
	if p.Exp == nil {
		return value
	}
	switch p.Exp.Op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return value
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if !isSet || value == "" {
			if value = Assume(s.text(p.Exp.Word)); s.isUnsure {
				value = Vary(value)
			}
		}
		if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
			s.set(name, value)
		}
		return value
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return Vary(s.text(p.Exp.Word))
	default:
		return s.hole(p)
	}
}

func (s *Shell) lookUp(name string) (value string, isSet bool) {
	switch position, _ := strconv.Atoi(name); {
	case name == "PWD":
		return s.workingDir(), true
	case name == "@" || name == "*":
		return strings.Join(s.params, gap), s.params != nil
	case position > 0 && position <= len(s.params):
		return s.params[position-1], true
	}
	value, isSet = s.vars[name]
	return value, isSet
}

// workingDir stays relative while it is not known which folder the script started in.
func (s *Shell) workingDir() string {
	if len(s.Dirs) == 1 {
		return s.Dirs[0]
	}
	return "."
}
