package docker

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/moby/patternmatcher/ignorefile"
)

// Source is what an image is built from.
type Source struct {
	Dockerfile string
	Context    string
	// WorkFolders are the names of folders that stay out of the context at any depth, without a word.
	WorkFolders []string
	// Incidental are the names of files that may enter the context, but that no image is made of.
	Incidental []string
	// Private are files and folders that stay out whatever they hold. They need not exist yet.
	Private []string
	// Include are files that enter although they hold secrets, unless the .dockerignore lists them.
	Include []string
	// Target is the stage to build, or "" for the last.
	Target  string
	Args    []Arg
	Secrets []Secret
	// Platform is such as linux/arm64, or "" for linux/amd64.
	Platform string
	// Builder names one of buildx's, or is "" for the current one.
	Builder string

	labels map[string]string
}

// IgnoreFile is the .dockerignore that applies, or would if it existed.
func (s Source) IgnoreFile() string {
	if _, err := os.Stat(s.Dockerfile + ".dockerignore"); err == nil {
		return s.Dockerfile + ".dockerignore"
	}
	return filepath.Join(s.Context, ".dockerignore")
}

func (s Source) ownPatterns() ([]string, error) {
	data, err := os.ReadFile(s.IgnoreFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return ignorefile.ReadAll(bytes.NewReader(data))
}

// addedPatterns come after the user's own, so that no exception of theirs undoes them. The paths are the context's.
func addedPatterns(workFolders, private, included, leftOut []string) (patterns []string) {
	// Where the user's patterns leave a folder out and let a file of it in again, the builders no longer try ours on that folder. Hence the /**.
	for _, folder := range workFolders {
		patterns = append(patterns, "**/"+folder, "**/"+folder+"/**")
	}
	for _, name := range secretNames {
		patterns = append(patterns, "**/"+name.glob)
	}
	for _, name := range private {
		patterns = append(patterns, literalPattern(name), literalPattern(name)+"/**", literalPattern(name)+backupGlob)
	}
	for _, name := range included {
		patterns = append(patterns, "!"+literalPattern(name))
	}
	for _, name := range leftOut {
		patterns = append(patterns, literalPattern(name), literalPattern(name)+"/**")
	}
	return patterns
}

// backupGlob follows the name of a state in the names of its backups.
const backupGlob = ".*backup"

// inContext returns the names that files have in the context. One may be a link, and then both it and what it leads to count.
func (s Source) inContext(files ...string) (names []string) {
	for _, file := range files {
		file, _ = filepath.Abs(file)
		for _, path := range []string{filepath.Join(realPath(filepath.Dir(file)), filepath.Base(file)), realPath(file)} {
			if relative, err := filepath.Rel(realPath(s.Context), path); err == nil && filepath.IsLocal(relative) && relative != "." {
				names = append(names, filepath.ToSlash(relative))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	} else if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

// literalPattern matches a path whose characters may mean something in an ignore file.
// Each of those becomes a ?, because Windows has no way to escape them.
func literalPattern(path string) string {
	pattern := []rune(path)
	for i, r := range pattern {
		atEdge := i == 0 || i == len(pattern)-1
		if strings.ContainsRune("*[]\\^\r\n\uFEFF", r) || r == utf8.RuneError || (atEdge && (r == '!' || r == '#' || unicode.IsSpace(r))) {
			pattern[i] = '?'
		}
	}
	return string(pattern)
}
