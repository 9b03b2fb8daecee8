package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Recorded is a resource or a data source with its values in Terraform's plan or state.
type Recorded struct {
	Address, Type string
	Values        json.RawMessage
}

func (r Recorded) isData() bool {
	parts := strings.Split(withoutKeys(r.Address), ".")
	return len(parts)%2 == 1 && len(parts) >= 3 && parts[len(parts)-3] == "data"
}

func (r Recorded) decode() (cty.Value, error) {
	var decoded ctyjson.SimpleJSONValue
	if err := json.Unmarshal(r.Values, &decoded); err != nil {
		return cty.NilVal, fmt.Errorf("reading the values of %s: %w", r.Address, err)
	}
	return decoded.Value, nil
}

// WorkloadFrom reads a workload from its values in Terraform's plan or state. It has no Kind if it runs no
// image, as a zip function. An ECS service has its images only through WorkloadsIn.
func WorkloadFrom(resourceType, address string, values json.RawMessage) (Workload, error) {
	w, err := Recorded{address, resourceType, values}.workload()
	return w.Workload, err
}

func (r Recorded) workload() (configuredWorkload, error) {
	value, err := r.decode()
	switch {
	case err != nil:
		return configuredWorkload{}, err
	case !isAWSWorkload(r.Type):
		return newWorkload(r.Type, r.Address, value), nil
	}
	w := newAWSWorkload(r.Type, r.Address, value)
	w.locateByARN(value)
	// A plan leaves out what it does not know.
	if w.Kind == ECSService && value.Type().IsObjectType() {
		if !value.Type().HasAttribute("cluster") {
			w.Cluster = ""
		}
		if !value.Type().HasAttribute("task_definition") {
			w.addContainer(cty.DynamicVal)
		}
	}
	return w, nil
}

func (w *configuredWorkload) locateByARN(value cty.Value) {
	for _, attr := range []string{"arn", "id", "cluster", "task_definition"} {
		found := parseARN(digPartial(value, attr))
		w.Project, w.Location = cmp.Or(w.Project, string(found.account)), cmp.Or(w.Location, string(found.region))
	}
	w.Project = cmp.Or(w.Project, string(parseARN(digPartial(value, "role")).account))
	w.Location = cmp.Or(w.Location, digString(value, "region"))
}

// WorkloadsIn picks the workloads of both clouds. An ECS service has the images of the task definition that it
// names or, if only another revision is recorded, of that. It has none if its family is not recorded.
func WorkloadsIn(resources []Recorded) ([]Workload, error) {
	var managed, lookedUp []taskDefinition
	for _, resource := range resources {
		if resource.Type != taskDefinitionType {
			continue
		}
		value, err := resource.decode()
		if err != nil {
			return nil, err
		}
		d := newTaskDefinition(resource.Address, value)
		if d.locateByARN(value); !resource.isData() {
			managed = append(managed, d)
		} else if digString(value, "container_definitions") != "" { // older providers do not tell
			lookedUp = append(lookedUp, d)
		}
	}
	definitions := slices.Concat(managed, lookedUp)

	var workloads []Workload
	for _, resource := range resources {
		if !IsWorkload(resource.Type) || resource.isData() {
			continue
		}
		w, err := resource.workload()
		if err != nil {
			return nil, err
		}
		if named := w.definitionsOf(definitions); len(named) > 0 {
			w.run(named[0])
		}
		if w.Kind != "" {
			workloads = append(workloads, w.Workload)
		}
	}
	return workloads, nil
}
