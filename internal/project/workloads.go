package project

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Kind is a sort of Cloud Run workload.
type Kind string

// The kinds of workload.
const (
	Service    Kind = "service"
	Job        Kind = "job"
	WorkerPool Kind = "worker pool"
)

// Workload is one Cloud Run resource. A value that is not known yet is "".
type Workload struct {
	Address  string
	Kind     Kind
	Name     string
	Project  string
	Location string
	Images   []string // one for each container
}

type configuredWorkload struct {
	Workload
	configAddress string
	place         Place
}

// shapeOf returns a resource type's kind and where it keeps its containers, or "" for no workload.
func shapeOf(resourceType string) (Kind, []string) {
	switch resourceType {
	case "google_cloud_run_v2_service":
		return Service, []string{"template", "containers"}
	case "google_cloud_run_service":
		return Service, []string{"template", "spec", "containers"}
	case "google_cloud_run_v2_job":
		return Job, []string{"template", "template", "containers"}
	case "google_cloud_run_v2_worker_pool":
		return WorkerPool, []string{"template", "containers"}
	}
	return "", nil
}

// IsWorkload reports whether resources of a type run images.
func IsWorkload(resourceType string) bool {
	kind, _ := shapeOf(resourceType)
	return kind != ""
}

func newWorkload(resourceType, address string, value cty.Value) Workload {
	kind, containerPath := shapeOf(resourceType)
	w := Workload{
		Address: address, Kind: kind,
		Name: digString(value, "name"), Project: digString(value, "project"), Location: digString(value, "location"),
	}
	for _, containers := range dig(value, containerPath...) {
		list := []cty.Value{containers}
		if t := containers.Type(); containers.IsKnown() && (t.IsTupleType() || t.IsListType()) {
			list = containers.AsValueSlice()
		}
		for _, container := range list {
			w.Images = append(w.Images, digString(container, "image"))
		}
	}
	// A dynamic block in a JSON file is not expanded, so its images are unknown.
	for i, name := range containerPath {
		if len(dig(value, slices.Concat(containerPath[:i], []string{"dynamic", name})...)) > 0 && !slices.Contains(w.Images, "") {
			w.Images = append(w.Images, "")
		}
	}
	return w
}

// WorkloadFrom reads a workload from its values in Terraform's plan or state.
func WorkloadFrom(resourceType, address string, values json.RawMessage) (Workload, error) {
	var decoded ctyjson.SimpleJSONValue
	if err := json.Unmarshal(values, &decoded); err != nil {
		return Workload{}, fmt.Errorf("reading the values of %s: %w", address, err)
	}
	return newWorkload(resourceType, address, decoded.Value), nil
}

func (s *scope) workloads() []configuredWorkload {
	var found []configuredWorkload
	for _, r := range s.resources(IsWorkload) {
		found = append(found, configuredWorkload{newWorkload(r.block.labels[0], r.address(), r.value()), r.configAddress(), r.block.place})
	}
	return found
}
