package project

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
)

// Limits on input, far above any real project.
const (
	maxFileBytes    = 16 << 20
	maxNesting      = 500
	maxModuleDepth  = 32
	maxModules      = 10_000
	maxInstances    = 10_000 // of one block
	maxAllInstances = 50_000
	maxSearchDepth  = 8
)

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		return nil, &Error{Place: Place{File: path}, Summary: "This is not an ordinary file.", Fix: "Name a file instead."}
	case info.Size() > maxFileBytes:
		return nil, &Error{
			Place: Place{File: path}, Fix: "Split the file.",
			Summary: fmt.Sprintf("This file is over the limit of %d MiB.", maxFileBytes>>20),
		}
	default:
		var data []byte
		if data, err = os.ReadFile(path); err == nil {
			return data, nil
		}
	}
	return nil, &Error{
		Place: Place{File: path}, Summary: "This file cannot be read.", Detail: err.Error(),
		Fix: "Check its name and its permissions.",
	}
}

// parseFile reads native HCL, or JSON when the name ends in .json.
func parseFile(path string) (hcl.Body, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	isJSON := strings.HasSuffix(path, ".json")
	if err := checkText(path, data, isJSON); err != nil {
		return nil, err
	}
	var file *hcl.File
	var diags hcl.Diagnostics
	if isJSON {
		file, diags = hcljson.Parse(data, path)
	} else {
		file, diags = hclsyntax.ParseConfig(data, path, hcl.InitialPos)
	}
	return file.Body, firstError(diags)
}

// checkText names the faults that the parsers would describe badly, or crash on.
func checkText(path string, data []byte, isJSON bool) error {
	fault := func(summary, fix string) error {
		return &Error{Place: Place{File: path, Line: 1}, Summary: summary, Fix: fix}
	}
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return fault("This file is saved as UTF-16, and Terraform reads only UTF-8.", "Save it as UTF-8.")
	case isJSON && bytes.HasPrefix(data, []byte("\uFEFF")):
		return fault("This file starts with a byte order mark, which Terraform refuses in JSON.", "Save it as UTF-8 without a BOM.")
	case nestsTooDeep(data):
		return fault(fmt.Sprintf("This file nests brackets more than %d deep.", maxNesting), "Flatten it.")
	}
	return nil
}

func nestsTooDeep(data []byte) bool {
	if bytes.Count(data, []byte("("))+bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= maxNesting {
		return false
	}
	// Tokens, so that brackets in strings and comments do not count.
	tokens, _ := hclsyntax.LexConfig(data, "", hcl.InitialPos)
	depth := 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrack, hclsyntax.TokenOBrace, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			if depth++; depth > maxNesting {
				return true
			}
		case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenTemplateSeqEnd:
			depth = max(0, depth-1)
		}
	}
	return false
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
	for _, entry := range entries {
		stem, extension, jsonSuffix := splitConfigName(entry.Name())
		switch {
		case extension == "" || entry.IsDir():
		case extension == ".tofu" && !tofu:
		case extension == ".tf" && tofu && exists(filepath.Join(dir, stem+".tofu"+jsonSuffix)):
		case stem == "override" || strings.HasSuffix(stem, "_override"):
			overrides = append(overrides, filepath.Join(dir, entry.Name()))
		default:
			primary = append(primary, filepath.Join(dir, entry.Name()))
		}
	}
	return primary, overrides
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// search lists the files under top whose name matches, passing over hidden
// folders and other people's code.
func search(top string, matches func(name string) bool) []string {
	var found []string
	_ = fs.WalkDir(os.DirFS(top), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case !entry.IsDir():
			if matches(entry.Name()) {
				found = append(found, filepath.Join(top, path))
			}
		case strings.HasPrefix(entry.Name(), "."), strings.Count(path, "/") >= maxSearchDepth,
			slices.Contains([]string{"node_modules", "vendor", "venv"}, entry.Name()):
			return fs.SkipDir
		}
		return nil //nolint:nilerr // the search goes on past an unreadable folder
	})
	return found
}

// repositoryTop is the top of the git checkout around dir, or dir if there is none.
func repositoryTop(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if exists(filepath.Join(at, ".git")) {
			return at
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}

// preferring narrows items to those that pass, unless none does.
func preferring(items []string, passes func(string) bool) []string {
	if kept := slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !passes(item) }); len(kept) > 0 {
		return kept
	}
	return items
}

// words splits a path below top into its lower-case words.
func words(top, path string) []string {
	relative, _ := filepath.Rel(top, path)
	return strings.FieldsFunc(strings.ToLower(relative), func(r rune) bool { return strings.ContainsRune(`/\._-`, r) })
}

func containsAny(items []string, wanted ...string) bool {
	return slices.ContainsFunc(items, func(item string) bool { return slices.Contains(wanted, item) })
}
