package steps

import "context"

// provenanceOf reads it from the registry.
func provenanceOf(ctx context.Context, s *stack, img *image) (provenance, error) {
	login, err := s.account.Login(ctx, img.Repository)
	if err != nil {
		return provenance{}, err
	}
	label, err := s.account.Label(ctx, img.ref+"@"+img.digests[0], provenanceLabel, login)
	return parseProvenance(label), err
}

// recognisePush reports whether the registry holds this checkout's latest build, and
// notes that: a push can arrive although its answer is lost, or the run is killed.
func recognisePush(ctx context.Context, s *stack, img *image) (bool, error) {
	id := img.built().ImageID
	if img.digests == nil || id == "" {
		return false, nil
	}
	login, err := s.account.Login(ctx, img.Repository)
	if err != nil {
		return false, err
	}
	if holds, err := s.account.Holds(ctx, img.ref+"@"+img.digests[0], id, login); err != nil || !holds {
		return false, err
	}
	return true, img.notePush(img.digests[0])
}
