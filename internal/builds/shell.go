package builds

import (
	"path/filepath"
	"regexp"
	"strings"
)

const maxSubstitutionDepth = 4

// shell follows a script's variables and folders far enough to read its builds.
// Every branch counts as taken, and what a command would print is unknown.
type shell struct {
	*reader
	at    place
	vars  variables
	depth int

	outerDirs [][]string // to go back to after a subshell or a pushd
	lastDirs  []string   // for cd -
	printed   string
}

func (r *reader) readScript(text string, at place) {
	if mayBuild(text) {
		r.newShell(at, variables{"0": at.file, "BASH_SOURCE": at.file, "BASH_SOURCE[0]": at.file}).run(text)
	}
}

func (r *reader) newShell(at place, vars variables) *shell {
	return &shell{reader: r, at: at, vars: vars}
}

func (s *shell) run(script string) {
	if !s.spend(len(script)) {
		return
	}
	var words []string
	line := s.at.line
	for script != "" && s.workLeft >= 0 {
		length := 1
		switch c := script[0]; {
		case c == ' ' || c == '\t':
		case strings.HasPrefix(script, "\\\n"):
			length = 2
		case c == '#':
			comment, _, _ := strings.Cut(script, "\n")
			length = len(comment)
		case strings.IndexByte("\n;&|()", c) >= 0:
			s.execute(words)
			words = nil
			switch c {
			case '(':
				s.remember()
			case ')':
				s.goBack()
			}
		default:
			if words == nil {
				s.at.line = line
			}
			var parts []string
			parts, length = s.word(script)
			words = append(words, parts...)
		}
		line += strings.Count(script[:length], "\n")
		script = script[length:]
	}
	s.execute(words)
}

var assignment = regexp.MustCompile(`^\w+=`)

// word reads the word that text starts with. A variable outside quotes may make several of it.
func (s *shell) word(text string) (parts []string, length int) {
	const gap = "\x01"
	var word strings.Builder
	var quote byte
	splits := !assignment.MatchString(text)
	for length < len(text) && (quote != 0 || strings.IndexByte(" \t\n;&|()", text[length]) < 0) {
		c, used := text[length], 1
		switch {
		case c == quote && quote != 0:
			quote = 0
		case quote == '\'':
			word.WriteByte(c)
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == '\\' && length+1 < len(text):
			word.WriteString(strings.Trim(text[length+1:length+2], "\n"))
			used = 2
		case c == '$' || c == '`':
			var value string
			if value, used = s.expand(text[length:]); !s.spend(len(value)) {
				return nil, len(text)
			}
			if quote == 0 && splits && !filepath.IsAbs(value) { // the checkout's own path may have spaces
				value = strings.Join(strings.Fields(value), gap)
			}
			word.WriteString(value)
		default:
			word.WriteByte(c)
		}
		length += used
	}
	return strings.Split(word.String(), gap), length
}

var plainVariable = regexp.MustCompile(`^\$(\d|[@*#?]|\w+)`)

// expand gives the value of the variable or substitution that text starts with.
func (s *shell) expand(text string) (value string, length int) {
	if text[0] == '`' {
		inner, _, _ := strings.Cut(text[1:], "`")
		return s.substitute(inner), min(len(text), len(inner)+2)
	}
	inner, length := bracketed(text)
	switch {
	case length > 0 && text[1] == '(':
		return s.substitute(inner), length
	case length == 0:
		reference := plainVariable.FindString(text)
		if reference == "" {
			return "$", 1
		}
		inner, length = reference[1:], len(reference)
	}
	if inner == "PWD" {
		return s.workingDir(), length
	}
	return s.vars.lookUp(inner), length
}

// bracketed returns what is inside the $(…) or ${…} that text starts with. The length is 0 if there is none.
func bracketed(text string) (inner string, length int) {
	if len(text) < 2 || (text[1] != '(' && text[1] != '{') {
		return "", 0
	}
	opening, closing, depth := text[1], byte(')'), 0
	if opening == '{' {
		closing = '}'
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

func (s *shell) substitute(script string) string {
	if s.depth >= maxSubstitutionDepth {
		return unknown
	}
	inner := shell{reader: s.reader, at: s.at, vars: s.vars, depth: s.depth + 1, printed: unknown}
	inner.run(script)
	return inner.printed
}

// workingDir stays relative while it is not known which folder the script started in.
func (s *shell) workingDir() string {
	if len(s.at.dirs) == 1 {
		return s.at.dirs[0]
	}
	return "."
}

func (s *shell) remember() { s.outerDirs = append(s.outerDirs, s.at.dirs) }

func (s *shell) goBack() {
	if last := len(s.outerDirs) - 1; last >= 0 {
		s.at.dirs, s.outerDirs = s.outerDirs[last], s.outerDirs[:last]
	}
}
