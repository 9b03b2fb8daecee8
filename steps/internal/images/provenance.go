package images

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
)

// An image's label says for which state, and from what source, it was built. So any clone can tell, and not only the checkout that pushed it.

const ProvenanceLabel = "tfhatch.provenance"

// Provenance has only hashes. It is zero for an image that tfhatch has not built.
type Provenance struct{ Root, State, Source string }

const provenanceVersion = "1"

func (p Provenance) String() string {
	return strings.Join([]string{provenanceVersion, p.Root, p.State, p.Source}, ":")
}

func ParseProvenance(label string) Provenance {
	if parts := strings.Split(label, ":"); len(parts) == 4 && parts[0] == provenanceVersion {
		return Provenance{parts[1], parts[2], parts[3]}
	}
	return Provenance{}
}

func ProvenanceFor(r *discover.Root, source string) Provenance {
	short := func(parts ...string) string {
		return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
	}
	return Provenance{short(discover.PartsOf(r.Top, r.Dir)...), short(r.Backend.Identity, r.Workspace.Text), source}
}

func NamesImage(r *discover.Root, img *Image) bool {
	return slices.ContainsFunc(r.Module.Images, func(own project.Image) bool { return !own.Chosen && len(own.Variables) == 0 && img.IsAt(own.Ref) })
}
