package checkout

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	maxDepth = 8
	// maxOutsideEntries is the size of the largest linked tree outside the checkout that is searched.
	maxOutsideEntries = 2000
)

// Search lists the files below top whose name matches, as sorted absolute paths.
// It passes over hidden folders and other people's code, but for the folders named in alsoIn.
// A folder that has several names through symbolic links is listed once, by its own if it can be.
func Search(top string, matches func(name string) bool, alsoIn ...string) []string {
	top, err := filepath.Abs(top)
	if err != nil {
		return nil
	}
	realTop, realCheckout := Physical(top), Physical(Top(top))
	s := search{matches: matches, alsoIn: alsoIn, seen: map[string]bool{}, entriesLeft: math.MaxInt}
	s.walk(folder{path: top, real: realTop})

	for i := 0; i < len(s.links); i++ { // a walk may add links
		link, found, links := s.links[i], len(s.found), len(s.links)
		if Within(link.real, realTop) {
			continue
		}
		s.entriesLeft = math.MaxInt
		if !Within(realCheckout, link.real) && !Within(realTop, link.real) {
			s.entriesLeft = maxOutsideEntries
		}
		if s.walk(link); s.entriesLeft < 0 {
			// Whatever came first in the alphabet would pass for the whole tree.
			s.found, s.links = s.found[:found], s.links[:links]
		}
	}
	slices.Sort(s.found)
	return s.found
}

type folder struct {
	path, real string
	depth      int
}

type search struct {
	matches     func(name string) bool
	alsoIn      []string
	found       []string
	links       []folder        // linked folders, which wait until the real ones are done
	seen        map[string]bool // by real path
	entriesLeft int
}

func (s *search) walk(dir folder) {
	if s.seen[dir.real] || s.entriesLeft < 0 {
		return
	}
	s.seen[dir.real] = true
	entries, _ := os.ReadDir(dir.path) // the search goes on past an unreadable folder
	s.entriesLeft -= len(entries)
	for _, entry := range entries {
		name, kind := entry.Name(), entry.Type()
		isLink := kind&fs.ModeSymlink != 0
		if isLink {
			info, err := os.Stat(filepath.Join(dir.path, name))
			if err != nil {
				continue
			}
			kind = info.Mode()
		}
		switch {
		case kind.IsRegular() && s.matches(name):
			s.found = append(s.found, filepath.Join(dir.path, name))
		case !kind.IsDir() || dir.depth >= maxDepth || (isPassedOver(name) && !slices.Contains(s.alsoIn, name)):
		case isLink:
			path := filepath.Join(dir.path, name)
			s.links = append(s.links, folder{path, Physical(path), dir.depth + 1})
		default:
			s.walk(folder{filepath.Join(dir.path, name), filepath.Join(dir.real, name), dir.depth + 1})
		}
	}
}

func isPassedOver(name string) bool {
	switch name {
	case "node_modules", "bower_components", "vendor", "venv", "site-packages", "__pycache__":
		return true
	}
	return strings.HasPrefix(name, ".")
}
