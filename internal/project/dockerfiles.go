package project

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

// FindDockerfiles lists the Dockerfiles below dir or, if there are none, in
// its git checkout. Those for development or tests count only if they are all there is.
func FindDockerfiles(dir string) []string {
	top, found := dir, search(dir, isDockerfileName)
	if len(found) == 0 {
		top = repositoryTop(dir)
		found = search(top, isDockerfileName)
	}
	return preferring(found, func(path string) bool {
		return !containsAny(words(top, path), "dev", "development", "local", "debug", "test", "tests", "testdata", "e2e", "examples")
	})
}

func isDockerfileName(name string) bool {
	parts := strings.Split(strings.ToLower(name), ".")
	return (containsAny(parts[:1], "dockerfile", "containerfile") || parts[len(parts)-1] == "dockerfile") &&
		!containsAny(parts[len(parts)-1:], "dockerignore", "md", "bak", "orig", "go", "py", "js", "ts")
}

// MatchDockerfile picks an image's Dockerfile by the name of the image or of a
// workload that runs it. It is "" when that leaves a doubt.
func MatchDockerfile(image Image, candidates []string, onlyImage bool) string {
	if len(candidates) == 1 && onlyImage {
		return candidates[0]
	}
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "-")) }
	for _, name := range append([]string{image.Name()}, image.Users...) {
		named := slices.DeleteFunc(slices.Clone(candidates), func(path string) bool {
			return plain(filepath.Base(filepath.Dir(path))) != plain(name) &&
				!slices.Contains(strings.Split(plain(filepath.Base(path)), "."), plain(name))
		})
		if len(named) == 1 {
			return named[0]
		}
	}
	return ""
}

// ContextFor returns the nearest folder, from the Dockerfile's own up to the
// top of the project in dir, that holds everything the Dockerfile copies.
func ContextFor(dockerfile, dir string) (string, error) {
	sources, err := copiedPaths(dockerfile)
	if err != nil {
		return "", err
	}
	own, top := filepath.Dir(dockerfile), repositoryTop(dir)
	for at := own; strings.HasPrefix(at, top); at = filepath.Dir(at) {
		if !slices.ContainsFunc(sources, func(source string) bool { return !exists(filepath.Join(at, source)) }) {
			return at, nil
		}
		if at == top {
			break
		}
	}
	return own, nil
}

// copiedPaths lists the plain paths that COPY and ADD take from the context.
func copiedPaths(dockerfile string) ([]string, error) {
	data, err := readFile(dockerfile)
	if err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(bytes.NewReader(data))
	if err != nil {
		return nil, &Error{Place: Place{File: dockerfile}, Summary: "This Dockerfile cannot be read.", Detail: err.Error(), Fix: "Correct it, then run again."}
	}
	var sources []string
	for _, line := range parsed.AST.Children {
		fromStage := slices.ContainsFunc(line.Flags, func(flag string) bool { return strings.HasPrefix(flag, "--from") })
		if verb := strings.ToUpper(line.Value); fromStage || (verb != "COPY" && verb != "ADD") {
			continue
		}
		for word := line.Next; word != nil && word.Next != nil; word = word.Next {
			if !strings.ContainsAny(word.Value, `*?[$<:"`) {
				sources = append(sources, word.Value)
			}
		}
	}
	return sources, nil
}
