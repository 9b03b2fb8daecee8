package google

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
)

type foundRepository struct {
	uri    string
	exists bool
}

// LacksRepository takes a project without the API to have no repository.
func (g *account) LacksRepository(ctx context.Context, repository project.Repository) (bool, error) {
	_, exists, err := g.registryURI(ctx, repository)
	if gcp.IsAPIDisabled(err) {
		return true, nil
	}
	return !exists && err == nil, err
}

func (g *account) registryURI(ctx context.Context, repository project.Repository) (uri string, exists bool, err error) {
	found, err := g.repositories.Get(&g.Cache, repository, func(found foundRepository) bool { return found.exists }, func() (foundRepository, error) {
		uri, exists, err := g.provider.RegistryURI(ctx, repository.Project, repository.Location, repository.ID)
		return foundRepository{uri, exists}, err
	})
	return found.uri, found.exists, err
}

func (g *account) Locate(ctx context.Context, image project.Image) (string, bool, error) {
	repository := image.Repository
	if repository == (project.Repository{}) {
		return image.Ref, true, nil // gcr.io names no repository
	}
	uri, exists, err := g.registryURI(ctx, repository)
	if exists && image.FromRegistryURI && uri != "" {
		return image.RefAt(uri), true, nil
	}
	return image.Ref, exists, err
}

func (g *account) Login(ctx context.Context, _ project.Repository) (registry.Login, error) {
	token, err := g.provider.Token(ctx)
	return registry.Login{User: "oauth2accesstoken", Password: token}, err
}
