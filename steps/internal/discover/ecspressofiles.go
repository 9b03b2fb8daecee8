package discover

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/ecspresso"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// What ecspresso's files mean, with the values that the roots and the environment give them.

// Read reads the files offline, with what the roots will have in their states.
func (d *EcspressoService) Read() error {
	values := ecspresso.Values{Env: d.lookupEnv, State: d.lookUpInState, Unknown: project.Unknown, Account: d.Home.Provider.Project}
	read, err := ecspresso.Read(d.Path, values)
	if err == nil && d.By == "" && d.fillImageVariables(read) {
		read, err = ecspresso.Read(d.Path, values)
	}
	if err == nil {
		d.Take(read)
	}
	return err
}

func (d *EcspressoService) Take(read ecspresso.Deployment) {
	d.Deployment, d.Specs = read, nil
	d.Workload = project.Workload{
		Kind: project.ServiceName{}.Workload("").Kind, Name: project.Known(read.Service), Cluster: path.Base("/" + project.Known(read.Cluster)),
		Project: d.Home.Provider.Project, Location: cmp.Or(project.Known(read.Region), d.Home.Provider.Region),
		Platform: read.Platform, Place: diag.Place{File: d.Path},
	}
	if project.Known(read.Cluster) == "" {
		d.Workload.Cluster = ""
	}
	d.Workload.Address = externalPrefix + cmp.Or(d.Workload.Cluster, "cluster") + "." + cmp.Or(d.Workload.Name, "app")
	for _, text := range read.Images {
		d.Workload.Images = append(d.Workload.Images, project.Known(text))
	}
	for i, text := range read.Images {
		// The root that creates the repository knows best whether the image is this project's.
		var best *project.Image
		for _, r := range d.Home.Project.Roots {
			if spec, supplied := r.Module.OutsideImage(text, read.Platform, d.Workload); supplied && (best == nil || (best.Undeclared && !spec.Undeclared)) {
				spec.Containers[0].Container, spec.Place = i, diag.Place{File: cmp.Or(read.ImagesAt, d.Path)}
				best = &spec
			}
		}
		if best != nil {
			d.Specs = append(d.Specs, *best)
		}
	}
}

// lookupEnv gives ecspresso the variables of Terraform too, by whatever way they were set.
func (d *EcspressoService) lookupEnv(name string) (value string, isSet bool) {
	defer func() {
		for _, text := range secret.Texts(name, value) {
			if !slices.Contains(d.secrets, text) {
				d.secrets = append(d.secrets, text)
			}
		}
	}()
	if value, ok := d.Filled[name]; ok {
		return value, true
	}
	if value, ok := d.Home.Project.Answers.EcspressoEnv[name]; ok {
		return value, true
	}
	if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
		for _, r := range slices.Backward(d.Home.Project.Roots) {
			if value, ok := r.Module.PlainValue(variable); ok {
				return d.fill(name, value), true
			} else if slices.ContainsFunc(r.Module.Missing, func(v project.Variable) bool { return v.Name == variable }) {
				return project.Unknown(variable), true // it is asked for once, as a variable
			}
		}
	}
	value, ok := os.LookupEnv(name)
	switch {
	case !ok && ecspresso.IsRegionVariable(name):
		return d.fill(name, cmp.Or(d.Home.Provider.Region, project.Unknown("region"))), true
	case !ok && name == ecspresso.AccountVariable:
		return d.fill(name, cmp.Or(d.Home.Provider.Project, project.Unknown("account"))), true
	}
	return value, ok
}

func (d *EcspressoService) fill(name, value string) string {
	if d.Filled == nil {
		d.Filled = map[string]string{}
	}
	d.Filled[name] = value
	return value
}

func (d *EcspressoService) lookUpInState(from ecspresso.State, address string) string {
	if r := rootAt(d.Home.Project, from, d.Home.Project.Roots, false); r != nil {
		if value, declared := r.Module.Lookup(address); declared {
			return value
		}
	}
	return project.Unknown(address)
}

// fillImageVariables sets those that a pipeline would, to name the image that it has just pushed.
func (d *EcspressoService) fillImageVariables(read ecspresso.Deployment) (filledAny bool) {
	var repositories []string
	for _, r := range d.Home.Project.Roots {
		repositories = append(repositories, r.Module.RepositoryURIs()...)
	}
	repositories = slices.Compact(slices.Sorted(slices.Values(repositories)))
	for _, v := range read.Unset {
		switch {
		case v.Role == ecspresso.Tag:
			d.fill(v.Name, externalTag(d.Home))
		case v.Role == ecspresso.Other || len(repositories) != 1:
			continue
		case v.Role == ecspresso.Reference:
			d.fill(v.Name, withHoles(repositories[0])+":"+externalTag(d.Home))
		default:
			d.fill(v.Name, withHoles(repositories[0]))
		}
		filledAny = true
	}
	return filledAny
}

var interpolation = regexp.MustCompile(`\$\{([^}]*)\}`)

// withHoles turns a pattern back into text with unknown parts.
func withHoles(pattern string) string {
	return interpolation.ReplaceAllStringFunc(pattern, func(part string) string { return project.Unknown(part[2 : len(part)-1]) })
}

// MissingVariables lists the variables that its files require and that nothing sets. A provisioner has its own environment.
func (d *EcspressoService) MissingVariables() (names []string) {
	for _, v := range d.Unset {
		if d.By == "" {
			names = append(names, v.Name)
		}
	}
	return names
}

func (d *EcspressoService) MissingEnv() runner.Failure {
	names := d.MissingVariables()
	return runner.Failure{
		ID: "missing-environment", Where: d.Home.Shown(d.Path), NeedsInput: true,
		Summary: fmt.Sprintf("ecspresso's files need %s that nothing sets: %s.", prose.Count(len(names), "variable"), strings.Join(names, ", ")),
		Fix:     "Export " + names[0] + ", or run tfhatch in a terminal to be asked.",
	}
}

// PointerOf is the file in which a plain init records the backend. A tfstate plugin can follow it to the state.
func PointerOf(r *Root) string { return filepath.Join(r.Dir, ".terraform", "terraform.tfstate") }

func (d *EcspressoService) ReadsThrough(r *Root) bool {
	return slices.ContainsFunc(d.States, func(state ecspresso.State) bool { return state.Path == PointerOf(r) })
}

// sharesInit holds where ecspresso needs Terraform's own folder, and no other environment has been initialised in it.
func (r *Root) sharesInit() bool {
	last := terraform.LastBackend(terraform.DefaultDataDir(r.Dir))
	return slices.ContainsFunc(r.Project.Services(), func(d *EcspressoService) bool { return d.ReadsThrough(r) }) && (last.Type == "" || last.Identity() == r.Backend.Identity)
}
