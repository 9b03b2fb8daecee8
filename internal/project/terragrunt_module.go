package project

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/diag"
)

// workFolder is the folder in which Terragrunt would run Terraform, put together in memory.
type workFolder struct {
	*unitConfig
	source    unitValue
	sourceDir string // "" while a remote source is not downloaded
	isRemote  bool
	entries   map[string]workFile // by name
	// hasGaps is set when a generated file is too unknown to be read, and hasHoles lists those that are partly known.
	hasGaps  bool
	hasHoles []diag.Place
}

// workFile is a file on disk, or a generated one.
type workFile struct {
	path string
	body hcl.Body
}

// localSource is the folder that a source names, or "" for one that has to be downloaded.
func localSource(unitDir, source string) string {
	source, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(source, "file::"), "file://"), "?")
	copied, _, _ := strings.Cut(source, "//")
	host, _, _ := strings.Cut(filepath.ToSlash(source), "/")
	looksRemote := !filepath.IsAbs(source) && strings.Trim(host, ".") != "" && strings.ContainsAny(host, ".:") && !checkout.Exists(filepath.Join(unitDir, host))
	if looksRemote || checkout.IsFile(checkout.Resolve(unitDir, copied)) { // the latter is an archive
		return ""
	}
	return filepath.Clean(checkout.Resolve(unitDir, filepath.FromSlash(source)))
}

func (c *unitConfig) workFolder() (*workFolder, error) {
	w := &workFolder{unitConfig: c, source: c.settle(c.layers().source(), "terraform", "source"), entries: map[string]workFile{}}
	if isDetermined(w.source.Value) {
		w.sourceDir = localSource(c.dir, w.source.text())
	}
	if w.isRemote = w.sourceDir == ""; w.isRemote {
		w.sourceDir = c.in.WorkDir
	} else if !checkout.Exists(w.sourceDir) {
		return nil, &diag.Error{Place: w.source.place, Summary: fmt.Sprintf("The unit's source, %s, does not exist.", w.source.text()), Fix: "Correct the path."}
	}
	w.copyFrom(w.sourceDir, nil)
	w.copyFrom(c.dir, c.notCopied())
	for _, s := range c.layers().named("generate") {
		if err := w.generate(s); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (c *unitConfig) notCopied() []partialString {
	var patterns []partialString
	for _, f := range c.layers() {
		for _, terraform := range f.sections("terraform") {
			patterns = append(patterns, terraform.get("exclude_from_copy").items()...)
		}
	}
	return patterns
}

func (w *workFolder) copyFrom(dir string, leftOut []partialString) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has no files
	for _, entry := range entries {
		isLeftOut := slices.ContainsFunc(leftOut, func(pattern partialString) bool {
			matches, _ := filepath.Match(strings.TrimPrefix(string(pattern), "**/"), entry.Name())
			return matches
		})
		if !entry.IsDir() && !isLeftOut && !strings.HasPrefix(entry.Name(), ".") {
			w.entries[entry.Name()] = workFile{path: filepath.Join(dir, entry.Name())}
		}
	}
}

// isIncomplete is set when the folder lacks files that Terraform will see.
func (w *workFolder) isIncomplete() bool { return w.sourceDir == "" || w.hasGaps }

func (w *workFolder) module() (*module, error) {
	m := newModule(cmp.Or(w.sourceDir, w.dir))
	primary, overrides := inLoadingOrder(slices.Sorted(maps.Keys(w.entries)), w.in.Tofu)
	if len(primary) == 0 && !w.isIncomplete() {
		return nil, &diag.Error{
			Place: w.source.place, Summary: "This unit has no Terraform files.",
			Fix: "Give its terraform block the source of a module, or put .tf files beside " + unitFileName + ".",
		}
	}
	for i, name := range slices.Concat(primary, overrides) {
		body, err := w.entries[name].parse()
		if err != nil {
			return nil, err
		}
		// What an override file overrides may be in the files that are not there.
		if err := m.load(body, i >= len(primary)); err != nil && (i < len(primary) || !w.isIncomplete()) {
			return nil, err
		}
	}
	// The unit's own folders are copied along with its files.
	for _, call := range m.calls {
		if source := call.literal("source"); strings.HasPrefix(source, "./") && checkout.Exists(filepath.Join(w.dir, source)) {
			m.sources[source] = filepath.Join(w.dir, source)
		}
	}
	return m, nil
}

func (f workFile) parse() (hcl.Body, error) {
	if f.body != nil {
		return f.body, nil
	}
	return parseFile(f.path)
}

// generate adds the file of a generate block, if Terraform would load it.
func (w *workFolder) generate(s section) error {
	get := func(attr string) unitValue { return w.settle(s.get(attr), "generate", s.name, attr) }
	path, disable := get("path"), get("disable")
	name := filepath.Clean(path.text())
	switch {
	case isDetermined(path.Value) && (filepath.Dir(name) != "." || (!isConfigName(name) && !isVarFileName(name))):
		return nil
	case !isDetermined(path.Value) || !isDetermined(disable.Value):
		w.hasGaps = true
		return nil
	case disable.is(true):
		if policy := get("if_disabled").text(); policy == "remove" || (policy == "remove_terragrunt" && w.entries[name].isSigned()) {
			delete(w.entries, name)
		}
		return nil
	case !w.mayWrite(name, get("if_exists").text(), s.place):
		return nil
	}

	contents := partialOf(get("contents").Value)
	body, err := parseGenerated(name, contents, s.place)
	switch {
	case contents.isKnown():
		w.entries[name] = workFile{body: body}
		return err
	case err == nil:
		w.entries[name], w.hasHoles = workFile{body: body}, append(w.hasHoles, s.place)
	default: // the holes may be what breaks it
		w.hasGaps = true
		delete(w.entries, name)
	}
	return nil
}

// mayWrite applies if_exists.
func (w *workFolder) mayWrite(name, ifExists string, place diag.Place) bool {
	existing := w.entries[name]
	// A downloaded source holds what init has generated into it.
	isDownloaded := w.isRemote && filepath.Dir(existing.path) == w.sourceDir
	switch {
	case existing.path == "" || (existing.isSigned() && (isDownloaded || ifExists == "overwrite_terragrunt")):
		return true
	case ifExists == "skip":
		return false
	case (ifExists == "error" || ifExists == "overwrite_terragrunt") && !isDownloaded:
		w.addFault(&diag.Error{
			Place: place, Summary: fmt.Sprintf("This generates %s, and the module has a file of that name.", name),
			Fix: `Choose another path, or set if_exists = "overwrite".`,
		})
	}
	return true
}

// isSigned reports whether Terragrunt has written the file.
func (f workFile) isSigned() bool {
	data, _ := readFile(f.path) // what cannot be read is not signed
	firstLine, _, _ := bytes.Cut(data, []byte("\n"))
	return bytes.Contains(firstLine, []byte("Generated by Terragrunt. Sig:"))
}

// parseGenerated parses a file that is nowhere on disk. All of it is placed at the block that generates it.
func parseGenerated(name string, contents partialString, place diag.Place) (body hcl.Body, err error) {
	file := sourceFile{place.File, []byte(contents + "\n")}
	if strings.HasSuffix(name, ".json") {
		file.data = []byte(strings.Repeat("\n", max(0, place.Line-1)) + strings.ReplaceAll(string(contents), "\n", " "))
		body, err = file.parseJSON()
	} else {
		if !contents.isKnown() && skimCode(file.data) == nil {
			file.data = withBareHolesUnknown(file.data)
		}
		if body, err = file.parseNative(); err == nil {
			moveToLine(reflect.ValueOf(body), place.Line)
		}
	}
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		fault.Place, fault.Summary = place, "In the generated "+name+": "+fault.Summary
		fault.Fix = "Correct the contents, then run again."
	}
	return body, err
}

// withBareHolesUnknown turns each hole outside a string into a call that gives unknown. Within a string it stays a hole.
func withBareHolesUnknown(code []byte) []byte {
	tokens, _ := hclsyntax.LexConfig(code, "", hcl.InitialPos) // a bare hole is an invalid character
	var result []byte
	done := 0
	for _, token := range tokens {
		if start := token.Range.Start.Byte; token.Type == hclsyntax.TokenInvalid && start >= done && bytes.HasPrefix(code[start:], []byte(holeStart)) {
			result = append(append(result, code[done:start]...), "unknown()"...)
			done = start + len(holePattern.Find(code[start:]))
		}
	}
	return append(result, code[done:]...)
}

// moveToLine sets the line of every position in a syntax tree. HCL has no way to do so but field by field.
func moveToLine(node reflect.Value, line int) {
	switch node.Kind() {
	case reflect.Pointer:
		moveToLine(node.Elem(), line)
	case reflect.Interface:
		if !node.IsNil() {
			moved := reflect.New(node.Elem().Type()).Elem()
			moved.Set(node.Elem())
			moveToLine(moved, line)
			node.Set(moved)
		}
	case reflect.Slice:
		for i := range node.Len() {
			moveToLine(node.Index(i), line)
		}
	case reflect.Map:
		for _, item := range node.Seq2() {
			moveToLine(item, line)
		}
	case reflect.Struct:
		if position, ok := node.Addr().Interface().(*hcl.Pos); ok {
			position.Line = line
			return
		}
		for _, field := range node.Fields() {
			if field.CanSet() {
				moveToLine(field, line)
			}
		}
	}
}
