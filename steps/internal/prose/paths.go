package prose

import (
	"path/filepath"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// Paths turns paths into what the user sees, and back.
type Paths struct {
	Base string // the folder that the user has named, DIR
	Top  string // of the git checkout
}

// Shown is a path as the user sees it: relative to DIR, with forward slashes.
func (p Paths) Shown(path string) string {
	if relative, err := filepath.Rel(p.Base, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// Resolve is the opposite of shown.
func (p Paths) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.Base, path)
}

func (p Paths) ShownAll(list []string) []string {
	shown := []string{}
	for _, path := range list {
		shown = append(shown, p.Shown(path))
	}
	return shown
}

// Where is a place as the user sees it.
func (p Paths) Where(place diag.Place) string {
	if place.File != "" {
		place.File = p.Shown(place.File)
	}
	return place.String()
}
