package terraform

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// State is what Terraform has recorded.
type State struct {
	Resources []Resource
	Outputs   []Output
}

// Resource is one managed resource instance. Its values may hold secrets.
type Resource struct {
	Address string
	Type    string
	Values  json.RawMessage
	Tainted bool
}

// ID is the id attribute among a resource's values, or "".
func ID(values json.RawMessage) string {
	var resource struct{ ID string }
	_ = json.Unmarshal(values, &resource)
	return resource.ID
}

// TypeOf is the type in a managed resource's address.
func TypeOf(address string) string {
	if match := managedType.FindStringSubmatch(ConfigAddress(address)); match != nil {
		return match[1]
	}
	return ""
}

// HasRefreshed is false for a resource that a targeted plan has left out.
func (p *Plan) HasRefreshed(address string) bool { return p.refreshed[address] }

// At returns the resource at an address.
func (s State) At(address string) (Resource, bool) {
	if i := slices.IndexFunc(s.Resources, func(r Resource) bool { return r.Address == address }); i >= 0 {
		return s.Resources[i], true
	}
	return Resource{}, false
}

// Output is one output of the root. A sensitive one has no Value.
type Output struct {
	Name      string
	Value     json.RawMessage
	Sensitive bool

	secret *json.RawMessage // a pointer, of which fmt prints only the address
}

func (s *State) addOutput(name string, value json.RawMessage, sensitive bool) {
	switch {
	case string(value) == "null": // how a refresh stores one that is not known yet
	case sensitive:
		s.Outputs = append(s.Outputs, Output{Name: name, Sensitive: true, secret: &value})
	default:
		s.Outputs = append(s.Outputs, Output{Name: name, Value: value})
	}
}

// Text is the value, even a sensitive one, for a command's environment: a string as it is, anything else as JSON.
func (o Output) Text() string {
	value := o.Value
	if o.secret != nil {
		value = *o.secret
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // only a string changes it
	return text
}

// State reads the present state. Only for one that ParseSnapshot cannot read does it start the providers.
func (c *Client) State(ctx context.Context, log Log) (state State, err error) {
	stored, err := c.pull(ctx, log)
	if err != nil {
		return State{}, err
	} else if snapshot, err := ParseSnapshot(stored); err == nil {
		return snapshot.State, nil
	}
	err = c.run(log, silent, func() (err error) { state, err = c.commands.state(ctx); return err })
	return state, err
}

func stateOf(source *tfjson.State) State {
	var state State
	if source == nil || source.Values == nil {
		return state
	}
	for _, name := range slices.Sorted(maps.Keys(source.Values.Outputs)) {
		output := source.Values.Outputs[name]
		state.addOutput(name, asJSON(output.Value), output.Sensitive)
	}
	for queue := []*tfjson.StateModule{source.Values.RootModule}; len(queue) > 0 && queue[0] != nil; queue = queue[1:] {
		queue = append(queue, queue[0].ChildModules...)
		for _, resource := range queue[0].Resources {
			if resource.Mode == tfjson.ManagedResourceMode && resource.DeposedKey == "" {
				state.Resources = append(state.Resources, Resource{resource.Address, resource.Type, asJSON(resource.AttributeValues), resource.Tainted})
			}
		}
	}
	return state
}
