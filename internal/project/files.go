package project

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// readFile never opens a pipe or a device, which may have no end.
func readFile(path string) ([]byte, error) {
	fault := &diag.Error{Place: diag.Place{File: path}, Summary: "This file cannot be read.", Fix: "Check its name and its permissions."}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		if target, linkErr := os.Readlink(path); linkErr == nil {
			fault.Summary, fault.Fix = fmt.Sprintf("This is a link to %s, which cannot be read.", target), "Mend the link, or remove it."
		}
	case !info.Mode().IsRegular():
		fault.Summary, fault.Fix = "This is not an ordinary file.", "Name a file instead."
	case info.Size() > maxFileBytes:
		fault.Summary, fault.Fix = fmt.Sprintf("This file is over the limit of %d MiB.", maxFileBytes>>20), "Split the file."
	default:
		var data []byte
		if data, err = readStart(path, info.Size()); err == nil {
			return data, nil
		}
	}
	if err != nil {
		fault.Detail = err.Error()
	}
	return nil, fault
}

// readStart reads no more than size bytes, however the file may grow.
func readStart(path string, size int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, size)
	_, err = io.ReadFull(file, data)
	return data, err
}

// splitConfigName splits main.tf.json into main, .tf and .json. The extension
// is empty for a file that Terraform and OpenTofu do not load.
func splitConfigName(name string) (stem, extension, jsonSuffix string) {
	stem, isJSON := strings.CutSuffix(name, ".json")
	if isJSON {
		jsonSuffix = ".json"
	}
	extension = filepath.Ext(stem)
	if strings.HasPrefix(name, ".") || (extension != ".tf" && extension != ".tofu") {
		return "", "", ""
	}
	return strings.TrimSuffix(stem, extension), extension, jsonSuffix
}

// configFiles lists a module's files in the order they are loaded.
func configFiles(dir string, tofu bool) (primary, overrides []string) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has no files
	var paths []string
	for _, entry := range entries {
		if !entry.IsDir() && isConfigName(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return inLoadingOrder(paths, tofu)
}

// inLoadingOrder picks the files that are loaded from the sorted files of one folder.
func inLoadingOrder(paths []string, tofu bool) (primary, overrides []string) {
	for _, path := range paths {
		stem, extension, jsonSuffix := splitConfigName(filepath.Base(path))
		_, hasTofuTwin := slices.BinarySearch(paths, filepath.Join(filepath.Dir(path), stem+".tofu"+jsonSuffix))
		switch {
		case extension == "":
		case extension == ".tofu" && !tofu:
		case extension == ".tf" && tofu && hasTofuTwin:
		case stem == "override" || strings.HasSuffix(stem, "_override"):
			overrides = append(overrides, path)
		default:
			primary = append(primary, path)
		}
	}
	return primary, overrides
}
