package tfroot

import (
	"maps"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/images"
)

// FilledVariables gives the values that tfhatch supplies, as far as they are known by now.
func (s *Session) FilledVariables() map[string]string {
	values := maps.Clone(s.Kept)
	for _, img := range s.Images {
		if img.Placeholder != "" && !img.TakesOver {
			continue
		}
		digest := append(slices.Clone(img.Digests), project.UnpushedDigest)[0]
		for _, v := range img.Variables {
			values[v.Name] = v.Value(img.Destination, digest)
		}
	}
	// An image that is taken on only after init, or after a plan.
	for _, spec := range s.Module.Images {
		for _, v := range spec.Variables {
			if spec.Placeholder == "" && values[v.Name] == "" {
				values[v.Name] = v.Value(spec.Pattern(), project.UnpushedDigest)
			}
		}
	}
	return values
}

// PassVariables brings Terraform's values up to date with the images.
func (s *Session) PassVariables() error {
	values, err := s.Module.ArgVars(s.FilledVariables())
	s.TF.SetArgVars(values)
	return err
}

// TakenOver gives the variables through which real images have replaced placeholders.
func (s *Session) TakenOver() map[string]string {
	values := map[string]string{}
	for _, img := range s.Images {
		if img.Placeholder != "" && img.TakesOver && len(img.Variables) > 0 {
			values[img.Variables[0].Name] = img.Variables[0].Value(img.Destination, "")
		}
	}
	return values
}

// ImageOf returns the image of this root that a workload's reference names, or nil.
func (s *Session) ImageOf(ref string) *images.Image {
	list := slices.Clone(s.Images)
	for _, d := range s.Run.EcspressoServices {
		if d.Session == s {
			list = append(list, d.Images()...) // the root that runs ecspresso may have found them
		}
	}
	if i := slices.IndexFunc(list, func(img *images.Image) bool { return img.IsAt(ref) }); i >= 0 {
		return list[i]
	}
	return nil
}

func (s *Session) ImagesOf(w project.Workload) []*images.Image {
	var images []*images.Image
	for _, ref := range w.Images {
		if img := s.ImageOf(ref); img != nil {
			images = append(images, img)
		}
	}
	return images
}

// Owns holds for an image that this root builds and pushes.
func (s *Session) Owns(img *images.Image) bool { return img.Owner.Dir == s.Dir }
