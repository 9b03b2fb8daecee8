package ship

import (
	"context"

	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// provenanceOf reads it from the registry.
func provenanceOf(ctx context.Context, s *tfroot.Session, img *images.Image) (images.Provenance, error) {
	login, err := s.Account.Login(ctx, img.Repository)
	if err != nil {
		return images.Provenance{}, err
	}
	label, err := s.Account.Label(ctx, img.Destination+"@"+img.Digests[0], images.ProvenanceLabel, login)
	return images.ParseProvenance(label), err
}

// RecognisePush reports whether the registry holds this checkout's latest build, and
// notes that: a push can arrive although its answer is lost, or the run is killed.
func RecognisePush(ctx context.Context, s *tfroot.Session, img *images.Image) (bool, error) {
	id := img.Built().ImageID
	if img.Digests == nil || id == "" {
		return false, nil
	}
	login, err := s.Account.Login(ctx, img.Repository)
	if err != nil {
		return false, err
	}
	if holds, err := s.Account.Holds(ctx, img.Destination+"@"+img.Digests[0], id, login); err != nil || !holds {
		return false, err
	}
	return true, img.NotePush(img.Digests[0])
}
