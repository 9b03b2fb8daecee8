package project

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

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
