package shell

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// ran reads the first file of an archive, and lists the commands called run as "FILE:LINE DIR WORD|WORD".
// A default ends in ?, and one of several values in ~.
func ran(t testing.TB, files string) string {
	t.Helper()
	top, archive := t.TempDir(), txtar.Parse([]byte(files))
	for _, file := range archive.Files {
		path := filepath.Join(top, file.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, file.Data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	var found []string
	first, reader := archive.Files[0], Reader{Top: top}
	sh := reader.NewShell(Place{File: filepath.Join(top, first.Name), Dirs: []string{top}}, nil, func(c Command) {
		if c.Name() == "run" && !c.Unparsed {
			file, _ := filepath.Rel(top, c.File)
			dir, _ := filepath.Rel(top, append(c.Dirs, top)[0])
			words := Spell(strings.NewReplacer(assumed, "?", varying, "~").Replace(strings.Join(c.Words[1:], "|")))
			found = append(found, fmt.Sprintf("%s:%d %s %s", file, c.Line, dir, words))
		}
	})
	if first.Name == "Makefile" {
		sh.RunMakefile(string(first.Data))
	} else {
		sh.RunFile(string(first.Data))
	}
	return strings.Join(found, "; ")
}

var scripts = []struct{ name, text, want string }{
	{"quotes", `A='x y'; run $A "$A" '$A' a\ b "\$A\n" "" >log 2>&1`, `a:1 . x|y|x y|$A|a b|$A\n|`},
	{"a here-document is no command", "cat <<EOF\nLet's go:\n  cd one\n  run old\nEOF\nrun new", "a:6 . new"},
	{"case in a subshell", "(\ncd two\ncase $1 in\nclean) rm out ;;\nesac\nrun in\n)\nrun out", "a:6 two in; a:8 . out"},
	{"what only a run can tell", `run $TAG "v$(git describe)" ${SHA::7}`, "a:1 . $TAG|v$(git describe)|${SHA::7}"},
	{"defaults", `A=${1:-dev}; : "${B:=x}"; C=set; run $A $B ${C:-no}`, "a:1 . dev?|x?|set"},
	{"branches that disagree", "A=1 B=1\nif x; then A=2; C=3; else C=3; fi\n[ -n \"$X\" ] && B=2\nrun $A $B $C", "a:4 . 2~|2~|3"},
	{"a branch that leaves", "A=1\nif x; then A=2; cd b; exit 1; fi\nrun $A", "a:3 . 1"},
	{"each branch starts afresh", "case $1 in\na) cd a; run a;;\nb) cd b; run b;;\nesac", "a:2 a a; a:3 b b"},
	{"a case that is known", "E=b\ncase $E in a) U=1;; b) U=2;; c) U=3;; esac\nrun $U", "a:3 . 2"},
	{"arrays", "a=(-t 'x y')\nif x; then a+=(-q); fi\nrun \"${a[@]}\"", "a:3 . -t|x y|-q~"},
	{"loops", "for s in a b; do run $s; done\nfor s in *; do run $s; done", "a:1 . a; a:1 . b; a:2 . …"},
	{"functions", "f() { local A=$1; run $A $B; }\ng() { cd g; run $1; }\nA=0 B=b\nf x\nrun $A", "a:1 . x|b; a:5 . 0; a:2 g $1"},
	{"a variable for one command", "A=1 sudo -E run x\nrun $A", "a:1 . x; a:2 . $A"},
	{"a line that does not parse", "run 1\nif ($x) {\nrun 2\n}\nrun 3", "a:1 . 1; a:3 . 2; a:5 . 3"},
	{"another shell", `bash -ec "cd b; run 1"; eval "run 2"`, "a:1 b 1; a:1 . 2"},
	{"a script that is called", "A=1 ./bin/b 2\n-- bin/b --\n./bin/b\ncd \"$(dirname \"$0\")\"\nrun $A $1", "bin/b:3 bin 1|2"},
	{"not one in another language", "./b\n-- b --\n#!/usr/bin/env python\nrun", ""},
	{"settings that are read in", ". ./b\nrun $A\n-- b --\nA=1", "a:2 . 1"},
	{"not those of one machine", "A=1\n. ./.env\nrun $A $B\n-- .env --\nB=2", "a:3 . 1~|$B"},
	{"a tool's set-up changes none", "declare -r A=1\n. venv/bin/activate\nsource \"$HOME/.nvm/nvm.sh\"\nrun $A", "a:4 . 1"},
	{"make", "make -C b ship A=1\n-- b/Makefile --\nA = 0\nship: build\n\trun ship\nbuild:\n\trun $(A)\nother:\n\trun other", "b/Makefile:5 b 1; b/Makefile:3 b ship"},
}

var makefiles = []struct{ name, text, want string }{
	{"variables", "A = $(B)\nB := b\nC ?= c # ours\nx:\n\t@run $(A) ${C} $@ $$D $(E) \\\n\t  $(shell git describe)", "Makefile:5 . b|c?|x|$D|$(E)|$(git describe)"},
	{"a shell for each line", "x:\n\tcd a\n\trun 1\n\tcd a; \\\n\trun 2", "Makefile:3 . 1; Makefile:5 a 2"},
	{"one shell", ".ONESHELL:\nx:\n\tcd a\n\tif y; then\n\trun 1\n\tfi", "Makefile:5 a 1"},
	{"conditions", "ifeq ($(E),a)\nU = 1\nelse\nU = 2\nendif\nx: ; run $(U)", "Makefile:6 . 2~"},
	{"a rule's own variables", "a: U = 1\na: x\nx:\n\trun $(U)", "Makefile:4 . $(U); Makefile:4 . 1"},
	{"calling itself", "a:\n\t$(MAKE) x-b U=1\nx-%:\n\trun $(U) $*", "Makefile:4 . 1|b; Makefile:4 . $(U)|…"},
	{"define", "define f\n\t@cd a\n\t@run $(1)\nendef\nx:\n\t$(call f,b)", "Makefile:6 . b"},
	{"exported", "export A = 1\nB = 2\nx:\n\trun $$A $$B", "Makefile:4 . 1|$B"},
	{"included", "include b.mk\n-include .env\nB ?= 2\nC = 3\nx:\n\trun $(A) $(B) $(C)\n-- b.mk --\nA = 1", "Makefile:6 . 1~|2~|3"},
	{"a computed name", "E ?= a\nU_a = 1\nx:\n\trun $(U_$(E))", "Makefile:4 . 1~"},
}

func TestCommands(t *testing.T) {
	for file, tests := range map[string][]struct{ name, text, want string }{"a": scripts, "Makefile": makefiles} {
		for _, test := range tests {
			if got := ran(t, "-- "+file+" --\n"+test.text); got != test.want {
				t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
			}
		}
	}
}

func TestNothingOutsideTheCheckoutIsRead(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "b.sh")
	if err := os.WriteFile(outside, []byte("run outside"), 0o644); err != nil {
		t.Fatal(err)
	}
	if got := ran(t, "-- a --\nsh '"+outside+"'"); got != "" {
		t.Errorf("got %s", got)
	}
}

func FuzzRun(f *testing.F) {
	for _, test := range append(scripts, makefiles...) {
		f.Add(test.text)
	}
	top := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		for _, run := range []func(*Shell, string){(*Shell).Run, (*Shell).RunMakefile} {
			reader := Reader{Top: top}
			run(reader.NewShell(Place{Line: 1, Dirs: []string{top}}, nil, func(c Command) {
				if len(c.Words) == 0 || c.Line < 1 {
					t.Errorf("got %+v", c)
				}
			}), text)
		}
	})
}
