package builds

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Some build files are in a language of their own. They are not evaluated, but they show which arguments an image needs.

var unreadName = regexp.MustCompile(`(?i)^(jenkinsfile.*|docker-bake\..*|earthfile|tiltfile)$`)

// passedByUnread finds the line of such a file, in dir or above it, that sets an argument. Its File is "" if there is none.
func passedByUnread(top, dir, arg string) Origin {
	sets := regexp.MustCompile(`(^|[^\w$.{]|\{)` + regexp.QuoteMeta(arg) + `["']?\s*[=:]|build-arg[ =]["']?` + regexp.QuoteMeta(arg) + `\b`)
	for _, folder := range upTo(top, dir) {
		entries, _ := os.ReadDir(folder) // a folder that cannot be read has no files
		for _, entry := range entries {
			if !unreadName.MatchString(entry.Name()) {
				continue
			}
			path := filepath.Join(folder, entry.Name())
			text, _ := readText(path)
			if at := sets.FindStringIndex(text); at != nil {
				return Origin{File: path, Line: 1 + strings.Count(text[:at[1]], "\n")}
			}
		}
	}
	return Origin{}
}
