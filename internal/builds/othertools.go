package builds

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/internal/shell"
)

// pack, ko and Jib build an image without a Dockerfile.

var (
	jibGoal   = regexp.MustCompile(`(?:^|:)(?:jib|jib:build|jib-maven-plugin(?::[^:]+)?:build|jibDockerBuild|jib:dockerBuild)$`)
	bootGoal  = regexp.MustCompile(`(?:^|:)(?:spring-boot:build-image[\w-]*|bootBuildImage)$`)
	jibImage  = regexp.MustCompile(`(?s)<to>.*?<image>\s*([^<\s]+)|\bto\s*(?:\{[^}]*?|\.)image\s*=?\s*["']([^"']+)|<jib\.to\.image>\s*([^<\s]+)`)
	jibValue  = regexp.MustCompile(`\$\{[^}]*\}|\$[\w.]+`)
	jibPlugin = regexp.MustCompile(`(?m)<artifactId>\s*jib-maven-plugin|^[^/*\n]*(?:com\.google\.cloud\.tools\.jib|plugins\.jib)\b`)
)

// addWithoutDockerfile records a build of the program in a folder. The folder's name is a label.
func (r *reader) addWithoutDockerfile(tool, folder string, tags []string, at place) {
	m := describe(request{tags: tags}, at)
	m.tool, m.labels = tool, nil
	if dirs := at.in(folder).Dirs; len(dirs) > 0 {
		m.context = checkout.Preferring(dirs, checkout.IsFolder)[0]
	}
	if n := properName(filepath.Base(m.context)); m.context != r.Top && !n.isEmpty() {
		m.labels = []name{n}
	}
	r.mentions = append(r.mentions, m)
}

func (r *reader) pack(args []string, at place) {
	if line := parseCommandLine(args, packSwitches); line.isVerb("build") {
		r.addWithoutDockerfile("pack", cmp.Or(line.value("-p", "--path"), "."), slices.Concat(line.operands[1:], line.values("-t", "--tag")), at)
	}
}

// ko names an image after its program's folder, or with --bare after the repository alone.
func (r *reader) ko(args []string, repository string, at place) {
	line := parseCommandLine(args, switches)
	if !line.isVerb("build") && !line.isVerb("publish") {
		return
	}
	if len(line.operands) == 1 {
		line.operands = append(line.operands, ".")
	}
	for _, program := range line.operands[1:] {
		if path.Ext(program) == ".go" {
			program = path.Dir(program)
		}
		tag := path.Base(shell.Plain(program))
		if line.has("--bare") {
			tag = repository
		}
		r.addWithoutDockerfile("ko", program, []string{tag}, at)
	}
}

func (r *reader) readKoConfig(text string, at place) {
	at.Dirs = at.Dirs[:1]
	programs := parseYAML(text).get("builds").items()
	for _, program := range programs {
		at.Line = program.Line
		r.addWithoutDockerfile("ko", path.Join(program.get("dir").Value, strings.TrimSuffix(program.get("main").Value, "main.go")), nil, at)
	}
	if len(programs) == 0 {
		r.addWithoutDockerfile("ko", ".", nil, at)
	}
}

// javaBuild reads a command of Maven or Gradle. Spring Boot's goal runs the same buildpacks as pack.
func (r *reader) javaBuild(args []string, at place) {
	line := parseCommandLine(args, switches)
	folder := cmp.Or(line.value("-pl", "--projects", "-p"), ".")
	hasGoal := func(goal *regexp.Regexp) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return goal.MatchString(shell.Plain(arg)) })
	}
	switch {
	case hasGoal(jibGoal):
		r.addWithoutDockerfile("Jib", folder, line.values("-Dimage", "--image", "-Djib.to.image"), at)
	case hasGoal(bootGoal):
		r.addWithoutDockerfile("buildpacks", folder, line.values("-Dspring-boot.build-image.imageName", "--imageName"), at)
	}
}

// readPackConfig reads a project.toml, a name that other tools use too. Below the top, it speaks only for the image of its folder's name.
func (r *reader) readPackConfig(text string, at place) {
	if at.Dirs = at.Dirs[:1]; strings.Contains(text, "buildpacks") && !isFile(filepath.Join(at.Dirs[0], "Dockerfile")) {
		r.addWithoutDockerfile("pack", ".", foldersBetween(r.Top, at.Dirs[0]), at)
	}
}

// readJibConfig reads a pom.xml or a Gradle build.
func (r *reader) readJibConfig(text string, at place) {
	found := jibPlugin.FindStringIndex(text)
	if found == nil {
		return
	}
	var tags []string
	if image := jibImage.FindStringSubmatch(text); image != nil {
		tags = append(tags, jibValue.ReplaceAllString(cmp.Or(image[1:]...), unknown))
	}
	at.Dirs, at.Line = at.Dirs[:1], 1+strings.Count(text[:found[1]], "\n")
	r.addWithoutDockerfile("Jib", ".", tags, at)
}

// otherToolFor is the build by which the project makes an image without a Dockerfile, or nil.
// One that names no image counts only against a Dockerfile that is a mere guess, and only for an image of its own project.
func (m *matching) otherToolFor(img *image, builds []*mention, home string) *mention {
	builds = lists.Filter(builds, func(b *mention) bool {
		return b.tool != "" && (b.purpose > forDevelopment || slices.ContainsFunc(b.images, img.names[0].equals))
	})
	named := naming(builds, img.names)
	if img.chosen != nil && slices.ContainsFunc(img.chosen.mentions, func(own *mention) bool {
		isIts := len(named) == 0 || len(own.images) == 0 || len(naming([]*mention{own}, img.names)) > 0
		return own.purpose >= forShippingByHand && isIts
	}) {
		return nil // the project ships its Dockerfile too
	}
	if len(named) > 0 || (img.chosen != nil && !img.isGuess) {
		return append(named, nil)[0]
	}
	for _, b := range builds {
		isAnothers := slices.ContainsFunc(m.images, func(other *image) bool { return len(naming([]*mention{b}, other.names)) > 0 })
		mayBeIts := len(b.images) == 0 || img.names[0].isEmpty() ||
			slices.ContainsFunc(b.images, func(n name) bool { return len(n.overlap(img.names[0])) > 0 })
		if !isAnothers && mayBeIts && (b.context == "" || checkout.Within(home, b.context) || checkout.Within(b.context, home)) {
			return b
		}
	}
	return nil
}
