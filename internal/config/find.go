package config

import (
	"os"
	"path/filepath"
)

// Find returns the absolute path of the nearest tfhatch.yaml from dir up to
// top, or "". If dir is not within top, it looks in dir alone.
func Find(dir, top string) string {
	dir, dirErr := filepath.Abs(dir)
	top, topErr := filepath.Abs(top)
	if dirErr != nil || topErr != nil {
		return ""
	}
	for {
		// Lstat, so that a broken link is reported by Load and not passed over.
		path := filepath.Join(dir, Name)
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			return path
		}
		if rel, inside := within(top, dir); !inside || rel == "." {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}
