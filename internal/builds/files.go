package builds

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/lists"
)

// maxFileBytes is far above any real Dockerfile, compose, Make or CI file.
const maxFileBytes = 512 << 10

// readText reads a file without its byte order mark and carriage returns.
func readText(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not an ordinary file")
	case info.Size() > maxFileBytes:
		return "", fmt.Errorf("it is over the limit of %d KiB", maxFileBytes>>10)
	}
	data, err := os.ReadFile(path)
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n"), err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// upTo lists dir and the folders above it as far as top, nearest first.
// A dir outside top is listed alone.
func upTo(top, dir string) []string {
	folders := []string{dir}
	for at := dir; at != top; {
		if at == filepath.Dir(at) {
			return folders[:1]
		}
		at = filepath.Dir(at)
		folders = append(folders, at)
	}
	return folders
}

// foldersBetween lists the lower-case names of the folders on the way from one folder down to another.
func foldersBetween(from, to string) []string {
	relative, _ := filepath.Rel(from, to)
	return lists.Without(strings.Split(strings.ToLower(filepath.ToSlash(relative)), "/"), []string{"", ".", ".."})
}

func resolve(dir, path string) string { return filepath.Clean(checkout.Resolve(dir, path)) }
