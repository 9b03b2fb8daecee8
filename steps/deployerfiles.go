package steps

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

// read reads the files offline, with what the roots will have in their states.
func (d *deployer) read() error {
	values := ecspresso.Values{Env: d.lookupEnv, State: d.lookUpInState, Unknown: project.Unknown, Account: d.home.provider.Project}
	read, err := ecspresso.Read(d.Path, values)
	if err == nil && d.by == "" && d.fillImageVariables(read) {
		read, err = ecspresso.Read(d.Path, values)
	}
	if err == nil {
		d.take(read)
	}
	return err
}

func (d *deployer) take(read ecspresso.Deployment) {
	d.Deployment, d.specs = read, nil
	d.workload = project.Workload{
		Kind: project.ServiceName{}.Workload("").Kind, Name: project.Known(read.Service), Cluster: path.Base("/" + project.Known(read.Cluster)),
		Project: d.home.provider.Project, Location: cmp.Or(project.Known(read.Region), d.home.provider.Region),
		Platform: read.Platform, Place: diag.Place{File: d.Path},
	}
	if project.Known(read.Cluster) == "" {
		d.workload.Cluster = ""
	}
	d.workload.Address = outsidePrefix + cmp.Or(d.workload.Cluster, "cluster") + "." + cmp.Or(d.workload.Name, "app")
	for _, text := range read.Images {
		d.workload.Images = append(d.workload.Images, project.Known(text))
	}
	for i, text := range read.Images {
		// The root that creates the repository knows best whether the image is this project's.
		var best *project.Image
		for _, s := range d.home.proj.stacks {
			if spec, supplied := s.module.OutsideImage(text, read.Platform, d.workload); supplied && (best == nil || (best.Undeclared && !spec.Undeclared)) {
				spec.Slots[0].Container, spec.Place = i, diag.Place{File: cmp.Or(read.ImagesAt, d.Path)}
				best = &spec
			}
		}
		if best != nil {
			d.specs = append(d.specs, *best)
		}
	}
}

// lookupEnv gives ecspresso the variables of Terraform too, by whatever way they were set.
func (d *deployer) lookupEnv(name string) (value string, isSet bool) {
	defer func() {
		for _, text := range secret.Texts(name, value) {
			if !slices.Contains(d.secrets, text) {
				d.secrets = append(d.secrets, text)
			}
		}
	}()
	if value, ok := d.filled[name]; ok {
		return value, true
	}
	if value, ok := d.home.proj.answers.ecspressoEnv[name]; ok {
		return value, true
	}
	if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
		for _, s := range slices.Backward(d.home.proj.stacks) {
			if value, ok := s.module.PlainValue(variable); ok {
				return d.fill(name, value), true
			} else if slices.ContainsFunc(s.module.Missing, func(v project.Variable) bool { return v.Name == variable }) {
				return project.Unknown(variable), true // it is asked for once, as a variable
			}
		}
	}
	value, ok := os.LookupEnv(name)
	switch {
	case !ok && ecspresso.IsRegionVariable(name):
		return d.fill(name, cmp.Or(d.home.provider.Region, project.Unknown("region"))), true
	case !ok && name == ecspresso.AccountVariable:
		return d.fill(name, cmp.Or(d.home.provider.Project, project.Unknown("account"))), true
	}
	return value, ok
}

func (d *deployer) fill(name, value string) string {
	if d.filled == nil {
		d.filled = map[string]string{}
	}
	d.filled[name] = value
	return value
}

func (d *deployer) lookUpInState(from ecspresso.State, address string) string {
	if s := stackAt(d.home.proj, from, d.home.proj.stacks, false); s != nil {
		if value, declared := s.module.Lookup(address); declared {
			return value
		}
	}
	return project.Unknown(address)
}

// fillImageVariables sets those that a pipeline would, to name the image that it has just pushed.
func (d *deployer) fillImageVariables(read ecspresso.Deployment) (filledAny bool) {
	var repositories []string
	for _, s := range d.home.proj.stacks {
		repositories = append(repositories, s.module.RepositoryURIs()...)
	}
	repositories = slices.Compact(slices.Sorted(slices.Values(repositories)))
	for _, v := range read.Unset {
		switch {
		case v.Role == ecspresso.Tag:
			d.fill(v.Name, outsideTag(d.home))
		case v.Role == ecspresso.Other || len(repositories) != 1:
			continue
		case v.Role == ecspresso.Reference:
			d.fill(v.Name, withHoles(repositories[0])+":"+outsideTag(d.home))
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

// unset lists the variables that its files require and that nothing sets. A provisioner has its own environment.
func (d *deployer) unset() (names []string) {
	for _, v := range d.Unset {
		if d.by == "" {
			names = append(names, v.Name)
		}
	}
	return names
}

func (d *deployer) missingEnv() runner.Failure {
	names := d.unset()
	return runner.Failure{
		ID: "missing-environment", Where: d.home.Shown(d.Path), NeedsInput: true,
		Summary: fmt.Sprintf("ecspresso's files need %s that nothing sets: %s.", prose.Count(len(names), "variable"), strings.Join(names, ", ")),
		Fix:     "Export " + names[0] + ", or run tfhatch in a terminal to be asked.",
	}
}

// pointerOf is the file in which a plain init records the backend. A tfstate plugin can follow it to the state.
func pointerOf(s *root0) string { return filepath.Join(s.dir, ".terraform", "terraform.tfstate") }

func (d *deployer) readsThrough(s *root0) bool {
	return slices.ContainsFunc(d.States, func(state ecspresso.State) bool { return state.Path == pointerOf(s) })
}

// sharesInit holds where ecspresso needs Terraform's own folder, and no other environment has been initialised in it.
func (s *root0) sharesInit() bool {
	last := terraform.LastBackend(terraform.DefaultDataDir(s.dir))
	return slices.ContainsFunc(s.proj.deployers(), func(d *deployer) bool { return d.readsThrough(s) }) && (last.Type == "" || last.Identity() == s.backend.Identity)
}
