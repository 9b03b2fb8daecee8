package builds

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// leadingWords come before a command without changing what it does.
	leadingWords = strings.Fields("if then else elif do while ! { time sudo env exec eval command export local readonly declare")
	// switches are the flags that take no value.
	switches = strings.Fields(`--push --load --pull --no-cache --rm --force-rm --squash --compress --quiet -q --debug -D --check --layers
		--async --suppress-logs --no-source --allow-unauthenticated --no-allow-unauthenticated --no-traffic --cpu-boost --execute-now --wait
		--cache --no-push --cleanup --reproducible --single-snapshot --skip-unused-stages --use-new-run`)
	redirection = regexp.MustCompile(`^\d?[<>]`)
)

func (s *shell) execute(words []string) {
	for ; len(words) > 0; words = words[1:] {
		if assignment.MatchString(words[0]) {
			variable, value, _ := strings.Cut(words[0], "=")
			s.vars.set(variable, value)
		} else if words[0] != "" && !slices.Contains(leadingWords, words[0]) {
			break
		}
	}
	if end := slices.IndexFunc(words, redirection.MatchString); end >= 0 {
		words = words[:end]
	}
	if len(words) == 0 {
		return
	}
	args, last := words[1:], words[len(words)-1]
	s.printed = unknown
	switch path.Base(words[0]) {
	case "for", "read":
		for _, variable := range args {
			delete(s.vars, variable)
		}
	case "cd":
		s.changeDir(last)
	case "pushd":
		s.remember()
		s.changeDir(last)
	case "popd":
		s.goBack()
	case "pwd":
		s.printed = s.workingDir()
	case "dirname":
		if isKnown(last) {
			s.printed = filepath.Dir(last)
		}
	case "realpath", "readlink":
		s.printed = last
	case "git":
		if last == "--show-toplevel" {
			s.printed = s.top
		}
	case "docker", "podman", "buildah", "nerdctl":
		s.docker(args)
	case "gcloud":
		s.gcloud(args)
	case "executor":
		s.kaniko(args)
	}
}

func (s *shell) changeDir(dir string) {
	before := s.at.dirs
	if dir == "-" {
		s.at.dirs = s.lastDirs
	} else if s.spend(len(dir) + len(strings.Join(before, ""))) {
		s.at = s.at.in(dir)
	}
	s.lastDirs = before
}

func (s *shell) docker(args []string) {
	if len(args) > 0 && slices.Contains([]string{"buildx", "image", "builder"}, args[0]) {
		args = args[1:]
	}
	if len(args) == 3 && args[0] == "tag" {
		s.retag(args[1], args[2])
	}
	if len(args) == 0 || (args[0] != "build" && args[0] != "bud") {
		return
	}
	line := parseCommandLine(args[1:])
	output := line.value("-o", "--output")
	s.add(request{
		dockerfile: line.value("-f", "--file"), context: line.folder(unknown), target: line.value("--target"), tags: line.values("-t", "--tag"),
		args:         line.values("--build-arg"),
		exportsFiles: output != "" && !containsAny(wordsOf(output), []string{"image", "registry", "docker", "oci"}),
	}, s.at)
}

// retag gives the latest build of an image the name that it is pushed under.
func (s *shell) retag(from, to string) {
	built := properName(lastPart(from))
	for _, m := range slices.Backward(s.mentions) {
		if s.spend(len(m.images)) && slices.ContainsFunc(m.images, built.equals) {
			m.addTag(to)
			return
		}
	}
}

func (s *shell) gcloud(args []string) {
	line := parseCommandLine(without(args, []string{"alpha", "beta", "jobs"}))
	if len(line.operands) < 2 {
		return
	}
	verb := strings.Join(line.operands[:2], " ")
	line.operands = line.operands[2:]
	if tags := line.values("-t", "--tag"); verb == "builds submit" && len(tags) > 0 {
		s.add(request{context: line.folder("."), tags: tags}, s.at)
	} else if source := line.value("--source"); verb == "run deploy" && source != "" {
		s.add(request{context: source}, s.at.labelled(line.operands...))
	}
}

func (s *shell) kaniko(args []string) {
	line := parseCommandLine(args)
	// /workspace is kaniko's default, and where Cloud Build puts the source.
	relative := func(file string) string {
		if rest, ok := strings.CutPrefix(file+"/", "/workspace/"); ok {
			return path.Clean("./" + rest)
		}
		return file
	}
	build := request{
		context: relative(cmp.Or(strings.TrimPrefix(line.value("-c", "--context"), "dir://"), ".")),
		target:  line.value("--target"), tags: line.values("-d", "--destination"), args: line.values("--build-arg"),
	}
	// kaniko looks for the Dockerfile where it runs, and then in the context.
	file, before := relative(line.value("-f", "--dockerfile")), len(s.mentions)
	if build.dockerfile = file; file != "" && (file != "Dockerfile" || build.context == ".") {
		s.add(build, s.at)
	}
	if len(s.mentions) == before {
		build.dockerfile = build.context + "/" + cmp.Or(file, "Dockerfile")
		s.add(build, s.at)
	}
}

type commandLine struct {
	flags    map[string][]string
	operands []string
}

func parseCommandLine(args []string) commandLine {
	line := commandLine{flags: map[string][]string{}}
	for i := 0; i < len(args); i++ {
		flag, value, hasValue := strings.Cut(args[i], "=")
		switch {
		case args[i] == "":
		case !strings.HasPrefix(flag, "-") || flag == "-":
			line.operands = append(line.operands, args[i])
		case hasValue:
			line.flags[flag] = append(line.flags[flag], value)
		case i+1 < len(args) && !slices.Contains(switches, flag) && !strings.HasPrefix(args[i+1], "-"):
			i++
			line.flags[flag] = append(line.flags[flag], args[i])
		}
	}
	return line
}

func (c commandLine) values(spellings ...string) []string {
	var all []string
	for _, flag := range spellings {
		all = append(all, c.flags[flag]...)
	}
	return all
}

func (c commandLine) value(spellings ...string) string { return cmp.Or(c.values(spellings...)...) }

// folder is the operand that names one. A wholly unknown operand may as well be a list of flags.
func (c commandLine) folder(fallback string) string {
	if known := without(c.operands, []string{unknown}); len(known) > 0 {
		return known[len(known)-1]
	}
	if len(c.operands) > 0 {
		return unknown
	}
	return fallback
}
