package project

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/lists"
)

// unitValue is a value of a Terragrunt file.
type unitValue struct {
	cty.Value
	place diag.Place
	// volatile is set when terragrunt render may give another value than an apply gets: a mock, or the command's name.
	volatile bool
	rendered bool // it was taken from terragrunt render
}

func isDetermined(value cty.Value) bool { return unknownIfPartial(value).IsWhollyKnown() }

func (v unitValue) text() string { return partialOf(v.Value).text() }

// is compares with a boolean, which may be spelled as a string. What is unknown is neither.
func (v unitValue) is(wanted bool) bool { return v.text() == strconv.FormatBool(wanted) }

func (v unitValue) members() bindings { return entriesOf(v.Value) }

// member is null where there is none.
func (v unitValue) member(name string) unitValue {
	if value, ok := v.members()[name]; ok {
		v.Value = value
	} else if v.IsKnown() {
		v.Value = cty.NullVal(cty.DynamicPseudoType)
	} else {
		v.Value = cty.DynamicVal
	}
	return v
}

// items reads a list of strings. An unknown list is one hole.
func (v unitValue) items() []partialString {
	switch {
	case v.IsNull():
		return nil
	case !v.IsKnown() || !v.CanIterateElements():
		return []partialString{partialOf(v.Value)}
	}
	return lists.Map(v.AsValueSlice(), partialOf)
}

// mayList reports whether a list has one of the words, or an unknown item.
func (v unitValue) mayList(words ...string) bool {
	return slices.ContainsFunc(v.items(), func(item partialString) bool { return !item.isKnown() || slices.Contains(words, string(item)) })
}

// unitFile is one Terragrunt file as one configuration sees it: an included file means something else to each unit.
type unitFile struct {
	*block
	config *unitConfig
	scope  *scope
	memo   map[string]unitValue
	inputs *inputSet

	// For an included file, from the include block.
	label, strategy string
	exposed         bool
}

func (f *unitFile) dir() string { return filepath.Dir(f.place.File) }

// parseUnitFile gives a whole file as one block.
func parseUnitFile(path string, cache Cache) (*block, error) {
	if loaded, ok := cache[path]; ok {
		return loaded.file, loaded.err
	}
	var file *block
	body, err := parseFile(path)
	if err == nil {
		file = newBlock(&hcl.Block{Body: body, DefRange: hcl.Range{Filename: path}})
	}
	if cache != nil {
		cache[path] = loadedModule{file: file, err: err}
	}
	return file, err
}

// eval gives unknown for what fails. Only the failures that are sure to stop Terragrunt too become faults.
func (f *unitFile) eval(source hcl.Expression) unitValue {
	r, result := f.config.unitReader, unitValue{Value: cty.DynamicVal, place: placeOf(source.Range())}
	if r.depth >= maxChain || !r.budget.affords(1) {
		result.volatile = true
		return result
	}
	r.depth++
	defer func() { r.depth-- }()

	before, wanted, bound := r.volatileUses, selection{}, bindings{}
	for _, traversal := range native(source).Variables() {
		wanted.add(leadingNames(traversal))
	}
	for _, root := range wanted.names() {
		bound[root] = f.lookUp(root, wanted[root])
	}
	f.scope.lastProblem = nil
	result.Value, result.volatile = f.scope.eval(source, bound), r.volatileUses > before
	for _, problem := range f.scope.lastProblem {
		if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](problem); ok {
			if fault, ok := errors.AsType[*diag.Error](call.FunctionCallError()); ok {
				placed := *fault
				if placed.Place.File == "" {
					placed.Place = placeOf(*problem.Subject)
				}
				r.addFault(&placed)
			}
		}
	}
	return result
}

// leadingNames spells a traversal up to its first index that is no string.
func leadingNames(traversal hcl.Traversal) []string {
	var parts []string
	for _, step := range traversal {
		index, isIndex := step.(hcl.TraverseIndex)
		switch {
		case !isIndex:
			parts = append(parts, names(hcl.Traversal{step})...)
		case index.Key.Type() == cty.String:
			parts = append(parts, index.Key.AsString())
		default:
			return parts
		}
	}
	return parts
}

// once computes a value one time. A circular use of it is unknown.
func (f *unitFile) once(key string, compute func() cty.Value) cty.Value {
	r := f.config.unitReader
	if _, seen := f.memo[key]; !seen {
		before := r.volatileUses
		f.memo[key] = unitValue{Value: cty.DynamicVal}
		f.memo[key] = unitValue{Value: r.budget.admit(compute()), volatile: r.volatileUses > before}
	}
	return r.use(f.memo[key])
}

func (f *unitFile) lookUp(root string, wanted selection) cty.Value {
	switch root {
	case "local":
		return f.locals(wanted)
	case "include":
		return f.included(wanted)
	case "dependency":
		// An included file sees the unit's dependencies.
		return append(layers{f}, f.config.layers()...).dependencyValues(wanted)
	case "feature":
		return f.once("feature", append(f.config.layers(), f).features)
	case "values":
		return f.once("values", func() cty.Value { return valuesAsObject(filepath.Join(f.config.dir, stackValuesName)) })
	}
	return cty.DynamicVal
}

// takes reports whether a member is used, by its name or with all the others.
func (sel selection) takes(name string) bool { return sel[""] != nil || sel[name] != nil }

func (sel selection) within(name string) selection {
	if sel[""] != nil || len(sel[name]) == 0 {
		return everything()
	}
	return sel[name]
}

func everything() selection { return selection{"": {}} }

func (f *unitFile) locals(wanted selection) cty.Value {
	values := bindings{}
	for _, b := range f.inner("locals") {
		names := wanted.names()
		if wanted[""] != nil {
			names = slices.Sorted(maps.Keys(b.attrs))
		}
		for _, name := range names {
			if expr, ok := b.attrs[name]; ok {
				values[name] = f.once("local."+name, func() cty.Value { return f.eval(expr).Value })
			}
		}
	}
	return cty.ObjectVal(values)
}

func (f *unitFile) included(wanted selection) cty.Value {
	if f != f.config.own || f.config.isPartial {
		return cty.DynamicVal
	}
	values := bindings{}
	for _, parent := range f.config.includes {
		switch {
		case !parent.exposed:
		case parent.label == "" && len(f.config.includes) == 1:
			return layers{parent}.value(wanted)
		case wanted.takes(parent.label):
			values[parent.label] = layers{parent}.value(wanted.within(parent.label))
		}
	}
	return cty.ObjectVal(values)
}

// features gives the flags their defaults, or what TG_FEATURE says.
func (l layers) features() cty.Value {
	flags := bindings{}
	for _, flag := range l.named("feature") {
		flags[flag.name] = flag.get("default").Value
	}
	for pair := range strings.SplitSeq(l.top().config.in.env("TG_FEATURE"), ",") {
		if name, text, ok := strings.Cut(strings.TrimSpace(pair), "="); ok {
			flags[name] = sameTypeAs(flags[name], text)
		}
	}
	for name, value := range flags {
		flags[name] = cty.ObjectVal(bindings{"name": cty.StringVal(name), "value": value})
	}
	return cty.ObjectVal(flags)
}
