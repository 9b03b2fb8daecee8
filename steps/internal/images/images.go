package images

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
)

// Artifact is one image on its way from the Dockerfile to the registry.
type Artifact struct {
	Spec             project.Image
	Owner            *discover.Root // the first root that runs it, which builds and pushes it
	Key              string         // unique in the run, and part of its steps' IDs
	FoundAtStart     bool           // it was in the registry when it was first looked for
	Rebuild          bool           // no finished deploy runs it, and a new build of it is approved
	IsFromThisSource bool           // what the registry has was built from the files as they are
	KeptAt           string         // the fingerprint at which the user has declined that
	Recipe           Recipe
	checked          bool // the check has settled its context and told of it

	Checkpoint  *runner.Checkpoint // its owner's, once that is open
	LocalID     string             // build
	Destination string             // with its tag, and the registry's real host once that is known
	Digests     []string           // what ref stands for in the registry; nil when absent or unknown
}

// Image is an artifact as one root uses it.
type Image struct {
	project.Image
	*Artifact
	// TakesOver is set once its variable is to name it, and no longer the placeholder.
	TakesOver  bool
	IsExternal bool // only services of ecspresso's run it
	IsServed   bool // one of them serves it, although the registry has lost it
}

func (a *Artifact) BuildID() string { return "build:" + a.Key }

func (a *Artifact) PushID() string { return "push:" + a.Key }

// IsAt reports whether a workload's reference names the artifact, by its tag or by its digest.
func (a *Artifact) IsAt(ref string) bool {
	if _, digest, pinned := strings.Cut(ref, "@"); pinned {
		return project.ImagePath(ref) == project.ImagePath(a.Destination) && slices.Contains(a.Digests, digest)
	}
	ref, _ = registry.Normalise(ref)
	return ref == a.Destination
}

// ShownRef does not pass an expected reference off as the real one.
func (a *Artifact) ShownRef() string {
	if a.Spec.FromRegistryURI && !a.Spec.Chosen && a.Digests == nil {
		return a.Spec.RefAt("(registry_uri of " + a.Spec.Repository.ID + ")")
	}
	return a.Destination
}
