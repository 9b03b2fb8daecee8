package shell

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tfhatch/tfhatch/internal/lists"
)

func (s *Shell) statements(list []*syntax.Stmt) {
	for _, statement := range list {
		s.statement(statement)
	}
}

func (s *Shell) statement(statement *syntax.Stmt) {
	if statement == nil || !s.reader.Spend(16) {
		return
	}
	s.Line = s.source.line + int(statement.Pos().Line()) - 1
	defer func(outer string) { s.output = outer }(s.output)
	for _, redirect := range statement.Redirs {
		if (redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut) && redirect.N == nil {
			s.output = s.text(redirect.Word)
		}
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		s.simpleCommand(command)
	case *syntax.DeclClause:
		for _, assignment := range command.Args {
			if command.Variant.Value == "local" && assignment.Name != nil {
				s.locals = append(s.locals, assignment.Name.Value)
			}
			s.assign(assignment)
		}
	case *syntax.Block:
		s.statements(command.Stmts)
	case *syntax.Subshell:
		s.subshell().statements(command.Stmts)
	case *syntax.TimeClause:
		s.statement(command.Stmt)
	case *syntax.BinaryCmd:
		s.binary(command)
	case *syntax.IfClause:
		s.ifClause(command)
	case *syntax.CaseClause:
		s.caseClause(command)
	case *syntax.ForClause:
		s.forClause(command)
	case *syntax.WhileClause:
		s.statements(command.Cond)
		s.merge(s.subshell(), s.branch(command.Do))
	case *syntax.FuncDecl:
		if command.Name != nil {
			s.functions[command.Name.Value] = &function{body: command.Body, source: s.source}
		}
	}
}

func (s *Shell) assign(assignment *syntax.Assign) {
	if assignment.Name == nil || assignment.Naked {
		if assignment.Value != nil && assignment.Value.Lit() == "" { // export $(cat .env)
			s.doubtVariables()
		}
		return
	}
	name, value := assignment.Name.Value, s.text(assignment.Value)
	if assignment.Array != nil {
		for _, item := range assignment.Array.Elems {
			value += gap + strings.Join(s.words(item.Value), gap)
		}
	}
	switch {
	case assignment.Index != nil:
		value = Unknown
	case assignment.Append:
		value = s.vars[name] + value
	}
	s.set(name, value)
}

// doubtVariables is for a file of settings that cannot be read.
func (s *Shell) doubtVariables() {
	s.isUnsure = true
	for name, value := range s.vars {
		s.vars[name] = Vary(value)
	}
}

func (s *Shell) binary(command *syntax.BinaryCmd) {
	if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
		s.subshell().statement(command.X)
		s.subshell().statement(command.Y)
		s.printed = Unknown
		return
	}
	s.statement(command.X)
	if command.Op == syntax.AndStmt && !isTest(command.X) {
		s.statement(command.Y)
	} else {
		s.merge(s.subshell(), s.branch([]*syntax.Stmt{command.Y}))
	}
}

// isTest tells a condition from a command that is expected to succeed.
func isTest(statement *syntax.Stmt) bool {
	switch command := statement.Cmd.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.BinaryCmd:
		return isTest(command.Y) || isTest(command.X)
	case *syntax.CallExpr:
		return len(command.Args) > 0 && slices.Contains([]string{"[", "test", "grep"}, command.Args[0].Lit())
	}
	return false
}

func (s *Shell) ifClause(clause *syntax.IfClause) {
	var ends []*Shell
	hasElse := false
	for ; clause != nil; clause = clause.Else {
		s.statements(clause.Cond)
		ends, hasElse = append(ends, s.branch(clause.Then)), len(clause.Cond) == 0
	}
	if !hasElse {
		ends = slices.Insert(ends, 0, s.subshell())
	}
	s.merge(ends...)
}

func (s *Shell) caseClause(clause *syntax.CaseClause) {
	var ends []*Shell
	var patterns []string
	subject := s.text(clause.Word)
	for _, item := range clause.Items {
		patterns = lists.Map(item.Patterns, s.text)
		if IsKnown(subject) && slices.Contains(patterns, subject) { // so it is neither a default nor one of several
			s.statements(item.Stmts)
			return
		}
		ends = append(ends, s.branch(item.Stmts, patterns...))
	}
	if !slices.Contains(patterns, "*") {
		ends = slices.Insert(ends, 0, s.subshell())
	}
	s.merge(ends...)
}

func (s *Shell) forClause(clause *syntax.ForClause) {
	if loop, ok := clause.Loop.(*syntax.WordIter); ok && loop.Name != nil {
		items := s.words(loop.Items...)
		if len(items) > 0 && len(items) <= maxLoopItems && !strings.ContainsAny(strings.Join(items, ""), "*?[{"+Unknown) {
			outer := s.Cases
			for _, item := range items {
				s.vars[loop.Name.Value], s.Cases = item, slices.Concat(outer, []string{item})
				s.statements(clause.Do)
			}
			s.Cases = outer
			return
		}
		s.vars[loop.Name.Value] = Unknown
	}
	s.merge(s.subshell(), s.branch(clause.Do))
}

// branch returns the shell as it would be after statements that may not run.
func (s *Shell) branch(list []*syntax.Stmt, cases ...string) *Shell {
	inner := s.subshell()
	inner.InBranch, inner.hasLeft, inner.Cases = true, false, slices.Concat(s.Cases, cases)
	inner.statements(list)
	return inner
}

// merge goes on after branches. Where they disagree on a variable, it has the last value, marked as one of several.
func (s *Shell) merge(ends ...*Shell) {
	ends = slices.DeleteFunc(ends, func(end *Shell) bool { return end.hasLeft })
	before, dirs := maps.Clone(s.vars), s.Dirs
	for _, end := range ends {
		for name, value := range end.vars {
			if old, wasSet := before[name]; wasSet && old == value {
				continue
			}
			if slices.ContainsFunc(ends, func(other *Shell) bool { theirs, isSet := other.vars[name]; return !isSet || theirs != value }) {
				// What a branch has only added to, such as a list of flags, is as sure as it was.
				if added, ok := strings.CutPrefix(value, before[name]); ok && strings.IndexAny(added, " "+gap) == 0 {
					value = before[name] + Vary(added)
				} else {
					value = Vary(value)
				}
			}
			s.vars.Set(name, value)
		}
		if !slices.Equal(end.Dirs, dirs) {
			s.Dirs = end.Dirs
		}
		s.isUnsure = s.isUnsure || end.isUnsure
	}
}
