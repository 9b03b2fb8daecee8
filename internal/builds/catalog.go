package builds

import (
	"path/filepath"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
)

// Catalog holds the Dockerfiles of a project.
type Catalog struct{ dockerfiles []string }

// Scan looks below dir or, if there is no Dockerfile, in its git checkout.
func Scan(dir string) *Catalog {
	matches := func(name string) bool { return strings.HasPrefix(name, "Dockerfile") }
	found := checkout.Search(dir, matches)
	if len(found) == 0 {
		found = checkout.Search(checkout.Top(dir), matches)
	}
	return &Catalog{found}
}

// Dockerfiles lists the candidates.
func (c *Catalog) Dockerfiles() []string { return c.dockerfiles }

// Match returns a recipe for each image.
func (c *Catalog) Match(wanted []Wanted) ([]Recipe, error) {
	recipes := make([]Recipe, len(wanted))
	for i, image := range wanted {
		if image.Dockerfile == "" && len(wanted) == 1 && len(c.dockerfiles) == 1 {
			image.Dockerfile = c.dockerfiles[0]
		}
		if recipes[i].Dockerfile = image.Dockerfile; image.Dockerfile == "" {
			recipes[i].Candidates = c.dockerfiles
		} else {
			recipes[i].Context = filepath.Dir(image.Dockerfile)
		}
	}
	return recipes, nil
}
