package steps

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/ecspresso"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
)

// Which environment, and which of its roots, a config of ecspresso's belongs to.

// clusterRoot is the unit that creates the cluster among those whose states the config reads, or else its home.
func (d *deployer) clusterRoot() *root0 {
	for _, state := range d.States {
		if s := stackAt(d.home.proj, state, d.home.proj.stacks, false); s != nil && s.isUnit() && !s.isOutside && s.module.DeclaresType(resources.IsCluster) {
			return s
		}
	}
	return d.home
}

func mayServeCluster(s *root0) bool {
	return s.module.HasUnreadParts() || s.module.DeclaresType(resources.ServesCluster)
}

// environment is the one that the config's path, cluster or states are named after, or "".
func (d *deployer) environment() string { return environmentIn(d.words()) }

func (d *deployer) words() []string {
	words := slices.Concat(checkout.Words(d.home.Top, d.Path), checkout.Words("", d.workload.Cluster))
	for _, state := range d.States {
		words = append(words, checkout.Words("", project.Known(state.URL))...)
	}
	return words
}

// isOtherEnvironments holds for a config that is named after a copy of one of this run's roots. Where the
// run is one environment of several and creates its clusters, so it does for a config that names another cluster.
func (d *deployer) isOtherEnvironments() bool {
	if own, its := d.home.environment(), d.environment(); own != "" && its != "" && own != its {
		return true
	}
	var others []shape
	for _, other := range d.home.proj.otherRoots() {
		others = append(others, other.shape())
	}
	var clusters []string
	for _, s := range d.home.proj.stacks {
		if (shape{path: d.words()}).liesWithCopyOf(s.shape(), others) {
			return true
		}
		clusters = append(clusters, clusterNames(s)...)
	}
	return d.workload.Cluster != "" && len(clusters) > 0 && !slices.Contains(clusters, "") && !slices.Contains(clusters, d.workload.Cluster) && ownTag(d.home) != ""
}

// clusterNames has "" for one that the files do not tell.
func clusterNames(s *root0) (names []string) {
	for _, resource := range s.module.Resources() {
		if resources.IsCluster(resource.Type) {
			name, _ := s.module.Lookup(resource.Address + ".name")
			names = append(names, project.Known(name))
		}
	}
	return names
}

// seemsRivalOf holds for two configs that are named after different environments, or that put one service into two clusters.
func (d *deployer) seemsRivalOf(other *deployer) bool {
	own, its := d.workload, other.workload
	isSameProgram := (own.Name != "" && own.Name == its.Name) || (len(d.Images) > 0 && len(other.Images) > 0 && project.ImagePath(d.Images[0]) == project.ImagePath(other.Images[0]))
	clusters := clusterNames(d.home)
	areBothOwn := slices.Contains(clusters, own.Cluster) && slices.Contains(clusters, its.Cluster)
	return (d.environment() != "" && other.environment() != "" && d.environment() != other.environment()) || (isSameProgram && own.Cluster != its.Cluster && !areBothOwn)
}

// isNamedByRoots holds when something in the run, such as a scaling target, names the service.
func (d *deployer) isNamedByRoots() bool {
	return d.isNamed() && slices.ContainsFunc(d.home.proj.stacks, func(s *root0) bool { return slices.Contains(s.module.NamedServices(), d.serviceName()) })
}

// readsForeignState holds for a state in a bucket that no root of the checkout is known to have.
func (d *deployer) readsForeignState() bool {
	return !slices.ContainsFunc(d.home.proj.stacks, (*root0).lacksPlace) && slices.ContainsFunc(d.States, func(state ecspresso.State) bool {
		return strings.HasPrefix(project.Known(state.URL), ecspresso.BucketScheme) && stackAt(d.home.proj, state, slices.Concat(d.home.proj.stacks, d.home.proj.otherRoots()), false) == nil
	})
}

// isForThisRun goes by the states that a config reads and, where those do not tell, by the environment in its names.
func (d *deployer) isForThisRun() bool {
	reads := func(among []*root0) bool {
		return slices.ContainsFunc(d.States, func(state ecspresso.State) bool {
			s := stackAt(d.home.proj, state, among, true)
			return s != nil && !s.isOutside // which other environments read too
		})
	}
	if environment, isPart := d.home.proj.isPartOfEnvironment(); isPart && !d.isNamedByRunner {
		// The service belongs to the environment, unless these units are all that it reads.
		return len(d.States) > 0 && reads(d.home.proj.stacks) &&
			!reads(slices.DeleteFunc(slices.Clone(d.home.proj.otherRoots()), func(s *root0) bool { return !checkout.Within(environment, s.dir) }))
	}
	runsCluster := slices.ContainsFunc(d.home.proj.stacks, mayServeCluster)
	if d.isNamedByRunner || reads(d.home.proj.stacks) {
		// A root that only has the network is read too.
		return d.isNamedByRunner || runsCluster || !slices.ContainsFunc(d.home.proj.otherRoots(), mayServeCluster)
	}
	if reads(d.home.proj.otherRoots()) {
		// It may read only a root beside this one, such as the network's.
		own, its := d.home.environment(), d.environment()
		isRival := func(other *root0) bool {
			return other.environment() != own || slices.ContainsFunc(d.home.proj.stacks, other.isRivalOf)
		}
		return d.isNamedByRoots() && (its == "" || its == own) && !d.isOtherEnvironments() &&
			!reads(slices.DeleteFunc(slices.Clone(d.home.proj.otherRoots()), func(s *root0) bool { return !isRival(s) && !s.module.DeclaresType(resources.IsCluster) }))
	}
	if d.readsForeignState() {
		return false
	}
	isSample := slices.ContainsFunc(checkout.Words(d.home.Top, d.Path), func(word string) bool {
		return slices.Contains([]string{"examples", "testdata", "fixtures"}, word) && !slices.Contains(checkout.Words(d.home.Top, d.home.dir), word)
	})
	return runsCluster && !isSample && !d.isOtherEnvironments()
}

// stackAt returns the root whose state a tfstate plugin reads, or nil. Unless exactly is set, an unknown part fits anything.
func stackAt(u *proj, state ecspresso.State, among []*root0, exactly bool) *root0 {
	for _, s := range among {
		switch {
		case state.Path != "" && (u.ownerOf(state.Path) == s.dir || (s.isUnit() && checkout.Within(s.dir, state.Path)) || state.Path == s.localState()):
		case state.URL == s.stateURL():
		case !exactly && s.backend.Prefix != "" && (s.backend.Bucket == "" || project.Known(state.URL) == "") && strings.HasSuffix(state.URL, "/"+s.backend.Prefix):
		default:
			continue
		}
		return s
	}
	return nil
}
