package project

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// API is one that the root enables.
type API struct {
	Project string // "" if it is not known
	Name    string
	Address string // of the resource or the unread module, without instance keys
}

// factorySource matches Google's project factory, from the registry or from git, and gives the submodule.
var factorySource = regexp.MustCompile(
	`terraform-google-modules/(?:project-factory/google|terraform-google-project-factory)(?:\.git)?(?://modules/([\w-]+))?/?(?:\?|$)`)

// factoryRole says what a module call does if it is of the project factory.
func factoryRole(call *block) (enablesAPIs, createsProject bool) {
	match := factorySource.FindStringSubmatch(call.literal("source"))
	if match == nil {
		return false, false
	}
	createsProject = slices.Contains([]string{"", "core_project_factory", "svpc_service_project", "gsuite_enabled", "fabric-project"}, match[1])
	return createsProject || match[1] == "project_services", createsProject
}

// EnabledAPIs lists the APIs that the root enables. It is not complete if a
// name is unknown, or if an unread module or a provisioner may enable more.
func (r *Root) EnabledAPIs() (apis []API, complete bool) {
	root, done := r.inquire()
	defer done()

	complete = !root.mayRun("services enable")
	add := func(by resourceInstance, project, name partialString) {
		if name.text() == "" {
			complete = false
		} else {
			apis = append(apis, API{project.text(), name.text(), by.configAddress()})
		}
	}
	for _, service := range root.resources(ofType("google_project_service")) {
		add(service, service.project(), service.attr("service"))
	}
	for _, call := range root.unreadCalls() {
		enablesAPIs, createsProject := factoryRole(call.block)
		// A new project's module has APIs of its own, by default and for some settings.
		if complete = complete && enablesAPIs && !createsProject; !enablesAPIs || call.attr("enable_apis") == "false" {
			continue
		}
		project, inputs := call.attr("project_id"), call.value()
		if createsProject {
			project = call.factoryProject()
		}
		for _, name := range slices.Concat(digItems(inputs, "activate_apis"), dig(inputs, "activate_api_identities", "api")) {
			add(call, project, partialOf(name))
		}
	}
	return lists.Distinct(apis), complete
}

// factoryProject is the ID of the project that a call of the factory creates, or "".
func (r resourceInstance) factoryProject() partialString {
	if cmp.Or(r.attr("random_project_id"), "false") != "false" || r.block.has("prefix") {
		return ""
	}
	return cmp.Or(r.attr("project_id"), r.attr("name"))
}

// CreatesProject reports whether the root may create a Google Cloud project.
func (r *Root) CreatesProject() bool {
	root, done := r.inquire()
	defer done()

	return len(root.resources(ofType("google_project"))) > 0 || slices.ContainsFunc(root.unreadCalls(), func(call resourceInstance) bool {
		_, createsProject := factoryRole(call.block)
		return createsProject
	})
}

// digItems is dig, with each list or set that it finds taken apart.
func digItems(value cty.Value, path ...string) []cty.Value {
	var items []cty.Value
	for _, found := range dig(value, path...) {
		if kind := found.Type(); found.IsKnown() && (kind.IsTupleType() || kind.IsListType() || kind.IsSetType()) {
			items = append(items, found.AsValueSlice()...)
		} else {
			items = append(items, found)
		}
	}
	return items
}
