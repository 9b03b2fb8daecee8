package project

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhatch/tfhatch/internal/diag"
)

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
