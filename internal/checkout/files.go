package checkout

import "os"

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
