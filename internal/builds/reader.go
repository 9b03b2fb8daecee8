package builds

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
)

// maxWorkBytes bounds what one file can cost, however its matrices and variables multiply.
const maxWorkBytes = 2 << 20

// reader collects the mentions in one file.
type reader struct {
	top      string
	workLeft int
	mentions []*mention
}

// place is where a command or a setting stands.
type place struct {
	file string
	line int
	// dirs are the folders that it may run in, likeliest first.
	dirs    []string
	labels  []string
	purpose purpose
}

func (p place) labelled(labels ...string) place {
	p.labels = slices.Concat(p.labels, labels)
	return p
}

// in moves to a folder that is absolute or relative to the present one.
func (p place) in(dir string) place {
	if filepath.IsAbs(dir) {
		p.dirs = []string{filepath.Clean(dir)}
		return p
	}
	var dirs []string
	for _, from := range p.dirs {
		if !strings.HasPrefix(dir, unknown) {
			dirs = append(dirs, resolve(from, dir))
		}
	}
	p.dirs = dirs
	return p
}

type format func(r *reader, text string, at place)

// formatOf tells by a file's lower-case name how to read it. It is nil for most.
func formatOf(name string) format {
	extension := filepath.Ext(name)
	isYAML := extension == ".yml" || extension == ".yaml"
	switch {
	case isYAML && strings.Contains(name, "compose"):
		return (*reader).readCompose
	case isYAML && strings.HasPrefix(name, "skaffold"):
		return (*reader).readSkaffold
	case (isYAML || extension == ".json") && strings.Contains(name, "cloudbuild"):
		return (*reader).readCloudBuild
	case isYAML && (strings.Contains(name, "gitlab-ci") || strings.Contains(name, "pipelines") || strings.HasPrefix(name, "buildspec")):
		return (*reader).readPipeline
	case name == "package.json", name == "project.json", isYAML && strings.HasPrefix(name, "taskfile"):
		return (*reader).readTasks
	case name == "makefile", name == "gnumakefile", extension == ".mk":
		return (*reader).readMakefile
	case extension == ".sh", extension == ".bash":
		return (*reader).readScript
	}
	return nil
}

// ciFolders are the hidden folders in which any YAML file describes CI.
var ciFolders = map[string]format{
	".github":     (*reader).readWorkflow,
	".cloudbuild": (*reader).readCloudBuild,
	".gitlab":     (*reader).readPipeline,
	".circleci":   (*reader).readPipeline,
}

func mentionsIn(top, file string) []*mention {
	name, folders := strings.ToLower(filepath.Base(file)), foldersBetween(top, filepath.Dir(file))
	read := formatOf(name)
	if len(folders) > 0 && ciFolders[folders[0]] != nil && isYAMLName(name) && (read == nil || slices.Contains(folders, "workflows")) {
		read = ciFolders[folders[0]]
	}
	if read == nil {
		return nil
	}
	text, err := readText(file)
	if err != nil {
		return nil
	}
	r := reader{top: top, workLeft: maxWorkBytes}
	read(&r, text, place{file: file, line: 1, dirs: upTo(top, filepath.Dir(file)), labels: []string{name}, purpose: forShippingByHand})
	return r.mentions
}

func isYAMLName(name string) bool {
	return strings.HasSuffix(name, ".yml") || strings.HasSuffix(name, ".yaml")
}

// mayBuild spares the parsers most files.
func mayBuild(text string) bool {
	has := func(word string) bool { return strings.Contains(text, word) }
	return has("kaniko") || has("gcloud") || (has("build") && (has("docker") || has("DOCKER") || has("podman") || has("buildah")))
}

// spend reports whether there is room for that much more work.
func (r *reader) spend(bytes int) bool {
	r.workLeft -= bytes
	return r.workLeft >= 0
}

// request is a build as it is written, with paths relative to the folder that it runs in.
type request struct {
	dockerfile, context, target string
	args                        []string // as NAME=VALUE
	tags                        []string
	exportsFiles                bool
}

// add records a build, in the first of the possible folders where its Dockerfile exists.
func (r *reader) add(build request, at place) {
	const costOfLooking = 2 << 10
	build.dockerfile = cmp.Or(build.dockerfile, build.context+"/Dockerfile")
	if !r.spend(costOfLooking) || strings.HasPrefix(build.dockerfile, unknown) {
		return
	}
	dirs := at.dirs
	if filepath.IsAbs(build.dockerfile) && len(dirs) != 1 {
		// Nothing tells which of the folders a relative context starts from.
		if dirs = []string{r.top}; !filepath.IsAbs(build.context) {
			build.context = unknown
		}
	}
	for _, dir := range dirs {
		m := describe(build, at)
		m.dockerfile = resolve(dir, build.dockerfile)
		if !strings.HasPrefix(build.context, unknown) {
			m.context = resolve(dir, build.context)
		}
		known, _, isPattern := strings.Cut(m.dockerfile, unknown)
		if checkout.Within(r.top, known) && (isPattern && isFolder(filepath.Dir(known)) || isFile(m.dockerfile)) {
			if isPattern {
				m.images, m.labels = nil, nil // they would name every Dockerfile that fits
			}
			r.mentions = append(r.mentions, m)
			return
		}
	}
}

func describe(build request, at place) *mention {
	m := &mention{file: at.file, line: at.line, target: strings.ToLower(build.target), purpose: at.purpose}
	for _, tag := range build.tags {
		m.addTag(tag)
	}
	m.args = variables{}
	for _, arg := range build.args {
		if variable, value, ok := strings.Cut(strings.TrimSpace(arg), "="); ok {
			m.args.set(variable, value)
		}
	}
	var words []string
	for _, label := range slices.Backward(at.labels) {
		words = append(words, wordsOf(label)...)
		if n := nameOf(label); !n.isEmpty() {
			m.labels = append(m.labels, n)
		}
	}
	m.environment = environmentOf(without(words, []string{"gcp", "cloudrun"})) // as labels, these go with any environment

	unshipped := developmentWords
	if at.purpose == forShippingFromCI {
		unshipped = testWords // in CI, dev is an environment like any other
	}
	isUnfinished := containsAny(wordsOf(m.target), unfinishedStages)
	if build.exportsFiles || isUnfinished || (containsAny(words, unshipped) && !containsAny(words, shippingWords)) {
		m.purpose = forDevelopment
	}
	return m
}

func (m *mention) addTag(reference string) {
	if n := properName(lastPart(reference)); !n.isEmpty() {
		m.images = append(m.images, n)
	}
}
