package project

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// placeholderIn returns the placeholder that a container starts on, or "".
func (w configuredWorkload) placeholderIn(container int) string {
	image := w.images[container]
	if fallback, ok := image.soleHole(fallbackHole); ok {
		return fallback
	}
	if IsPlaceholder(string(image)) || (w.ignoresImage && len(w.images) == 1 && isBareImage(string(image))) {
		return image.String()
	}
	return ""
}

// withFallback notes it when an unknown value is a choice between a placeholder
// and something that is looked up: until the look-up finds an image, the placeholder runs.
func withFallback(unknown cty.Value, expr hclsyntax.Expression, ctx *hcl.EvalContext) cty.Value {
	choices := alternatives(expr)
	if len(choices) < 2 {
		return unknown
	}
	var placeholder string
	for _, choice := range choices {
		value, _ := choice.Value(ctx)
		text := sketchOf(value)
		_, isComputed := text.soleHole(computedHole)
		if fallback, ok := text.soleHole(fallbackHole); ok {
			placeholder = fallback
		} else if IsPlaceholder(text.text()) {
			placeholder = text.text()
		} else if !isComputed && text != "" {
			return unknown
		}
	}
	if placeholder == "" {
		return unknown
	}
	return hole(fallbackHole + placeholder).value()
}

// namePlaceholders gives a reference to each image that is to replace a
// placeholder, and finds the variable through which Terraform can roll it out.
func (r *Root) namePlaceholders(root *scope, in Inputs) {
	if !slices.ContainsFunc(r.Images, func(i Image) bool { return i.Placeholder != "" }) {
		return
	}
	controls := r.variablesBehindImages(root)
	images := r.Images
	r.Images = nil
	for _, image := range images {
		if image.Placeholder == "" {
			r.Images = append(r.Images, image)
			continue
		}
		slot := image.Slots[0]
		if name := controls[containerKey{slot.Workload.Address, slot.Container}]; name != "" && !slot.Ignored {
			image.Variables = []ImageVariable{{name, WholeReference}}
		}
		r.chooseReference(&image, in)
		r.addImage(image)
	}
}

type containerKey struct {
	workload string
	index    int
}

// variablesBehindImages tries each variable that could hold an image, and sees which containers then run it.
func (r *Root) variablesBehindImages(root *scope) map[containerKey]string {
	const trial = "trial.invalid/image"
	controls := map[containerKey]string{}
	for _, v := range r.Variables {
		text, known := asString(root.variables[v.Name])
		if !known || v.Sensitive || (!IsPlaceholder(text) && !strings.Contains(strings.ToLower(v.Name), "image")) {
			continue
		}
		e := *root.evaluator
		e.variables, e.instanceCount = maps.Clone(e.variables), 0
		e.variables[v.Name] = cty.StringVal(trial)
		e.root = newScope(&e, root.tree)
		for _, w := range e.root.workloads() {
			for i, text := range w.images {
				if text == trial {
					controls[containerKey{w.Address, i}] = v.Name
				}
			}
		}
	}
	return controls
}
