package steps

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

// deployer is one config of ecspresso's, and the service that it describes.
type deployer struct {
	ecspresso.Deployment
	home     *root0 // whose provider it acts as, and which builds its images
	key      string // unique in the run, and part of its steps' IDs
	workload project.Workload
	specs    []project.Image
	filled   map[string]string // the variables that tfhatch sets for it
	// by is the provisioner or the hook that runs it already, in byRoot, or "".
	by              string
	byRoot          *root0
	byHook          bool
	isNamedByRunner bool
	// runsLate is such a provisioner that has shown only after init, when the steps were there already.
	runsLate   string
	secrets    []string // of the environment, which its files use
	isRendered bool
}

// noEcspresso is the value of --ecspresso that leaves ecspresso out.
const noEcspresso = "none"

func (u *proj) deployers() (list []*deployer) {
	for _, g := range u.gates {
		if g.deployer != nil {
			list = append(list, g.deployer)
		}
	}
	return list
}

func (d *deployer) gate() *gate {
	g := &gate{id: d.id(), deployer: d, holds: map[*root0]project.Gate{}}
	if d.byHook {
		g.holds[d.byRoot] = project.Gate{Everything: true}
	} else if d.by != "" {
		g.holds[d.byRoot] = project.Gate{Addresses: []string{d.by}}
	}
	return g
}

// ecspressoConfigs lists those that are named or, if none is, those of the checkout.
func (u *proj) ecspressoConfigs() (paths []string, areNamed bool, err error) {
	for _, path := range u.opts.Ecspresso {
		if path == noEcspresso {
			return nil, true, nil
		}
		if paths = append(paths, u.Resolve(path)); !checkout.IsFile(u.Resolve(path)) {
			return nil, true, &runner.Failure{
				ID: "bad-path", Summary: "--ecspresso names " + path + ", and there is no such file.", Fix: "Give a path relative to " + u.opts.Dir + ".", NeedsInput: true,
			}
		}
	}
	if len(paths) > 0 || u.config.NoEcspresso {
		return paths, true, nil
	}
	// Those in tfhatch.yaml may be for several environments.
	for _, path := range u.config.Ecspresso {
		paths = append(paths, path.Value)
	}
	if len(paths) == 0 {
		paths = u.foundConfigs()
	}
	return paths, false, nil
}

func (u *proj) findDeployers() ([]*deployer, error) {
	if !u.main.terms().HasClusters {
		return nil, nil
	}
	paths, areNamed, err := u.ecspressoConfigs()
	if err != nil {
		return nil, err
	}
	var found, left []*deployer
	u.configPaths = paths
	for _, path := range paths {
		d := &deployer{Deployment: ecspresso.Deployment{Path: path}, home: u.main}
		d.findRunner()
		err := d.read()
		if home := d.clusterRoot(); err == nil && home != d.home {
			d.home, d.filled = home, nil
			d.findRunner()
			err = d.read()
		}
		switch {
		case !areNamed && !d.isForThisRun():
			left = append(left, d)
		case err != nil:
			return nil, err
		case d.HasService && !d.isTerraforms():
			found = append(found, d)
		}
	}
	for _, d := range left {
		// Another environment's is no news, unless this run seems to lack one.
		if d.HasService && (d.readsForeignState() || (len(found) == 0 && (len(u.config.Ecspresso) > 0 || d.isNamedByRoots()))) {
			u.leftOutConfigs = append(u.leftOutConfigs, d.Path)
		}
	}
	var keys []string
	for i, d := range found {
		for _, other := range found[:i] {
			clash := ""
			if other.workload.IsService(d.serviceName()) {
				clash = "both describe the service " + d.workload.Name
			} else if d.seemsRivalOf(other) && !areNamed {
				clash = "seem to be for different environments"
			}
			if clash != "" {
				return nil, &runner.Failure{
					ID: "several-ecspresso-configs", NeedsInput: true, Summary: u.Shown(other.Path) + " and " + u.Shown(d.Path) + " " + clash + ".",
					Fix: "Name each that is meant, such as " + prose.Command("--ecspresso", u.Shown(d.Path)),
				}
			}
		}
		d.key = uniqueKey(cmp.Or(d.workload.Name, filepath.Base(filepath.Dir(d.Path))), keys)
		keys = append(keys, d.key)
	}
	return found, nil
}

func (d *deployer) serviceName() project.ServiceName {
	return project.ServiceName{Cluster: d.workload.Cluster, Name: d.workload.Name}
}

// isTerraforms holds where Terraform creates the service, and ecspresso only updates it later.
func (d *deployer) isTerraforms() bool {
	return slices.ContainsFunc(d.home.proj.stacks, func(s *root0) bool {
		return slices.ContainsFunc(s.module.Workloads, func(w project.Workload) bool { return w.IsService(d.serviceName()) })
	})
}

// findRunner looks for a provisioner or a hook that runs ecspresso with this config. One that names no config may mean any.
func (d *deployer) findRunner() {
	names := func(path string, s *root0, text, dir string) bool {
		name, folder := filepath.Base(path), filepath.Base(filepath.Dir(path))
		isNamedAlone := !strings.HasPrefix(name, "ecspresso.") || strings.Count(name, ".") > 1
		isInItsFolder := checkout.SameFile(filepath.Join(s.dir, dir), filepath.Dir(path)) || checkout.SameFile(dir, filepath.Dir(path))
		return strings.Contains(text, folder+"/"+name) || (isNamedAlone && strings.Contains(text, name)) || (isInItsFolder && !isNamedAlone)
	}
	take := func(s *root0, text, dir string) bool {
		d.isNamedByRunner = names(d.Path, s, text, dir)
		return d.isNamedByRunner || !slices.ContainsFunc(d.home.proj.configPaths, func(other string) bool { return names(other, s, text, dir) })
	}
	for _, s := range d.home.proj.stacks {
		for _, provisioner := range s.module.RunsEcspresso() {
			if take(s, provisioner.Command, provisioner.Dir) {
				d.by, d.byRoot, d.filled = provisioner.Address, s, provisioner.Env
				return
			}
		}
		if !s.isUnit() {
			continue
		}
		for _, hook := range s.module.Unit.Commands {
			if hook.Deploy != "" && take(s, hook.Deploy, "") {
				d.by, d.byRoot, d.byHook = "the hook at "+s.Where(hook.Place), s, true
				return
			}
		}
	}
}

func (d *deployer) id() string { return "ecspresso:" + d.key }

func (d *deployer) isNamed() bool { return d.workload.Name != "" && d.workload.Cluster != "" }

// isRead is false while the service or an image is known only to ecspresso itself, which needs the state for that.
func (d *deployer) isRead() bool {
	return d.isRendered || (!d.NeedsRender && d.isNamed() && !slices.Contains(d.workload.Images, ""))
}

// makersOfNamedServices lists the units whose services this one names without depending on them.
func (s *root0) makersOfNamedServices() (makers []*root0, lacksOne bool) {
	for _, named := range s.module.NamedServices() {
		switch maker := s.proj.makerOf(named); {
		case maker == nil:
			lacksOne = lacksOne || !s.proj.isDeployed(named)
		case maker != s && !slices.Contains(maker.upstream, s) && !slices.Contains(s.upstream, maker):
			makers = append(makers, maker)
		}
	}
	return makers, lacksOne
}

func (u *proj) makerOf(service project.ServiceName) *root0 {
	for _, s := range u.stacks {
		if slices.ContainsFunc(s.module.Workloads, func(w project.Workload) bool { return w.IsService(service) }) {
			return s
		}
	}
	return nil
}

// isDeployed holds for a service that ecspresso deploys, or may.
func (u *proj) isDeployed(service project.ServiceName) bool {
	return slices.ContainsFunc(u.deployers(), func(d *deployer) bool { return d.workload.Name == "" || d.workload.IsService(service) })
}

// uniqueKey is an image's name, with a number if another image of the run has it too.
func uniqueKey(name string, taken []string) string {
	key := name
	for n := 2; slices.Contains(taken, key); n++ {
		key = fmt.Sprintf("%s-%d", name, n)
	}
	return key
}
