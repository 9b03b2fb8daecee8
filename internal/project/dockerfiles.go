package project

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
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
		// A folder counts only by its whole name: dev-portal is a service like any other.
		folders, _ := filepath.Rel(top, filepath.Dir(path))
		hints := append(strings.Split(strings.ToLower(filepath.ToSlash(folders)), "/"), words(filepath.Dir(path), path)...)
		return !containsAny(hints, "dev", "development", "local", "debug", "test", "tests", "testdata", "e2e", "examples")
	})
}

func isDockerfileName(name string) bool {
	parts := words("", name)
	if len(parts) == 0 || strings.HasPrefix(name, ".") {
		return false
	}
	extension := strings.ToLower(filepath.Ext(name))
	return (containsAny(parts[:1], "dockerfile", "containerfile") || extension == ".dockerfile") &&
		!containsAny([]string{extension}, ".dockerignore", ".md", ".txt", ".bak", ".orig", ".go", ".py", ".js", ".ts", ".sh", ".yml", ".yaml")
}

// MatchDockerfile picks an image's Dockerfile by the name of the image or of a
// workload that runs it. It is "" when that leaves a doubt.
func MatchDockerfile(image Image, candidates []string, onlyImage bool) string {
	if len(candidates) == 1 && onlyImage {
		return candidates[0]
	}
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "-")) }
	for _, name := range append([]string{image.Name()}, image.Users...) {
		if name == "" {
			continue
		}
		named := slices.DeleteFunc(slices.Clone(candidates), func(path string) bool {
			return plain(filepath.Base(filepath.Dir(path))) != plain(name) &&
				!containsAny(strings.Split(plain(filepath.Base(path)), "."), plain(name), "dockerfile-"+plain(name))
		})
		if len(named) == 1 {
			return named[0]
		}
	}
	return ""
}

// ContextFor returns the folder, from the Dockerfile's own up to the top of the
// project in dir, that holds most of what the Dockerfile copies. The nearest wins a tie.
func ContextFor(dockerfile, dir string) (string, error) {
	sources, err := copiedPaths(dockerfile)
	if err != nil {
		return "", err
	}
	top := repositoryTop(dir)
	best, mostHeld := filepath.Dir(dockerfile), 0
	for at := best; isWithin(top, at); at = filepath.Dir(at) {
		held := 0
		for _, source := range sources {
			if holds(at, source) {
				held++
			}
		}
		if held > mostHeld {
			best, mostHeld = at, held
		}
		if at == filepath.Dir(at) {
			break
		}
	}
	return best, nil
}

func isWithin(top, dir string) bool {
	relative, err := filepath.Rel(top, dir)
	return err == nil && filepath.IsLocal(relative)
}

// holds reports whether a source of COPY, which may be a pattern, finds anything in dir.
func holds(dir, source string) bool {
	// As in Docker, a path cannot leave the context.
	if pattern := path.Clean("/" + source)[1:]; pattern != "" {
		matches, _ := fs.Glob(os.DirFS(dir), pattern)
		return len(matches) > 0
	}
	// Nobody copies a whole folder for its Dockerfiles alone.
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return !isDockerfileName(entry.Name()) && !strings.HasSuffix(entry.Name(), ".dockerignore")
	})
}

// copiedPaths lists the paths and patterns that COPY and ADD take from the context.
func copiedPaths(dockerfile string) ([]string, error) {
	data, err := readFile(dockerfile)
	if err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(bytes.NewReader(data))
	if err != nil {
		place := Place{File: dockerfile}
		if located, ok := errors.AsType[*parser.LocationError](err); ok && len(located.Locations) > 0 && len(located.Locations[0]) > 0 {
			place.Line = located.Locations[0][0].Start.Line
		}
		return nil, &Error{Place: place, Summary: "This Dockerfile cannot be read.", Detail: err.Error(), Fix: "Correct it, then run again."}
	}
	var sources []string
	for _, line := range parsed.AST.Children {
		fromStage := slices.ContainsFunc(line.Flags, func(flag string) bool { return strings.HasPrefix(flag, "--from") })
		if verb := strings.ToUpper(line.Value); fromStage || (verb != "COPY" && verb != "ADD") {
			continue
		}
		for word := line.Next; word != nil && word.Next != nil; word = word.Next {
			if !strings.ContainsAny(word.Value, `$<:"`) {
				sources = append(sources, word.Value)
			}
		}
	}
	return sources, nil
}
