package builds

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfhatch/tfhatch/internal/lists"
)

func isPattern(source string) bool { return strings.ContainsAny(source, "*?[") }

// holds reports whether a source of COPY, which may be a pattern, finds anything in dir.
func holds(dir, source string) bool {
	if _, err := os.Lstat(filepath.Join(dir, filepath.FromSlash(source))); err == nil {
		return true
	}
	// With ** a pattern is as good as its start, and a search of all that it covers could take long.
	source, _, _ = strings.Cut(source, "/**")
	matches, _ := fs.Glob(os.DirFS(dir), source)
	return len(matches) > 0
}

// absentFrom lists the sources that a build would miss. A pattern such as yarn.lock* is
// how a file is made optional, but one such as target/*.jar stands for a build's output.
func absentFrom(dir string, sources []string) []string {
	return lists.Filter(sources, func(source string) bool {
		isOptional := isPattern(source) && (!strings.Contains(source, "/") || strings.HasSuffix(source, "]") ||
			(strings.HasSuffix(source, "*") && !strings.HasSuffix(source, "/*")))
		return !isOptional && !holds(dir, source)
	})
}
