package steps

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
)

// An image's label says for which state, and from what source, it was built. So any clone can tell, and not only the checkout that pushed it.

const provenanceLabel = "tfhatch.provenance"

// provenance has only hashes. It is zero for an image that tfhatch has not built.
type provenance struct{ root, state, source string }

const provenanceVersion = "1"

func (p provenance) String() string {
	return strings.Join([]string{provenanceVersion, p.root, p.state, p.source}, ":")
}

func parseProvenance(label string) provenance {
	if parts := strings.Split(label, ":"); len(parts) == 4 && parts[0] == provenanceVersion {
		return provenance{parts[1], parts[2], parts[3]}
	}
	return provenance{}
}

func provenanceFor(s *root0, source string) provenance {
	short := func(parts ...string) string {
		return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
	}
	return provenance{short(partsOf(s.Top, s.dir)...), short(s.backend.Identity, s.workspace.Text), source}
}

func namesImage(s *root0, img *image) bool {
	return slices.ContainsFunc(s.module.Images, func(own project.Image) bool { return !own.Chosen && len(own.Variables) == 0 && img.isAt(own.Ref) })
}
