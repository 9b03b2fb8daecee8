package steps

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
)

// artifact is one image on its way from the Dockerfile to the registry.
type artifact struct {
	spec             project.Image
	owner            *root0 // the first root that runs it, which builds and pushes it
	key              string // unique in the run, and part of its steps' IDs
	foundAtStart     bool   // it was in the registry when it was first looked for
	rebuild          bool   // no finished deploy runs it, and a new build of it is approved
	isFromThisSource bool   // what the registry has was built from the files as they are
	keptAt           string // the fingerprint at which the user has declined that
	recipe           recipe
	checked          bool // the check has settled its context and told of it

	checkpoint *runner.Checkpoint // its owner's, once that is open
	localID    string             // build
	ref        string             // with its tag, and the registry's real host once that is known
	digests    []string           // what ref stands for in the registry; nil when absent or unknown
}

// image is an artifact as one root uses it.
type image struct {
	project.Image
	*artifact
	// takesOver is set once its variable is to name it, and no longer the placeholder.
	takesOver bool
	outside   bool // only services of ecspresso's run it
	isServed  bool // one of them serves it, although the registry has lost it
}

func (a *artifact) buildID() string { return "build:" + a.key }

func (a *artifact) pushID() string { return "push:" + a.key }

func (u *store) needsBuild(a *artifact) bool { return u.opts.Rebuild || a.rebuild || !a.foundAtStart }

// isAt reports whether a workload's reference names the artifact, by its tag or by its digest.
func (a *artifact) isAt(ref string) bool {
	if _, digest, pinned := strings.Cut(ref, "@"); pinned {
		return project.ImagePath(ref) == project.ImagePath(a.ref) && slices.Contains(a.digests, digest)
	}
	ref, _ = registry.Normalise(ref)
	return ref == a.ref
}

func (u *store) imageKeys() (keys []string) {
	for _, a := range u.artifacts {
		keys = append(keys, a.key)
	}
	return keys
}

// shownRef does not pass an expected reference off as the real one.
func (a *artifact) shownRef() string {
	if a.spec.FromRegistryURI && !a.spec.Chosen && a.digests == nil {
		return a.spec.RefAt("(registry_uri of " + a.spec.Repository.ID + ")")
	}
	return a.ref
}

// store has the run's images, and what builds them.
type store struct {
	*proj
	artifacts []*artifact
	engine    tools.Builder
	builder   *docker.Builder // nil unless one is named
}
