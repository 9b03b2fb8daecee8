package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/moby/sys/atomicwriter"
	"go.yaml.in/yaml/v3"

	"github.com/tfhatch/tfhatch/internal/diag"
)

const heading = "# Settings for tfhatch, to commit for the team. Paths are relative to this file.\n"

// Save writes f to f.Path atomically. It edits an existing file only where
// that differs from f, and leaves alone one that does not load. The Line
// fields are neither used nor updated.
func (f *File) Save() error {
	path, err := filepath.Abs(f.Path)
	if err != nil {
		return accessError(f.Path, "written", err)
	}
	dir := folder(filepath.Dir(path))
	want := dir.outline(f)

	src, mode := &source{text: heading}, fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		var fault *diag.Error
		if src, fault = open(path); fault != nil {
			return fault
		}
		if dir.outline(src.file).equal(want) {
			return nil
		}
		mode = info.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return accessError(path, "read", err)
	}

	text, err := src.rewrite(dir, want)
	if err != nil {
		return unsavable(path, err.Error()+".")
	}
	if src.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	// Reading it back keeps a file that would not load from the team.
	if saved, fault := parse(path, []byte(text)); fault != nil {
		return unsavable(path, fault.Summary)
	} else if !dir.outline(saved.file).equal(want) {
		return unsavable(path, "A value would not read back the same, as with a backslash in a file's name.")
	} else if src.file != nil && !slices.EqualFunc(saved.file.Commands, src.file.Commands, runsTheSame) {
		return unsavable(path, "A command would not read back the same.")
	}
	if err := atomicwriter.WriteFile(followLinks(path), []byte(text), mode); err != nil {
		return accessError(path, "written", err)
	}
	return nil
}

func runsTheSame(a, b Command) bool {
	return reflect.DeepEqual(a.Run, b.Run) && reflect.DeepEqual(a.Done, b.Done)
}

func unsavable(path, reason string) *diag.Error {
	return &diag.Error{Place: diag.Place{File: path}, Summary: "The settings were not saved. " + reason, Fix: "Change that value, or edit the file yourself."}
}

// rewrite returns the text of src, changed to say want.
func (src *source) rewrite(dir folder, want outline) (string, error) {
	if src.document == nil || isUnset(src.document.Content[0]) {
		top := create(want)
		stampVersion(top)
		text, err := printYAML(top)
		return commentsOf(src.text) + text, err
	}
	document, old := *src.document, src.document.Content[0]
	restoreBracketComments(old, strings.Split(src.text, "\n"))
	top := edit(old, dir.outline(src.file), want)
	stampVersion(top)
	if len(old.Content) > 0 && (len(top.Content) == 0 || top.Content[0] != old.Content[0]) {
		// The comment above the first key is usually about the whole file.
		document.HeadComment = strings.TrimSpace(document.HeadComment + "\n" + old.Content[0].HeadComment)
		old.Content[0].HeadComment = ""
	}
	carryComments(old, top)
	document.Content = []*yaml.Node{top}
	return printYAML(&document)
}

// followLinks returns the file that path leads to, which need not exist yet.
// Save's call of Stat has ruled out a loop.
func followLinks(path string) string {
	dir, name := filepath.Split(path)
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return path
	}
	path = filepath.Join(dir, name)
	target, err := os.Readlink(path)
	if err != nil {
		return path
	}
	if !filepath.IsAbs(target) {
		target = dir + string(filepath.Separator) + target // Join would cancel ".." against a link
	}
	return followLinks(target)
}
