package project

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/diag"
)

const (
	unitFileName    = "terragrunt.hcl"
	stackFileName   = "terragrunt.stack.hcl"
	stackValuesName = "terragrunt.values.hcl"
	stackFolderName = ".terragrunt-stack"
	cacheFolderName = ".terragrunt-cache"

	maxUnitFiles = 500 // that one unit includes or reads
)

// unitFileIn is the unit's configuration file in dir, or "".
func unitFileIn(dir string) string {
	for _, name := range []string{unitFileName + ".json", unitFileName} {
		if path := filepath.Join(dir, name); checkout.Exists(path) {
			return path
		}
	}
	return ""
}

// unitReader is one evaluation of a unit, with all the files that this takes.
type unitReader struct {
	in       Inputs
	unit     *unitConfig
	configs  map[string]*unitConfig // those of read_terragrunt_config
	files    []*unitFile
	rendered unitValue

	budget       *budget
	depth        int
	volatileUses int

	faults    []*diag.Error
	secrets   map[string]string // the values of get_env that look secret, by name
	templates []string          // the files that file and templatefile were given
}

// unitConfig is a file with those that it includes.
type unitConfig struct {
	*unitReader
	dir       string
	own       *unitFile
	includes  []*unitFile
	isPartial bool // not all of its includes are read
}

// loadUnit evaluates no more than the include blocks.
func loadUnit(path string, in Inputs) (*unitConfig, error) {
	r := &unitReader{
		in: in, configs: map[string]*unitConfig{}, rendered: unitValue{Value: cty.EmptyObjectVal}, budget: &budget{}, secrets: map[string]string{},
	}
	r.unit = &unitConfig{unitReader: r, dir: filepath.Dir(path)}
	return r.unit, r.unit.load(path)
}

func (c *unitConfig) load(path string) (err error) {
	c.isPartial = true
	if c.own, err = c.open(path); err != nil {
		return err
	}
	for _, include := range c.own.sections("include") {
		target := include.get("path")
		if target.text() == "" {
			return c.cannotTell(target.place, "which file this includes")
		}
		path := filepath.Clean(checkout.Resolve(c.dir, target.text()))
		if !checkout.Exists(path) {
			return &diag.Error{Place: target.place, Summary: fmt.Sprintf("The included file %s does not exist.", target.text()), Fix: "Correct the path."}
		}
		parent, err := c.open(path)
		if err != nil {
			return err
		}
		parent.label, parent.strategy, parent.exposed = include.name, include.get("merge_strategy").text(), include.get("expose").is(true)
		c.includes = append(c.includes, parent)
	}
	c.isPartial = false
	return nil
}

func (c *unitConfig) open(path string) (*unitFile, error) {
	b, err := parseUnitFile(path, c.in.Cache)
	if err != nil {
		return nil, err
	} else if len(c.files) >= maxUnitFiles || !c.budget.affords(stepsPerFile+b.size) {
		return nil, &diag.Error{Place: b.place, Summary: "With this file the unit is too large to read.", Fix: "Have it read fewer files."}
	}
	f := &unitFile{block: b, config: c, memo: map[string]unitValue{}}
	e := &evaluator{}
	e.root = newScope(e, &tree{module: &module{dir: f.dir()}})
	f.scope, e.budget = e.root, c.budget
	e.functions = f.functions()
	c.files = append(c.files, f)
	return f, nil
}

// use hands a value on, and with it the doubt about what render would make of it.
func (r *unitReader) use(v unitValue) cty.Value {
	if v.volatile {
		r.volatileUses++
	}
	return v.Value
}

func (r *unitReader) addFault(fault *diag.Error) {
	if !slices.ContainsFunc(r.faults, func(known *diag.Error) bool { return *known == *fault }) {
		r.faults = append(r.faults, fault)
	}
}

// cannotTell is the error for an unknown value that is needed before Terragrunt may run. A fault so far is the likelier cause.
func (r *unitReader) cannotTell(place diag.Place, what string) *diag.Error {
	if len(r.faults) > 0 {
		return r.faults[0]
	}
	return &diag.Error{
		Place: place, Summary: "tfhatch cannot work out " + what + ".",
		Fix: "Build the path from text, locals and Terragrunt's path functions, without run_cmd or a dependency's outputs.",
	}
}

// layers are files that are merged. Later ones win.
type layers []*unitFile

func (c *unitConfig) layers() layers {
	merged := slices.DeleteFunc(slices.Clone(c.includes), func(f *unitFile) bool { return f.strategy == "no_merge" })
	return append(merged, c.own)
}

func (l layers) top() *unitFile { return l[len(l)-1] }

// attr is the last value that a file gives, or null.
func (l layers) attr(name string) unitValue {
	for _, f := range slices.Backward(l) {
		if value := f.asSection().get(name); !value.IsNull() && !value.RawEquals(cty.StringVal("")) {
			return value
		}
	}
	return l.top().asSection().get(name)
}

// last is the block that counts, of a kind that is never merged.
func (l layers) last(kind string) (section, bool) {
	for _, f := range slices.Backward(l) {
		if found := f.sections(kind); len(found) > 0 {
			return found[0], true
		}
	}
	return section{}, false
}

// named merges labelled blocks: a later one takes the place of its namesake.
func (l layers) named(kind string) []section {
	var merged []section
	at := map[string]int{}
	for _, f := range l {
		for _, s := range f.sections(kind) {
			if i, seen := at[s.name]; seen {
				merged[i] = s
			} else {
				at[s.name], merged = len(merged), append(merged, s)
			}
		}
	}
	return merged
}

// source is terraform.source, or null.
func (l layers) source() unitValue {
	for _, f := range slices.Backward(l) {
		for _, terraform := range f.sections("terraform") {
			if source := terraform.get("source"); !source.IsNull() {
				return source
			}
		}
	}
	return unitValue{Value: cty.NullVal(cty.String), place: l.top().place}
}

// value is the configuration as an exposed include and read_terragrunt_config give it, as far as it is wanted.
func (l layers) value(wanted selection) cty.Value {
	r, values := l.top().config.unitReader, bindings{}
	members := map[string]func() cty.Value{
		"locals":       func() cty.Value { return l.top().locals(wanted.within("locals")) },
		"inputs":       func() cty.Value { return l.inputs().value(r) },
		"dependency":   func() cty.Value { return l.dependencyValues(wanted.within("dependency")) },
		"feature":      l.features,
		"terraform":    func() cty.Value { return cty.ObjectVal(bindings{"source": r.use(l.source())}) },
		"remote_state": func() cty.Value { return l.blockValue("remote_state") },
		"dependencies": func() cty.Value { return l.blockValue("dependencies") },
		"generate": func() cty.Value {
			files := bindings{}
			for _, s := range l.named("generate") {
				files[s.name] = s.value()
			}
			return cty.ObjectVal(files)
		},
	}
	for _, name := range []string{"iam_role", "terraform_binary", "terraform_version_constraint", "terragrunt_version_constraint", "download_dir"} {
		members[name] = func() cty.Value { return partialOf(r.use(l.attr(name))).value() }
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if wanted.takes(name) {
			values[name] = members[name]()
		}
	}
	return cty.ObjectVal(values)
}

func (l layers) blockValue(kind string) cty.Value {
	if s, ok := l.last(kind); ok {
		return s.value()
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// section is a block of a Terragrunt file, or the value that stands for one, as in remote_state = local.state.
type section struct {
	file  *unitFile
	name  string
	place diag.Place
	block *block // nil for a value
	whole unitValue
}

func (f *unitFile) asSection() section { return section{file: f, place: f.place, block: f.block} }

// get is null for an attribute that is not set.
func (s section) get(attr string) unitValue {
	if s.block == nil {
		return s.whole.member(attr)
	} else if expr, ok := s.block.attrs[attr]; ok {
		return s.file.eval(expr)
	}
	return unitValue{Value: cty.NullVal(cty.DynamicPseudoType), place: s.place}
}

func (s section) value() cty.Value {
	if s.block == nil {
		return s.file.config.use(s.whole)
	}
	values := bindings{}
	for _, name := range slices.Sorted(maps.Keys(s.block.attrs)) {
		values[name] = s.get(name).Value
	}
	return cty.ObjectVal(values)
}

// sections lists the file's blocks of one kind, with those that lie in its terraform block.
func (f *unitFile) sections(kind string) []section {
	parents := []*block{f.block}
	if kind == "extra_arguments" || strings.HasSuffix(kind, "_hook") {
		parents = f.inner("terraform")
	} else if f.attrs[kind] != nil && (kind == "generate" || kind == "remote_state") {
		return f.valueSections(kind)
	}
	var found []section
	for _, parent := range parents {
		for _, b := range parent.inner(kind) {
			if parent.attrs[kind] == nil || !hasLabel(kind, b) {
				found = append(found, section{file: f, name: strings.Join(b.labels, ""), place: b.place, block: b})
				continue
			}
			// In JSON a label is one more level of object.
			for _, name := range slices.Sorted(maps.Keys(b.attrs)) {
				for _, labelled := range b.inner(name) {
					found = append(found, section{file: f, name: name, place: labelled.place, block: labelled})
				}
			}
		}
	}
	return found
}

func hasLabel(kind string, b *block) bool {
	if kind == "include" {
		return b.attrs["path"] == nil
	}
	return !slices.Contains([]string{"terraform", "dependencies", "exclude"}, kind)
}

func (f *unitFile) valueSections(kind string) []section {
	whole := f.eval(f.attrs[kind])
	if !whole.IsKnown() && f.config == f.config.unit {
		whole = f.config.settle(whole, kind)
	}
	switch {
	case whole.IsNull():
		return nil
	case kind == "remote_state" || !whole.IsKnown():
		return []section{{file: f, place: whole.place, whole: whole}}
	}
	var found []section
	for _, name := range slices.Sorted(maps.Keys(whole.members())) {
		found = append(found, section{file: f, name: name, place: whole.place, whole: whole.member(name)})
	}
	return found
}
