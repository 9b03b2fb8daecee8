package steps

import (
	"cmp"
	"slices"

	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/runner"
)

const inspectionSchema = 1

// Inspection is what inspect --json prints. docs/formats.md describes each field.
// Paths are relative to DIR, and a value that is unknown is nil.
type Inspection struct {
	Schema       int                `json:"schema"`
	Environment  string             `json:"environment,omitempty"`
	Environments []string           `json:"environments,omitempty"`
	Roots        []InspectedRoot    `json:"roots"`
	Images       []InspectedImage   `json:"images"`
	SelfPushed   []SelfPushedImage  `json:"self_pushed"`
	Deferred     []DeferredResource `json:"deferred"`
	Gates        []InspectedGate    `json:"gates"`
	Problems     []runner.Failure   `json:"problems"`
}

// InspectedRoot is one Terraform root. Each comes after those that it needs.
type InspectedRoot struct {
	Path             string              `json:"path"`
	Cloud            string              `json:"cloud" mask:"no"`
	Providers        []string            `json:"providers,omitempty" mask:"no"`
	Workspace        string              `json:"workspace"`
	Backend          InspectedBackend    `json:"backend"`
	Project          *string             `json:"project"`
	Needs            []string            `json:"needs"`
	MissingVariables []string            `json:"missing_variables" mask:"no"`
	FilledVariables  []string            `json:"filled_variables" mask:"no"`
	Variables        []InspectedVariable `json:"variables"`
	VarFiles         []string            `json:"offered_var_files"`
	BackendFiles     []string            `json:"offered_backend_files"`
	UnreadModules    []string            `json:"unread_modules"`
	Steps            []PlannedStep       `json:"steps"`
	// Units are those of a Terragrunt environment, each after those that it needs.
	Units []InspectedRoot `json:"units,omitempty"`
}

// InspectedGate is work outside Terraform: a deploy by ecspresso, or a command of tfhatch.yaml.
type InspectedGate struct {
	Root    string  `json:"root"`
	ID      string  `json:"id" mask:"no"`
	Source  string  `json:"source"`
	Cluster *string `json:"cluster"`
	Service *string `json:"service"`
	RunBy   *string `json:"run_by"`
	Run     *string `json:"run"`
	Done    *string `json:"done"`
}

// InspectedBackend is where a root keeps its state.
type InspectedBackend struct {
	Type      string  `json:"type" mask:"no"`
	Bucket    *string `json:"bucket"`
	Prefix    *string `json:"prefix"`
	Key       *string `json:"key"`
	ManagedBy *string `json:"managed_by"`
	Source    string  `json:"source"`
}

// InspectedVariable is a variable of a root.
type InspectedVariable struct {
	Name        string  `json:"name" mask:"no"`
	Type        string  `json:"type" mask:"no"`
	Description string  `json:"description"`
	Sensitive   bool    `json:"sensitive"`
	Value       *string `json:"value"`
	Source      *string `json:"source"`
}

// PlannedStep is a step that a deploy would take.
type PlannedStep struct {
	ID    string `json:"id" mask:"no"`
	Title string `json:"title"`
}

// InspectedImage is an image that tfhatch would build.
type InspectedImage struct {
	Root             string         `json:"root"`
	Name             string         `json:"name"`
	Ref              *string        `json:"ref"`
	Platform         string         `json:"platform" mask:"no"`
	Placeholder      bool           `json:"placeholder"`
	PushedAs         *string        `json:"pushed_as"`
	Source           string         `json:"source"`
	Workloads        []string       `json:"workloads" mask:"no"`
	Dockerfile       *string        `json:"dockerfile"`
	DockerfileSource *string        `json:"dockerfile_source"`
	Context          *string        `json:"context"`
	ContextSource    *string        `json:"context_source"`
	Target           *string        `json:"target"`
	Candidates       []string       `json:"candidates"`
	Args             []InspectedArg `json:"args"`
}

// SelfPushedImage is an image that a resource of the project pushes.
type SelfPushedImage struct {
	Root string  `json:"root"`
	Ref  *string `json:"ref"`
	By   string  `json:"by" mask:"no"`
}

// DeferredResource has to wait for the push.
type DeferredResource struct {
	Root    string `json:"root"`
	Address string `json:"address" mask:"no"`
	Because string `json:"because"`
	Where   string `json:"where"`
}

func known(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func knownPath(u *up, path string) *string {
	if path == "" {
		return nil
	}
	return new(u.Shown(path))
}

func shownAddress(s *stack, address string) string {
	if s.isUnit() && !isOutsideWorkload(project.Workload{Address: address}) {
		return s.unitName() + ":" + address
	}
	return address
}

func inspectedGate(u *up, g *gate) InspectedGate {
	listed := InspectedGate{Root: u.Shown(u.rootDir()), ID: g.id}
	if c := g.command; c != nil {
		listed.Source, listed.Run, listed.Done = u.Where(diag.Place{File: u.config.Path, Line: c.Line}), new(c.Run.String()), new(c.Done.String())
		return listed
	}
	d := g.deployer
	listed.Source, listed.Cluster, listed.Service, listed.RunBy = u.Shown(d.Path), known(d.workload.Cluster), known(d.workload.Name), known(d.by)
	return listed
}

func inspected(s *stack) InspectedRoot {
	root := InspectedRoot{
		Path: s.Shown(s.dir), Cloud: s.cloudName(), Workspace: s.workspace.Text, Project: known(s.provider.Project),
		Backend: InspectedBackend{Type: s.backend.Type, Bucket: known(s.backend.Bucket), Prefix: known(s.backend.Prefix), Source: stateFact(s.root0).Source},
		Needs:   []string{}, MissingVariables: []string{}, FilledVariables: []string{}, Variables: []InspectedVariable{},
		VarFiles: s.ShownAll(s.offeredVarFiles()), BackendFiles: s.ShownAll(s.offeredBackendFiles()),
		UnreadModules: append([]string{}, s.module.UnreadModules...), Steps: plannedSteps(s),
	}
	if s.isUnit() && s.module.Unit.SourceUnread {
		root.UnreadModules = []string{} // all of it is
	}
	if s.isAppliedAsItIs() {
		root.Providers = s.module.Providers.Names
	}
	if s.backend.NamesObject() {
		root.Backend.Prefix, root.Backend.Key = nil, root.Backend.Prefix
	}
	for _, earlier := range s.after {
		root.Needs = append(root.Needs, s.Shown(earlier.dir))
	}
	if s.backend.Place.File == "" {
		root.Backend.Type = "none"
	}
	if s.module.StateBucket != nil {
		root.Backend.ManagedBy = &s.module.StateBucket.Address
	}
	for _, n := range s.needs {
		if !slices.Contains(root.Needs, s.Shown(n.dir)) {
			root.Needs = append(root.Needs, s.Shown(n.dir))
		}
	}
	for _, v := range s.module.Filled {
		root.FilledVariables = append(root.FilledVariables, v.Name)
	}
	for _, v := range s.module.Variables {
		listed := InspectedVariable{Name: v.Name, Type: v.Type, Description: v.Description, Sensitive: v.Secret, Source: known(sourceOf(s.root0, v))}
		if v.Source == "" {
			root.MissingVariables = append(root.MissingVariables, v.Name)
		} else if !v.Secret {
			listed.Value = &v.Value
		}
		root.Variables = append(root.Variables, listed)
	}
	return root
}

func inspectedImage(s *stack, img *image) InspectedImage {
	r := img.recipe
	listed := InspectedImage{
		Root: s.shownRoot(), Platform: cmp.Or(img.Platform, "linux/amd64"), Name: img.key, Ref: known(cmp.Or(img.Placeholder, img.Ref)), Placeholder: img.Placeholder != "",
		PushedAs: known(img.Pattern()), Source: s.run.images.imageSource(img.Image), Workloads: []string{},
		Dockerfile: knownPath(s.run, r.dockerfile.Text), DockerfileSource: known(r.dockerfile.Source),
		Context: knownPath(s.run, r.context.Text), ContextSource: known(r.context.Source), Target: known(r.target.Text),
		Candidates: s.ShownAll(slices.Concat(r.found.Candidates, r.found.ContextCandidates)), Args: inspectedArgs(s.run, img.artifact),
	}
	for _, slot := range img.Slots {
		listed.Workloads = append(listed.Workloads, shownAddress(s, slot.Workload.Address))
	}
	return listed
}

// InspectedArg is a build argument. Its Value is nil for a secret.
type InspectedArg struct {
	Name   string  `json:"name" mask:"no"`
	Value  *string `json:"value"`
	Source string  `json:"source"`
}

func inspectedArgs(u *up, a *artifact) []InspectedArg {
	set, _ := settingsOfImage(u.proj, a.key) // the recipe was made from them
	listed := []InspectedArg{}
	for _, arg := range a.recipe.args {
		item := InspectedArg{Name: arg.Name, Source: set.argsFrom}
		if i := slices.IndexFunc(a.recipe.found.Passed, func(passed builds.Argument) bool { return passed.Name == arg.Name }); i >= 0 && !set.hasArg(arg.Name) {
			item.Source = u.images.origin(a.recipe.found.Passed[i].From)
		}
		if !secret.Is(arg.Name, arg.Value) {
			item.Value = &arg.Value
		}
		listed = append(listed, item)
	}
	return listed
}
