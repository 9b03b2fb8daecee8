package discover

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/ecspresso"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// Finding the services that ecspresso deploys, and reading their files.

// EcspressoService is one config of ecspresso's, and the service that it describes.
type EcspressoService struct {
	ecspresso.Deployment
	Home     *Root  // whose provider it acts as, and which builds its images
	Key      string // unique in the run, and part of its steps' IDs
	Workload project.Workload
	Specs    []project.Image
	Filled   map[string]string // the variables that tfhatch sets for it
	// By is the provisioner or the hook that runs it already, in byRoot, or "".
	By              string
	ByRoot          *Root
	ByHook          bool
	isNamedByRunner bool
	// RunsLate is such a provisioner that has shown only after init, when the steps were there already.
	RunsLate   string
	secrets    []string // of the environment, which its files use
	IsRendered bool
}

// NoEcspresso is the value of --ecspresso that leaves ecspresso out.
const NoEcspresso = "none"

func (p *Project) Services() (list []*EcspressoService) {
	for _, g := range p.ExternalSteps {
		if g.Service != nil {
			list = append(list, g.Service)
		}
	}
	return list
}

func (d *EcspressoService) externalStep() *ExternalStep {
	g := &ExternalStep{ID: d.ID(), Service: d, holds: map[*Root]project.ExternalStep{}}
	if d.ByHook {
		g.holds[d.ByRoot] = project.ExternalStep{Everything: true}
	} else if d.By != "" {
		g.holds[d.ByRoot] = project.ExternalStep{Addresses: []string{d.By}}
	}
	return g
}

// ecspressoConfigs lists those that are named or, if none is, those of the checkout.
func (p *Project) ecspressoConfigs() (paths []string, areNamed bool, err error) {
	for _, path := range p.Opts.Ecspresso {
		if path == NoEcspresso {
			return nil, true, nil
		}
		if paths = append(paths, p.Resolve(path)); !checkout.IsFile(p.Resolve(path)) {
			return nil, true, &runner.Failure{
				ID: "bad-path", Summary: "--ecspresso names " + path + ", and there is no such file.", Fix: "Give a path relative to " + p.Opts.Dir + ".", NeedsInput: true,
			}
		}
	}
	if len(paths) > 0 || p.Config.NoEcspresso {
		return paths, true, nil
	}
	// Those in tfhatch.yaml may be for several environments.
	for _, path := range p.Config.Ecspresso {
		paths = append(paths, path.Value)
	}
	if len(paths) == 0 {
		paths = p.foundConfigs()
	}
	return paths, false, nil
}

func (p *Project) findServices() ([]*EcspressoService, error) {
	if !p.MainRoot.Terms().HasClusters {
		return nil, nil
	}
	paths, areNamed, err := p.ecspressoConfigs()
	if err != nil {
		return nil, err
	}
	var found, left []*EcspressoService
	p.configPaths = paths
	for _, path := range paths {
		d := &EcspressoService{Deployment: ecspresso.Deployment{Path: path}, Home: p.MainRoot}
		d.FindRunner()
		err := d.Read()
		if home := d.clusterRoot(); err == nil && home != d.Home {
			d.Home, d.Filled = home, nil
			d.FindRunner()
			err = d.Read()
		}
		switch {
		case !areNamed && !d.isForThisRun():
			left = append(left, d)
		case err != nil:
			return nil, err
		case d.HasService && !d.IsTerraforms():
			found = append(found, d)
		}
	}
	for _, d := range left {
		// Another environment's is no news, unless this run seems to lack one.
		if d.HasService && (d.readsForeignState() || (len(found) == 0 && (len(p.Config.Ecspresso) > 0 || d.isNamedByRoots()))) {
			p.LeftOutConfigs = append(p.LeftOutConfigs, d.Path)
		}
	}
	var keys []string
	for i, d := range found {
		for _, other := range found[:i] {
			clash := ""
			if other.Workload.IsService(d.serviceName()) {
				clash = "both describe the service " + d.Workload.Name
			} else if d.seemsRivalOf(other) && !areNamed {
				clash = "seem to be for different environments"
			}
			if clash != "" {
				return nil, &runner.Failure{
					ID: "several-ecspresso-configs", NeedsInput: true, Summary: p.Shown(other.Path) + " and " + p.Shown(d.Path) + " " + clash + ".",
					Fix: "Name each that is meant, such as " + prose.Command("--ecspresso", p.Shown(d.Path)),
				}
			}
		}
		d.Key = UniqueKey(cmp.Or(d.Workload.Name, filepath.Base(filepath.Dir(d.Path))), keys)
		keys = append(keys, d.Key)
	}
	return found, nil
}

func (d *EcspressoService) serviceName() project.ServiceName {
	return project.ServiceName{Cluster: d.Workload.Cluster, Name: d.Workload.Name}
}

// IsTerraforms holds where Terraform creates the service, and ecspresso only updates it later.
func (d *EcspressoService) IsTerraforms() bool {
	return slices.ContainsFunc(d.Home.Project.Roots, func(r *Root) bool {
		return slices.ContainsFunc(r.Module.Workloads, func(w project.Workload) bool { return w.IsService(d.serviceName()) })
	})
}

// FindRunner looks for a provisioner or a hook that runs ecspresso with this config. One that names no config may mean any.
func (d *EcspressoService) FindRunner() {
	names := func(path string, r *Root, text, dir string) bool {
		name, folder := filepath.Base(path), filepath.Base(filepath.Dir(path))
		isNamedAlone := !strings.HasPrefix(name, "ecspresso.") || strings.Count(name, ".") > 1
		isInItsFolder := checkout.SameFile(filepath.Join(r.Dir, dir), filepath.Dir(path)) || checkout.SameFile(dir, filepath.Dir(path))
		return strings.Contains(text, folder+"/"+name) || (isNamedAlone && strings.Contains(text, name)) || (isInItsFolder && !isNamedAlone)
	}
	take := func(r *Root, text, dir string) bool {
		d.isNamedByRunner = names(d.Path, r, text, dir)
		return d.isNamedByRunner || !slices.ContainsFunc(d.Home.Project.configPaths, func(other string) bool { return names(other, r, text, dir) })
	}
	for _, r := range d.Home.Project.Roots {
		for _, provisioner := range r.Module.RunsEcspresso() {
			if take(r, provisioner.Command, provisioner.Dir) {
				d.By, d.ByRoot, d.Filled = provisioner.Address, r, provisioner.Env
				return
			}
		}
		if !r.IsUnit() {
			continue
		}
		for _, hook := range r.Module.Unit.Commands {
			if hook.Deploy != "" && take(r, hook.Deploy, "") {
				d.By, d.ByRoot, d.ByHook = "the hook at "+r.Where(hook.Place), r, true
				return
			}
		}
	}
}

func (d *EcspressoService) ID() string { return "ecspresso:" + d.Key }

func (d *EcspressoService) IsNamed() bool { return d.Workload.Name != "" && d.Workload.Cluster != "" }

// IsRead is false while the service or an image is known only to ecspresso itself, which needs the state for that.
func (d *EcspressoService) IsRead() bool {
	return d.IsRendered || (!d.NeedsRender && d.IsNamed() && !slices.Contains(d.Workload.Images, ""))
}

// MakersOfNamedServices lists the units whose services this one names without depending on them.
func (r *Root) MakersOfNamedServices() (makers []*Root, lacksOne bool) {
	for _, named := range r.Module.NamedServices() {
		switch maker := r.Project.MakerOf(named); {
		case maker == nil:
			lacksOne = lacksOne || !r.Project.IsDeployed(named)
		case maker != r && !slices.Contains(maker.Upstream, r) && !slices.Contains(r.Upstream, maker):
			makers = append(makers, maker)
		}
	}
	return makers, lacksOne
}

func (p *Project) MakerOf(service project.ServiceName) *Root {
	for _, r := range p.Roots {
		if slices.ContainsFunc(r.Module.Workloads, func(w project.Workload) bool { return w.IsService(service) }) {
			return r
		}
	}
	return nil
}

// IsDeployed holds for a service that ecspresso deploys, or may.
func (p *Project) IsDeployed(service project.ServiceName) bool {
	return slices.ContainsFunc(p.Services(), func(d *EcspressoService) bool { return d.Workload.Name == "" || d.Workload.IsService(service) })
}

// UniqueKey is an image's name, with a number if another image of the run has it too.
func UniqueKey(name string, taken []string) string {
	key := name
	for n := 2; slices.Contains(taken, key); n++ {
		key = fmt.Sprintf("%s-%d", name, n)
	}
	return key
}

// What the roots need to know of ecspresso's services, and of an ecspresso that Terraform runs.

// ExternalWorkloads are the services that ecspresso deploys for this root, as far as their names are known.
func (r *Root) ExternalWorkloads() (list []project.Workload) {
	for _, d := range r.Project.Services() {
		if d.Home == r && d.IsNamed() && d.HasService && !d.IsTerraforms() {
			list = append(list, d.Workload)
		}
	}
	return list
}

func (p *Project) ServiceSecrets() (secrets []string) {
	for _, d := range p.Services() {
		secrets = append(secrets, d.secrets...)
	}
	return secrets
}

// WantedImages are those of the root, and those of the services that ecspresso deploys for it.
func (r *Root) WantedImages() []project.Image {
	images := slices.Clone(r.Module.Images)
	for _, d := range r.Project.Services() {
		if d.Home == r {
			images = append(images, d.Specs...)
		}
	}
	return images
}

func IsExternal(spec project.Image) bool {
	return len(spec.Containers) > 0 && IsExternalWorkload(spec.Containers[0].Workload)
}

// externalPrefix starts the address of a service that no resource makes.
const externalPrefix = "ecspresso."

func IsExternalWorkload(w project.Workload) bool { return strings.HasPrefix(w.Address, externalPrefix) }

// NamedWorkloads are those that can be looked for without the state.
func (r *Root) NamedWorkloads() (named []project.Workload) {
	for _, w := range slices.Concat(r.Module.Workloads, r.ExternalWorkloads()) {
		if r.IsNamed(project.ContainerRef{Workload: w}) {
			named = append(named, r.Located(w))
		}
	}
	return named
}
