package steps

import (
	"maps"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
)

// filledVariables gives the values that tfhatch supplies, as far as they are known by now.
func (s *stack) filledVariables() map[string]string {
	values := maps.Clone(s.kept)
	for _, img := range s.images {
		if img.Placeholder != "" && !img.takesOver {
			continue
		}
		digest := append(slices.Clone(img.digests), project.UnpushedDigest)[0]
		for _, v := range img.Variables {
			values[v.Name] = v.Value(img.ref, digest)
		}
	}
	// An image that is taken on only after init, or after a plan.
	for _, spec := range s.module.Images {
		for _, v := range spec.Variables {
			if spec.Placeholder == "" && values[v.Name] == "" {
				values[v.Name] = v.Value(spec.Pattern(), project.UnpushedDigest)
			}
		}
	}
	return values
}

// passVariables brings Terraform's values up to date with the images.
func (s *stack) passVariables() error {
	values, err := s.module.ArgVars(s.filledVariables())
	s.tf.SetArgVars(values)
	return err
}

// takenOver gives the variables through which real images have replaced placeholders.
func (s *stack) takenOver() map[string]string {
	values := map[string]string{}
	for _, img := range s.images {
		if img.Placeholder != "" && img.takesOver && len(img.Variables) > 0 {
			values[img.Variables[0].Name] = img.Variables[0].Value(img.ref, "")
		}
	}
	return values
}

// imageOf returns the image of this root that a workload's reference names, or nil.
func (s *stack) imageOf(ref string) *image {
	if i := slices.IndexFunc(s.images, func(img *image) bool { return img.isAt(ref) }); i >= 0 {
		return s.images[i]
	}
	return nil
}

func (s *stack) imagesOf(w project.Workload) []*image {
	var images []*image
	for _, ref := range w.Images {
		if img := s.imageOf(ref); img != nil {
			images = append(images, img)
		}
	}
	return images
}

// owns holds for an image that this root builds and pushes.
func (s *stack) owns(img *image) bool { return img.owner == s.root0 }
