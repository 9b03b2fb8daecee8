// Package shell gives the commands of a script or a Makefile, and of those in the checkout that it calls.
// It follows variables and folders as far as the files tell them. Every branch counts as taken, and nothing is run.
package shell

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tfhatch/tfhatch/internal/lists"
)

const (
	// maxWorkBytes bounds what one reading can cost, however its calls and variables multiply.
	maxWorkBytes = 2 << 20
	maxCallDepth = 8
	maxLoopItems = 16
)

// Reader is one reading, of any number of texts.
type Reader struct {
	// Top is the checkout. No file outside it is read.
	Top   string
	spent int
}

// Spend reports whether there is room for that much more work.
func (r *Reader) Spend(bytes int) bool {
	r.spent += bytes
	return r.spent <= maxWorkBytes
}

// Place is where a command stands.
type Place struct {
	File string
	Line int
	// Dirs are the folders that it may run in, likeliest first. After a cd to an unknown one there is none.
	Dirs []string
	// Rules are those of Make that lead to it, and Cases the functions, case patterns and loop items.
	Rules, Cases []string
	// Called is set in a file that another has called, and so given its values.
	Called bool
	// InBranch is set for a command that may or may not run.
	InBranch bool
}

// In moves to a folder that is absolute or relative to the present one.
func (p Place) In(dir string) Place {
	switch dir = filepath.FromSlash(Plain(dir)); {
	case filepath.IsAbs(dir):
		p.Dirs = []string{filepath.Clean(dir)}
	case strings.HasPrefix(dir, Unknown):
		p.Dirs = nil
	default:
		p.Dirs = lists.Map(p.Dirs, func(from string) string { return filepath.Join(from, dir) })
	}
	return p
}

// Command is a program with its arguments. Its texts may have holes and marks.
type Command struct {
	Place
	// Words leave out what does not change the command, such as sudo. There is at least one.
	Words []string
	// Env has the NAME=VALUE that stand before it, and Vars the shell's own. Vars is not to be kept.
	Env  []string
	Vars Variables
	// Output is the file that it prints to, if any.
	Output string
	// Unparsed is set for a line that is not in the shell's language. Words are then its fields.
	Unparsed bool
}

// Name is the program's, without its folder.
func (c Command) Name() string { return filepath.Base(Plain(c.Words[0])) }

// Getenv is a variable as the command sees it.
func (c Command) Getenv(name string) string {
	variable, _, _ := strings.Cut(name, ":-")
	for _, assignment := range slices.Backward(c.Env) {
		if value, ok := strings.CutPrefix(assignment, variable+"="); ok {
			return value
		}
	}
	return c.Vars.LookUp(name)
}

// Shell keeps its variables, functions and folder from one text to the next.
type Shell struct {
	Place
	reader *Reader
	visit  func(Command)
	vars   Variables

	source    source
	functions map[string]*function
	locals    []string // of the function that is running
	callers   []string // the files, rules and functions that are running
	params    []string // nil while unknown
	outerDirs [][]string
	lastDirs  []string
	output    string
	printed   string
	// hasLeft is set by exit and return, after which a branch has no say in what follows.
	hasLeft bool
	// isUnsure is set once something that could not be read may have set any variable.
	isUnsure bool
}

// source is the text that is running, and the line of its file at which it starts.
type source struct {
	text, file string
	line       int
}

// NewShell starts a shell that hands each command to visit.
func (r *Reader) NewShell(at Place, vars Variables, visit func(Command)) *Shell {
	s := &Shell{Place: at, reader: r, visit: visit, vars: Variables{}, functions: map[string]*function{}}
	maps.Copy(s.vars, vars)
	return s
}

// RunFile runs the text of the shell's File.
func (s *Shell) RunFile(text string) {
	s.vars["0"], s.vars["BASH_SOURCE"], s.Line = s.File, s.File, 1
	s.Run(text)
}

// Run runs a text that starts at the shell's Line. A function that it does not call is read at its end.
func (s *Shell) Run(text string) {
	s.run(text)
	for _, name := range slices.Sorted(maps.Keys(s.functions)) {
		if !s.functions[name].wasCalled {
			s.subshell().callFunction(name, nil)
		}
	}
}

// run goes on at the next line after one that starts no valid statement.
func (s *Shell) run(text string) {
	outer, line := s.source, s.Line
	defer func() { s.source, s.Line = outer, line }()
	s.source = source{strings.ReplaceAll(text, "\r\n", "\n"), s.File, line}
	for s.source.text != "" && s.reader.Spend(len(s.source.text)/16) {
		end, isBroken := 0, false
		for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(s.source.text)) {
			if isBroken = isBroken || err != nil; !isBroken {
				s.statement(statement)
				end = max(int(statement.End().Offset()), end)
			}
		}
		if !isBroken {
			return
		}
		text := s.source.text
		start := len(text) - len(strings.TrimLeft(text[min(end, len(text)):], " \t\n;&"))
		broken, rest, _ := strings.Cut(text[start:], "\n")
		s.Line = s.source.line + strings.Count(text[:start], "\n")
		if words := strings.Fields(broken); len(words) > 0 && broken[0] != '#' {
			s.isUnsure = true
			s.visit(Command{Place: s.Place, Words: words, Unparsed: true})
		}
		s.source.text, s.source.line = rest, s.Line+1
	}
}

// subshell is a copy whose changes do not come back.
func (s *Shell) subshell() *Shell {
	s.reader.Spend(4 * len(s.vars))
	inner := *s
	inner.vars, inner.outerDirs, inner.locals = maps.Clone(s.vars), slices.Clone(s.outerDirs), slices.Clone(s.locals)
	return &inner
}

func (s *Shell) set(name, value string) {
	if s.isUnsure && (s.InBranch || IsAssumed(value) || s.vars[name] != "") {
		value = Vary(value)
	}
	s.vars.Set(name, value)
}
