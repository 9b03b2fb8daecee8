package discover

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/ecspresso"
	"github.com/tfhatch/tfhatch/internal/imageref"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
)

// Which environment, and which of its roots, a config of ecspresso's belongs to.

// clusterRoot is the unit that creates the cluster among those whose states the config reads, or else its home.
func (d *EcspressoService) clusterRoot() *Root {
	for _, state := range d.States {
		if r := rootAt(d.Home.Project, state, d.Home.Project.Roots, false); r != nil && r.IsUnit() && !r.IsOutside && r.Module.DeclaresType(resources.IsCluster) {
			return r
		}
	}
	return d.Home
}

func mayServeCluster(r *Root) bool {
	return r.Module.HasUnreadParts() || r.Module.DeclaresType(resources.ServesCluster)
}

// environment is the one that the config's path, cluster or states are named after, or "".
func (d *EcspressoService) environment() string { return environmentIn(d.words()) }

func (d *EcspressoService) words() []string {
	words := slices.Concat(checkout.Words(d.Home.Top, d.Path), checkout.Words("", d.Workload.Cluster))
	for _, state := range d.States {
		words = append(words, checkout.Words("", project.Known(state.URL))...)
	}
	return words
}

// isOtherEnvironments holds for a config that is named after a copy of one of this run's roots. Where the
// run is one environment of several and creates its clusters, so it does for a config that names another cluster.
func (d *EcspressoService) isOtherEnvironments() bool {
	if own, its := d.Home.Environment(), d.environment(); own != "" && its != "" && own != its {
		return true
	}
	var others []Shape
	for _, other := range d.Home.Project.OtherRoots() {
		others = append(others, other.Shape())
	}
	var clusters []string
	for _, r := range d.Home.Project.Roots {
		if (Shape{path: d.words()}).liesWithCopyOf(r.Shape(), others) {
			return true
		}
		clusters = append(clusters, clusterNames(r)...)
	}
	return d.Workload.Cluster != "" && len(clusters) > 0 && !slices.Contains(clusters, "") && !slices.Contains(clusters, d.Workload.Cluster) && ownTag(d.Home) != ""
}

// clusterNames has "" for one that the files do not tell.
func clusterNames(r *Root) (names []string) {
	for _, resource := range r.Module.Resources() {
		if resources.IsCluster(resource.Type) {
			name, _ := r.Module.Lookup(resource.Address + ".name")
			names = append(names, project.Known(name))
		}
	}
	return names
}

// seemsRivalOf holds for two configs that are named after different environments, or that put one service into two clusters.
func (d *EcspressoService) seemsRivalOf(other *EcspressoService) bool {
	own, its := d.Workload, other.Workload
	isSameProgram := (own.Name != "" && own.Name == its.Name) || (len(d.Images) > 0 && len(other.Images) > 0 && imageref.Split(d.Images[0]).Path == imageref.Split(other.Images[0]).Path)
	clusters := clusterNames(d.Home)
	areBothOwn := slices.Contains(clusters, own.Cluster) && slices.Contains(clusters, its.Cluster)
	return (d.environment() != "" && other.environment() != "" && d.environment() != other.environment()) || (isSameProgram && own.Cluster != its.Cluster && !areBothOwn)
}

// isNamedByRoots holds when something in the run, such as a scaling target, names the service.
func (d *EcspressoService) isNamedByRoots() bool {
	return d.IsNamed() && slices.ContainsFunc(d.Home.Project.Roots, func(r *Root) bool { return slices.Contains(r.Module.NamedServices(), d.serviceName()) })
}

// readsForeignState holds for a state in a bucket that no root of the checkout is known to have.
func (d *EcspressoService) readsForeignState() bool {
	return !slices.ContainsFunc(d.Home.Project.Roots, (*Root).LacksPlace) && slices.ContainsFunc(d.States, func(state ecspresso.State) bool {
		return strings.HasPrefix(project.Known(state.URL), ecspresso.BucketScheme) && rootAt(d.Home.Project, state, slices.Concat(d.Home.Project.Roots, d.Home.Project.OtherRoots()), false) == nil
	})
}

// isForThisRun goes by the states that a config reads and, where those do not tell, by the environment in its names.
func (d *EcspressoService) isForThisRun() bool {
	reads := func(among []*Root) bool {
		return slices.ContainsFunc(d.States, func(state ecspresso.State) bool {
			r := rootAt(d.Home.Project, state, among, true)
			return r != nil && !r.IsOutside // which other environments read too
		})
	}
	if environment, isPart := d.Home.Project.IsPartOfEnvironment(); isPart && !d.isNamedByRunner {
		// The service belongs to the environment, unless these units are all that it reads.
		return len(d.States) > 0 && reads(d.Home.Project.Roots) &&
			!reads(slices.DeleteFunc(slices.Clone(d.Home.Project.OtherRoots()), func(r *Root) bool { return !checkout.Within(environment, r.Dir) }))
	}
	runsCluster := slices.ContainsFunc(d.Home.Project.Roots, mayServeCluster)
	if d.isNamedByRunner || reads(d.Home.Project.Roots) {
		// A root that only has the network is read too.
		return d.isNamedByRunner || runsCluster || !slices.ContainsFunc(d.Home.Project.OtherRoots(), mayServeCluster)
	}
	if reads(d.Home.Project.OtherRoots()) {
		// It may read only a root beside this one, such as the network's.
		own, its := d.Home.Environment(), d.environment()
		isRival := func(other *Root) bool {
			return other.Environment() != own || slices.ContainsFunc(d.Home.Project.Roots, other.IsRivalOf)
		}
		return d.isNamedByRoots() && (its == "" || its == own) && !d.isOtherEnvironments() &&
			!reads(slices.DeleteFunc(slices.Clone(d.Home.Project.OtherRoots()), func(r *Root) bool { return !isRival(r) && !r.Module.DeclaresType(resources.IsCluster) }))
	}
	if d.readsForeignState() {
		return false
	}
	isSample := slices.ContainsFunc(checkout.Words(d.Home.Top, d.Path), func(word string) bool {
		return slices.Contains([]string{"examples", "testdata", "fixtures"}, word) && !slices.Contains(checkout.Words(d.Home.Top, d.Home.Dir), word)
	})
	return runsCluster && !isSample && !d.isOtherEnvironments()
}

// rootAt returns the root whose state a tfstate plugin reads, or nil. Unless exactly is set, an unknown part fits anything.
func rootAt(p *Project, state ecspresso.State, among []*Root, exactly bool) *Root {
	for _, r := range among {
		switch {
		case state.Path != "" && (p.ownerOf(state.Path) == r.Dir || (r.IsUnit() && checkout.Within(r.Dir, state.Path)) || state.Path == r.LocalState()):
		case state.URL == r.StateURL():
		case !exactly && r.Backend.Prefix != "" && (r.Backend.Bucket == "" || project.Known(state.URL) == "") && strings.HasSuffix(state.URL, "/"+r.Backend.Prefix):
		default:
			continue
		}
		return r
	}
	return nil
}
