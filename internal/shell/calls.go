package shell

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/lists"
)

// maxFileBytes is far above any real script or Makefile.
const maxFileBytes = 512 << 10

var (
	// leadingWords come before a command without changing what it does.
	leadingWords = []string{"", "sudo", "env", "exec", "command", "nohup", "time", "timeout"}
	assignment   = regexp.MustCompile(`^\w+=`)
	duration     = regexp.MustCompile(`^\d+[smh]?$`)
	commandFlag  = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	// toolSetup is a file that a script reads in for a tool, and not for its settings.
	toolSetup = regexp.MustCompile(`^(?:~|\$HOME|\$NVM_DIR|/etc|/opt|/usr)/|/activate$`)
	shebang   = regexp.MustCompile(`^#!.*\b(ba|da|k|z)?sh\b`)
)

type function struct {
	body      *syntax.Stmt
	source    source
	wasCalled bool
}

func (s *Shell) simpleCommand(call *syntax.CallExpr) {
	line, target := s.Line, s
	if len(call.Args) > 0 && len(call.Assigns) > 0 {
		target = s.subshell() // they are for this command alone
	}
	var env []string
	for _, assignment := range call.Assigns {
		if target.assign(assignment); assignment.Name != nil {
			env = append(env, assignment.Name.Value+"="+target.vars[assignment.Name.Value])
		}
	}
	words := s.words(call.Args...)
	s.Line = line
	s.Execute(slices.Concat(env, words))
}

// Execute runs a command whose words are expanded.
func (s *Shell) Execute(words []string) {
	command := Command{Place: s.Place, Vars: s.vars, Output: s.output}
	for ; len(words) > 0; words = words[1:] {
		if word := Plain(words[0]); assignment.MatchString(word) {
			command.Env = append(command.Env, words[0])
		} else if !slices.Contains(leadingWords, word) && word[0] != '-' && !duration.MatchString(word) {
			break
		}
	}
	if command.Words, s.printed = words, Unknown; len(words) == 0 {
		return
	}
	if name := Plain(words[0]); s.functions[name] != nil && !slices.Contains(s.callers, name) {
		s.callFunction(name, words[1:])
		return
	}
	s.visit(command)
	s.builtin(command)
	s.follow(command)
}

// builtin does what the command does to the shell, and notes what it prints where that can be told.
func (s *Shell) builtin(command Command) {
	args, last := command.Words[1:], Plain(command.Words[len(command.Words)-1])
	switch command.Name() {
	case "exit", "return":
		s.hasLeft = true
	case "read", "getopts", "unset":
		for _, variable := range lists.Map(args, Plain) {
			s.vars[variable] = Hole("$" + variable)
		}
	case "shift":
		if len(args) > 0 || len(s.params) == 0 || s.InBranch {
			s.params = nil
		} else {
			s.params = s.params[1:]
		}
	case "pushd":
		s.outerDirs = append(s.outerDirs, s.Dirs)
		s.changeDir(last)
	case "cd":
		s.changeDir(last)
	case "popd":
		if top := len(s.outerDirs) - 1; top >= 0 {
			s.Dirs, s.outerDirs = s.outerDirs[top], s.outerDirs[:top]
		}
	case "pwd":
		s.printed = s.workingDir()
	case "dirname":
		if IsKnown(last) {
			s.printed = filepath.Dir(last)
		}
	case "realpath", "readlink":
		s.printed = last
	case "git":
		if last == "--show-toplevel" {
			s.printed = s.reader.Top
		}
	}
}

func (s *Shell) changeDir(dir string) {
	before := s.Dirs
	if dir == "-" {
		s.Dirs = s.lastDirs
	} else if s.reader.Spend(len(dir) + len(strings.Join(before, ""))) {
		s.Place = s.In(dir)
	}
	s.lastDirs = before
}

// follow reads the text, script or Makefile that a command runs.
func (s *Shell) follow(command Command) {
	args := command.Words[1:]
	operand := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && !strings.HasSuffix(arg, "pipefail") })
	switch name := command.Name(); {
	case len(s.callers) >= maxCallDepth:
	case name == "make" || name == "gmake":
		s.child(command).make(args)
	case name == "eval":
		s.within("eval", func() { s.run(strings.Join(args, " ")) })
	case (name == "source" || name == ".") && operand >= 0:
		s.include(args[operand])
	case (name == "sh" || name == "bash") && operand >= 0:
		if child := s.child(command); slices.ContainsFunc(args[:operand], commandFlag.MatchString) {
			child.within(name, func() { child.Run(args[operand]) })
		} else {
			child.script(args[operand:], true)
		}
	case strings.Contains(command.Words[0], "/") || filepath.Ext(name) == ".sh":
		s.child(command).script(command.Words, filepath.Ext(name) == ".sh" || filepath.Ext(name) == ".bash")
	}
}

// child is the shell of another process.
func (s *Shell) child(command Command) *Shell {
	child := s.subshell()
	child.functions, child.params = map[string]*function{}, nil
	for _, assignment := range command.Env {
		name, value, _ := strings.Cut(assignment, "=")
		child.vars.Set(Plain(name), value)
	}
	return child
}

// within keeps what calls itself from being read for ever.
func (s *Shell) within(callee string, read func()) {
	if outer := s.callers; len(outer) < maxCallDepth && !slices.Contains(outer, callee) {
		s.callers = slices.Concat(outer, []string{callee})
		read()
		s.callers = outer
	}
}

// IsScript reports whether a file's first line names a shell.
func IsScript(text string) bool { return shebang.MatchString(text) }

func (s *Shell) script(words []string, isShell bool) {
	if file, text := s.open(words[0]); file != "" && (isShell || !strings.HasPrefix(text, "#!") || IsScript(text)) {
		s.File, s.Called, s.params = file, true, words[1:]
		s.within(file, func() { s.RunFile(text) })
	}
}

func (s *Shell) include(name string) {
	file, text := s.open(name)
	if file == "" || isLocalSettings(file) {
		if !toolSetup.MatchString(Spell(name)) {
			s.doubtVariables()
		}
		return
	}
	outer := s.Place
	s.File, s.Line = file, 1
	s.within(file, func() { s.run(text) })
	s.File, s.Line = outer.File, outer.Line
}

// isLocalSettings holds for a file such as .env, whose values are one machine's.
func isLocalSettings(file string) bool { return strings.HasPrefix(filepath.Base(file), ".env") }

// open reads a text file of the checkout, from the first of the possible folders that has it.
func (s *Shell) open(name string) (file, text string) {
	top, _ := filepath.EvalSymlinks(s.reader.Top)
	for _, file := range s.In(name).Dirs {
		target, _ := filepath.EvalSymlinks(file)
		if info, err := os.Stat(target); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileBytes || !checkout.Within(top, target) {
			continue
		}
		if data, err := os.ReadFile(file); err == nil && !bytes.Contains(data, []byte{0}) && s.reader.Spend(len(data)) {
			return file, strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n")
		}
	}
	return "", ""
}

func (s *Shell) callFunction(name string, params []string) {
	called, outer, vars := s.functions[name], *s, maps.Clone(s.vars)
	called.wasCalled = true
	s.source, s.File, s.params, s.locals, s.Cases = called.source, called.source.file, params, nil, slices.Concat(s.Cases, []string{name})
	s.within(name, func() { s.statement(called.body) })
	for _, local := range s.locals {
		if value, wasSet := vars[local]; wasSet {
			s.vars[local] = value
		} else {
			delete(s.vars, local)
		}
	}
	s.source, s.File, s.params, s.locals, s.Cases, s.hasLeft = outer.source, outer.File, outer.params, outer.locals, outer.Cases, outer.hasLeft
}
