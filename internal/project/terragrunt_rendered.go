package project

import (
	"bytes"
	"encoding/json"
	"maps"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// readRendered takes in the output of terragrunt render --json, in which whatever run_cmd has printed comes first.
func (c *unitConfig) readRendered(output []byte) error {
	const maxTries = 1_000
	if len(output) == 0 {
		return nil
	}
	for try := 0; try < maxTries && len(output) <= maxFileBytes; try++ {
		start := bytes.IndexByte(output, '{')
		if start < 0 {
			break
		}
		var config ctyjson.SimpleJSONValue
		if output = output[start:]; json.Valid(output) && skimJSON(output, false) == nil && config.UnmarshalJSON(output) == nil {
			c.rendered.Value = config.Value
			return nil
		}
		output = output[1:]
	}
	return &diag.Error{Place: c.own.place, Summary: "The output of terragrunt render --json cannot be read.", Fix: "Run that command in the unit's folder to see why."}
}

// settle gives what render has printed for a value that the files do not tell.
// Render fills in mocks whatever commands they are allowed for, so nothing is taken that may come from one.
func (r *unitReader) settle(v unitValue, path ...string) unitValue {
	if v.volatile || isDetermined(v.Value) {
		return v
	}
	found := r.rendered
	for _, name := range path {
		if _, ok := found.members()[name]; !ok {
			return v
		}
		found = found.member(name)
	}
	return unitValue{Value: r.budget.admit(found.Value), place: v.place, rendered: true}
}

func (c *unitConfig) settledInputs() inputSet {
	set := c.layers().inputs()
	set.byName = maps.Clone(set.byName)
	if set.open != nil && !set.open.volatile && len(c.in.Rendered) > 0 {
		for name := range c.rendered.member("inputs").members() {
			set.byName[name], _ = set.get(name)
		}
		set.open = nil
	}
	for name, value := range set.byName {
		set.byName[name] = c.settle(value, "inputs", name)
	}
	return set
}
