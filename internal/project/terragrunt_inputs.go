package project

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// inputSet is the inputs attribute. It is read item by item, so that each has its line and one that fails spoils no other.
type inputSet struct {
	byName map[string]unitValue
	// open is a part whose very names are unknown, such as a decrypted file. It may set any variable.
	open *unitValue
}

func (l layers) inputs() inputSet {
	merged := l.top().ownInputs()
	for _, f := range slices.Backward(l[:len(l)-1]) {
		lower := f.ownInputs()
		lower.byName = maps.Clone(lower.byName)
		lower.merge(merged, f.strategy == "deep")
		merged = lower
	}
	return merged
}

func (f *unitFile) ownInputs() inputSet {
	if f.inputs == nil {
		f.inputs = &inputSet{byName: map[string]unitValue{}, open: &unitValue{Value: cty.DynamicVal}} // to a circular use
		set := inputSet{byName: map[string]unitValue{}}
		if expr, ok := f.attrs["inputs"]; ok {
			f.addInputs(&set, native(expr))
		}
		f.inputs = &set
	}
	return *f.inputs
}

func (f *unitFile) addInputs(set *inputSet, expr hclsyntax.Expression) {
	switch node := expr.(type) {
	case metered:
		f.addInputs(set, node.Expression)
		return
	case *hclsyntax.FunctionCallExpr:
		if node.Name == "merge" && !node.ExpandFinal {
			for _, arg := range node.Args {
				f.addInputs(set, arg)
			}
			return
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range node.Items {
			key, value := f.eval(item.KeyExpr), f.eval(item.ValueExpr)
			value.place, value.volatile = key.place, value.volatile || key.volatile
			if key.text() != "" {
				set.byName[key.text()] = value
			} else {
				value.Value = cty.DynamicVal
				set.merge(inputSet{open: &value}, false)
			}
		}
		return
	}
	whole := f.eval(expr)
	if !whole.IsKnown() {
		set.merge(inputSet{open: &whole}, false)
	}
	for name, value := range whole.members() {
		set.byName[name] = unitValue{Value: value, place: whole.place, volatile: whole.volatile}
	}
}

// merge lays upper over the set.
func (s *inputSet) merge(upper inputSet, deep bool) {
	if upper.open != nil {
		for name, value := range s.byName {
			s.byName[name] = unitValue{Value: cty.DynamicVal, place: value.place, volatile: value.volatile || upper.open.volatile}
		}
		open := *upper.open
		open.volatile = open.volatile || cmp.Or(s.open, &open).volatile
		s.open = &open
	}
	for name, value := range upper.byName {
		if lower, ok := s.get(name); ok && deep {
			value.Value, value.volatile = deepMerge(lower.Value, value.Value), value.volatile || lower.volatile
		}
		s.byName[name] = value
	}
}

// get reports whether the set may have an input.
func (s inputSet) get(name string) (unitValue, bool) {
	if value, ok := s.byName[name]; ok || s.open == nil {
		return value, ok
	}
	return *s.open, true
}

func (s inputSet) value(r *unitReader) cty.Value {
	values := bindings{}
	for name, value := range s.byName {
		values[name] = r.use(value)
	}
	if s.open != nil {
		return r.use(*s.open)
	}
	return cty.ObjectVal(values)
}

// deepMerge joins maps by name and lists end to end. Otherwise upper wins.
func deepMerge(lower, upper cty.Value) cty.Value {
	isList := func(v cty.Value) bool { return v.CanIterateElements() && !isMapping(v.Type()) }
	switch {
	case !upper.IsKnown() || upper.IsNull() || lower.IsNull() || upper.Type().IsPrimitiveType():
		return upper
	case !lower.IsKnown():
		return cty.DynamicVal
	case isList(lower) && isList(upper):
		return cty.TupleVal(slices.Concat(lower.AsValueSlice(), upper.AsValueSlice()))
	case isMapping(lower.Type()) && isMapping(upper.Type()):
		merged := bindings{}
		maps.Copy(merged, lower.AsValueMap())
		for name, value := range upper.AsValueMap() {
			if below, ok := merged[name]; ok {
				value = deepMerge(below, value)
			}
			merged[name] = value
		}
		return cty.ObjectVal(merged)
	}
	return upper
}
