package states

import (
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// ImageMention is an image, and what names it.
type ImageMention struct{ By, Ref string }

// ImageMentions finds the repository's images among another state's values. What this state records too is no other's.
func ImageMentions(others, own []terraform.Resource, repository project.Repository) (uses []ImageMention) {
	for _, r := range others {
		refs := repository.ImagesIn(r.Values)
		if len(refs) == 0 || resources.IsAboutRepository(r.Type) || slices.ContainsFunc(own, func(same terraform.Resource) bool {
			return same.Type == r.Type && terraform.ID(r.Values) != "" && terraform.ID(same.Values) == terraform.ID(r.Values) && resources.Locate(same.Values).ARN == resources.Locate(r.Values).ARN
		}) {
			continue
		}
		for _, ref := range refs {
			uses = append(uses, ImageMention{r.Address, ref})
		}
	}
	return uses
}
