package project

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"
)

// instance is one of the copies that count or for_each makes of a block.
type instance struct {
	key    string // for for_each
	suffix string // "", [0] or ["key"]
	bound  bindings
}

type repetition int

const (
	unknownRepetition repetition = iota // one item stands for however many there will be
	single
	counted
	keyed
	disabled // by OpenTofu's lifecycle { enabled = false }
)

// expansion holds one item for each instance of a block.
type expansion[T any] struct {
	repetition repetition
	instances  []instance
	items      []T
}

func (s *scope) expand(b *block) expansion[instance] {
	if known, seen := s.expanded[b]; seen {
		return known
	}
	how, instances := s.instancesOf(b)
	if how == unknownRepetition {
		instances = []instance{{bound: bindings{"each": cty.DynamicVal, "count": cty.DynamicVal}}}
	}
	s.expanded[b] = expansion[instance]{how, instances, instances}
	return s.expanded[b]
}

func (s *scope) instancesOf(b *block) (repetition, []instance) {
	var instances []instance
	if expr, ok := b.attrs["count"]; ok {
		var count int
		value, err := convert.Convert(s.eval(expr, nil), cty.Number)
		if err != nil || gocty.FromCtyValue(value, &count) != nil || !s.affords(count, s.weightOf(b)) {
			return unknownRepetition, nil
		}
		for i := range count {
			index := cty.ObjectVal(bindings{"index": cty.NumberIntVal(int64(i))})
			instances = append(instances, instance{suffix: fmt.Sprintf("[%d]", i), bound: bindings{"count": index}})
		}
		return counted, instances
	}

	expr, ok := b.attrs["for_each"]
	if !ok {
		return s.instanceUnlessDisabled(b)
	}
	collection := s.eval(expr, nil)
	if !s.isCountable(collection, s.weightOf(b)) {
		return unknownRepetition, nil
	}
	for key, value := range collection.Elements() {
		name, known := asString(key)
		if !known {
			return unknownRepetition, nil
		}
		instances = append(instances, instance{
			key: name, suffix: "[" + Quote(name) + "]",
			bound: bindings{"each": cty.ObjectVal(bindings{"key": key, "value": value})},
		})
	}
	return keyed, instances
}

func (s *scope) instanceUnlessDisabled(b *block) (repetition, []instance) {
	for _, lifecycle := range b.inner("lifecycle") {
		if expr, ok := lifecycle.attrs["enabled"]; ok {
			switch text, _ := asString(s.eval(expr, nil)); text {
			case "true":
			case "false":
				return disabled, nil
			default:
				return unknownRepetition, nil
			}
		}
	}
	return single, []instance{{}}
}

// weightOf is about the work of one instance of a block, with all of the module that it may call.
func (s *scope) weightOf(b *block) int {
	if b.kind == "module" && s.tree.children[b.labels[0]] != nil {
		return b.size + s.tree.children[b.labels[0]].weight
	}
	return b.size
}

func (e *evaluator) isCountable(collection cty.Value, weight int) bool {
	return collection.IsKnown() && !collection.IsNull() && collection.CanIterateElements() && e.affords(collection.LengthInt(), weight)
}

// affords books count instances. There is a total as well, because nested repetitions multiply.
func (e *evaluator) affords(count, weight int) bool {
	if count < 0 || count > maxInstances || e.instanceCount+count > maxAllInstances || !e.budget.affords(times(max(0, count-1), weight)) {
		return false
	}
	e.instanceCount += count
	return true
}

// value is what a reference to the block gives: one object, a list or a map.
func (e expansion[T]) value(of func(T) cty.Value) cty.Value {
	if e.repetition == unknownRepetition {
		return cty.DynamicVal
	}
	list, byKey := []cty.Value{}, bindings{}
	for i, item := range e.items {
		list = append(list, of(item))
		byKey[e.instances[i].key] = list[i]
	}
	switch e.repetition {
	case counted:
		return cty.TupleVal(list)
	case disabled:
		return cty.NullVal(cty.DynamicPseudoType)
	case keyed:
		return cty.ObjectVal(byKey)
	default:
		return list[0]
	}
}

// resourceInstance is one instance of a resource in one instance of a module.
type resourceInstance struct {
	scope *scope
	block *block
	key   string // type.name
	instance
}

func (r resourceInstance) address() string       { return r.scope.address + r.key + r.suffix }
func (r resourceInstance) configAddress() string { return r.scope.tree.prefix + r.key }
func (r resourceInstance) value() cty.Value      { return r.scope.body(r.block, r.bound) }

// attr evaluates one attribute alone. It is "" if the resource leaves it out.
func (r resourceInstance) attr(name string) partialString {
	expr, ok := r.block.attrs[name]
	if !ok {
		return ""
	}
	return partialOf(r.scope.eval(expr, r.bound))
}

// resources lists the instances of the managed resources of the wanted types.
func (s *scope) resources(wanted func(resourceType string) bool) []resourceInstance {
	return s.instancesOfKind("resource", wanted)
}

func (s *scope) instancesOfKind(kind string, wanted func(resourceType string) bool) []resourceInstance {
	return s.instancesWhere(func(b *block) bool { return b.kind == kind && wanted(b.labels[0]) })
}

// instancesWhere lists the instances of the wanted resources and data sources,
// and of the wanted calls of unread modules, in this module and below it.
func (s *scope) instancesWhere(wanted func(*block) bool) []resourceInstance {
	blocks := s.tree.appliedBlocks()
	maps.DeleteFunc(blocks, func(_ string, b *block) bool { return !wanted(b) })
	var found []resourceInstance
	for _, key := range slices.Sorted(maps.Keys(blocks)) {
		for _, i := range s.expand(blocks[key]).items {
			found = append(found, resourceInstance{s, blocks[key], key, i})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.tree.children)) {
		for _, child := range s.children(name).items {
			found = append(found, child.instancesWhere(wanted)...)
		}
	}
	return found
}
