// Package project reads a repository: its Terraform roots, their values, the
// images they run, what has to wait for those, and the Dockerfiles. It needs
// no network and runs no command.
package project

import (
	"cmp"

	"github.com/zclconf/go-cty/cty"
)

// Inputs is everything besides the files that decides what a root means.
type Inputs struct {
	Vars          []VarArg
	BackendConfig []VarArg
	Workspace     string
	Project       string // for a provider that names none
	Tofu          bool
	// DataDir is where init has put the remote modules. Before init it is "".
	DataDir   string
	LookupEnv func(string) (string, bool)
}

// Root is what tfhatch needs to know of one Terraform root.
type Root struct {
	Dir string
	// Missing lists the required variables that have no value. While there are
	// any, only Secrets is filled in besides.
	Missing []Variable
	Secrets []string
	// ArgVars holds the values that came from --var as a .tfvars.json file, or nil.
	ArgVars []byte
	// HasEphemeral is set when a variable is one that a saved plan does not keep.
	HasEphemeral bool

	Backend  Backend
	Provider Provider

	Workloads []Workload
	Images    []Image
	// Unresolved lists the workloads with an image that only a plan can tell.
	Unresolved []string
	// UnreadModules lists the remote modules that init has yet to download.
	UnreadModules []string

	Deferred []Deferred
	// Targets covers every resource that is not deferred. It may be empty.
	Targets []string

	sensitive    []string // names of variables
	repositories []declaredRepository
}

// Read reads the root in dir. Faults in the project are of type *Error.
func Read(dir string, in Inputs) (*Root, error) {
	loader := treeLoader{tofu: in.Tofu, installed: installedModules(dir, in.DataDir), parsed: map[string]*module{}}
	modules := &tree{}
	if err := loader.load(modules, dir); err != nil {
		return nil, err
	}

	r := &Root{Dir: dir, UnreadModules: loader.unread}
	variables, err := r.readVariables(modules.module, in)
	if err != nil || len(r.Missing) > 0 {
		return r, err
	}

	root := rootScope(modules, variables, in, artifactRegistryHost)
	if err := r.readBackend(root, in); err != nil {
		return nil, err
	}
	if r.Provider, err = readProvider(root, in); err != nil {
		return nil, withoutSecrets(err, r.Secrets)
	}
	probe := rootScope(modules, variables, in, func(string) string { return "registry.invalid" })
	return r, r.holdBack(root, r.findImages(root, probe))
}

func rootScope(modules *tree, variables map[string]cty.Value, in Inputs, registryHost func(string) string) *scope {
	e := &evaluator{
		variables: variables, workspace: cmp.Or(in.Workspace, "default"), functions: terraformFunctions(modules.dir),
		region: in.defaultRegion(), registryHost: registryHost,
	}
	e.project, _ = in.defaultProject()
	e.root = newScope(e, modules)
	return e.root
}
