package shell

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	makeAssignment = regexp.MustCompile(`^\s*(?:(?:export|override) +)*([\w.-]+)\s*([:?+!]*)=\s*([^#]*)`)
	makeRule       = regexp.MustCompile(`^((?:\$[({][^)}]*[)}]|[^\s:=#])(?:\$[({][^)}]*[)}]|[^:=#])*)::?(.*)`)
	continuation   = regexp.MustCompile(`\s*\\\n\s*`)
)

// makefile holds rules, and the variables that their recipes are expanded with.
type makefile struct {
	shell *Shell // whose variables are make's environment
	vars  map[string]makeVariable
	// given are those of the command line, which beat the file's own.
	given      Variables
	rules      []*rule
	inOneShell bool
}

type rule struct {
	targets, needs []string
	// assignments are for this rule and for those that it needs.
	assignments [][]string
	recipe      []source
}

// RunMakefile reads every rule of the text of the shell's File.
func (s *Shell) RunMakefile(text string) {
	m := s.newMakefile(text, nil)
	for _, r := range m.rules {
		for _, target := range r.targets {
			if len(r.assignments) == 0 {
				m.runRecipe(r, target, nil)
			}
		}
	}
	s.Called = true
	for _, r := range m.rules {
		for _, target := range r.targets {
			if len(r.assignments) > 0 {
				m.build(target, nil, map[string]bool{})
			}
		}
	}
}

// make reads what a make command with these arguments would run.
func (s *Shell) make(args []string) {
	names, given := []string{"GNUmakefile", "makefile", "Makefile"}, Variables{}
	var goals []string
	for i := 0; i < len(args); i++ {
		switch arg := Plain(args[i]); {
		case arg == "-C" && i+1 < len(args):
			i++
			s.changeDir(args[i])
		case arg == "-f" && i+1 < len(args):
			i++
			names = args[i : i+1]
		case assignment.MatchString(arg):
			name, value, _ := strings.Cut(args[i], "=")
			given.Set(Plain(name), value)
		case !strings.HasPrefix(arg, "-"):
			goals = append(goals, arg)
		}
	}
	for _, name := range names {
		file, text := s.open(name)
		if file == "" {
			continue
		}
		s.File, s.Called = file, true
		m, done := s.newMakefile(text, given), map[string]bool{}
		if first := slices.IndexFunc(m.rules, func(r *rule) bool { return len(r.targets) > 0 && r.targets[0][0] != '.' }); first >= 0 && goals == nil {
			goals = m.rules[first].targets[:1]
		}
		for _, goal := range goals {
			s.within(file+":"+goal, func() { m.build(goal, nil, done) })
		}
		return
	}
}

func (s *Shell) newMakefile(text string, given Variables) *makefile {
	m := &makefile{shell: s, vars: map[string]makeVariable{}, given: given}
	maps.Copy(s.vars, given)
	m.read(text, s.File)
	return m
}

func (m *makefile) read(text, file string) {
	current, conditions, defined, next := &rule{}, 0, "", 1
	// gap keeps the lines that are joined together.
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", gap), "\n") {
		at := source{strings.ReplaceAll(line, gap, "\\\n"), file, next}
		next += 1 + strings.Count(line, gap)
		line = continuation.ReplaceAllString(at.text, " ")
		keyword, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch assigned, ruled := makeAssignment.FindStringSubmatch(line), makeRule.FindStringSubmatch(line); {
		case keyword == "endef":
			defined = ""
		case defined != "":
			m.vars[defined] = makeVariable{value: strings.TrimPrefix(m.vars[defined].value+"\n"+line, "\n")}
		case strings.HasPrefix(line, "\t") && (current.targets != nil || assigned == nil):
			current.recipe = append(current.recipe, at)
		case keyword == "define":
			defined = strings.Trim(rest, " :=")
		case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef"}, keyword):
			conditions++
		case keyword == "endif":
			conditions--
		case assigned != nil:
			m.assign(assigned, conditions > 0)
			current = &rule{}
		case keyword == "include" || keyword == "-include":
			for name := range strings.FieldsSeq(m.expand(rest, 0)) {
				m.include(name)
			}
		case ruled != nil:
			current = &rule{targets: strings.Fields(Plain(m.expand(ruled[1], 0)))}
			needs, recipe, hasRecipe := strings.Cut(ruled[2], ";")
			if own := makeAssignment.FindStringSubmatch(ruled[2]); own != nil {
				current.assignments = append(current.assignments, own)
			} else if needs, _, isComment := strings.Cut(needs, "#"); hasRecipe && !isComment {
				current.needs, current.recipe = strings.Fields(Plain(m.expand(needs, 0))), []source{{recipe, file, at.line}}
			} else {
				current.needs = strings.Fields(Plain(m.expand(needs, 0)))
			}
			m.rules, m.inOneShell = append(m.rules, current), m.inOneShell || ruled[1] == ".ONESHELL"
		}
	}
}

func (m *makefile) include(name string) {
	if file, text := m.shell.open(name); file != "" && !isLocalSettings(file) {
		m.shell.within(file, func() { m.read(text, file) })
		return
	}
	m.shell.isUnsure = true
	for name, variable := range m.vars {
		variable.varies = true
		m.vars[name] = variable
	}
}

// build reads a target's recipe, after those of the targets that it needs.
func (m *makefile) build(target string, neededBy []string, done map[string]bool) {
	if done[target] || !m.shell.reader.Spend(16*len(m.vars)+len(m.rules)) {
		return
	}
	done[target] = true
	rules := slices.DeleteFunc(slices.Clone(m.rules), func(r *rule) bool {
		return !slices.ContainsFunc(r.targets, func(pattern string) bool { return pattern == target || stemOf(pattern, target) != "" })
	})
	own := *m
	own.vars = maps.Clone(m.vars)
	for _, r := range rules {
		for _, assigned := range r.assignments {
			own.assign(assigned, false)
		}
	}
	for _, r := range rules {
		for _, need := range r.needs {
			own.build(need, slices.Concat(neededBy, []string{target}), done)
		}
	}
	for _, r := range rules {
		own.runRecipe(r, target, neededBy)
	}
}

// stemOf is what the % of a pattern stands for in a target, or "".
func stemOf(pattern, target string) string {
	start, end, isPattern := strings.Cut(pattern, "%")
	rest, starts := strings.CutPrefix(target, start)
	if stem, ends := strings.CutSuffix(rest, end); isPattern && starts && ends && stem != "%" {
		return stem
	}
	return ""
}

func (m *makefile) runRecipe(r *rule, target string, neededBy []string) {
	if len(r.recipe) == 0 {
		return
	}
	m.vars["@"], m.vars["*"] = makeVariable{value: target}, makeVariable{value: cmp.Or(stemOf(r.targets[0], target), Unknown)}
	start := m.shell.subshell()
	start.Rules = slices.Concat(start.Rules, neededBy, []string{target})
	for name, variable := range m.vars {
		if variable.isExported {
			start.vars.Set(name, m.lookUp(name, 0))
		}
	}
	var script []string
	for _, line := range r.recipe {
		// A variable may hold several lines.
		for text := range strings.SplitSeq(strings.ReplaceAll(m.expand(line.text, 0), "\\\n", "\r"), "\n") {
			if text = strings.ReplaceAll(strings.TrimLeft(text, "\t @-+"), "\r", "\\\n"); m.inOneShell {
				script = append(script, text)
				continue
			}
			sh := start.subshell()
			sh.File, sh.Line = line.file, line.line
			sh.Run(text)
		}
	}
	start.File, start.Line = r.recipe[0].file, r.recipe[0].line
	start.Run(strings.Join(script, "\n"))
}
