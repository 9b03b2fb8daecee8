package checkout

import (
	"os"
	"path/filepath"
	"strings"
)

// KindOf is "file" or "folder", or "" for a path that leads to neither.
func KindOf(path string) string {
	switch info, err := os.Stat(path); {
	case err != nil:
		return ""
	case info.IsDir():
		return "folder"
	}
	return "file"
}

// IsFile follows links.
func IsFile(path string) bool { return KindOf(path) == "file" }

// SameFile reports whether two paths lead to one file or folder.
func SameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

// IsFolder follows links.
func IsFolder(path string) bool { return KindOf(path) == "folder" }

// Exists follows links.
func Exists(path string) bool { return KindOf(path) != "" }

// Physical is a path without links, or the path as it is if it leads nowhere.
func Physical(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Resolve reads a path as a program does that runs in dir.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Locate is Resolve, and also knows ~/.
func Locate(dir, path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	return Resolve(dir, path)
}
