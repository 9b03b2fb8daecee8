package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
)

// folder is the absolute path of the folder that the file's paths start from.
type folder string

// absolute resolves a path as the file spells it.
func (dir folder) absolute(typed string) string {
	if typed == "" {
		return ""
	}
	return dir.join(filepath.FromSlash(strings.ReplaceAll(typed, `\`, "/")))
}

// emptySecret is the file of a build secret that is to be empty, in every checkout and on every system.
const emptySecret = "/dev/null"

// absoluteSecret is absolute, and also knows ~/.
func (dir folder) absoluteSecret(typed string) (string, error) {
	if typed == emptySecret {
		return os.DevNull, nil
	}
	if !strings.HasPrefix(typed, "~/") && !strings.HasPrefix(typed, `~\`) {
		return dir.absolute(typed), nil
	}
	home, err := os.UserHomeDir()
	return folder(home).absolute("." + typed[1:]), err
}

// relative spells a path for the file.
func (dir folder) relative(path string) string {
	if path == "" {
		return ""
	}
	path = dir.join(path)
	if rel, err := filepath.Rel(string(dir), path); err == nil { // it fails for another drive
		path = rel
	}
	path = filepath.ToSlash(path)
	if strings.HasPrefix(path, "~/") {
		return "./" + path
	}
	return path
}

// relativeSecret is relative, but uses ~/ for a file that shares no more than
// the home folder with the project: a teammate's checkout lies elsewhere.
func (dir folder) relativeSecret(path string) string {
	if path == os.DevNull {
		return emptySecret
	}
	home, err := os.UserHomeDir()
	if path == "" || err != nil {
		return dir.relative(path)
	}
	fromHome, inHome := within(home, dir.join(path))
	fromHome = filepath.ToSlash(fromHome)
	first, _, _ := strings.Cut(fromHome, "/")
	_, besideProject := within(filepath.Join(home, first), string(dir))
	_, inProject := within(string(dir), dir.join(path))
	if !inHome || besideProject || inProject {
		return dir.relative(path)
	}
	return "~/" + fromHome
}

func (dir folder) join(path string) string {
	return filepath.Clean(checkout.Resolve(string(dir), path))
}

// within returns the way from parent to path, and whether it stays in parent.
func within(parent, path string) (string, bool) {
	rel, err := filepath.Rel(parent, path)
	return rel, err == nil && filepath.IsLocal(rel)
}
