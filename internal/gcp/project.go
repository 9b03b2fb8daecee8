package gcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"google.golang.org/api/artifactregistry/v1"
	"google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/serviceusage/v1"
)

// ErrNoProject means that a project does not exist, is being deleted, or is
// closed to this account. Google does not tell these apart.
var ErrNoProject = errors.New("the project cannot be used")

// CheckProject makes sure that a project is there and active.
func (a *Account) CheckProject(ctx context.Context, id string) error {
	api, err := cloudresourcemanager.NewService(ctx, a.options(a.config.Endpoints.ResourceManager)...)
	if err != nil {
		return err
	}
	project, err := api.Projects.Get(id).Context(ctx).Do()
	switch {
	case IsDenied(err), hasStatus(err, http.StatusNotFound), hasStatus(err, http.StatusBadRequest):
		return fmt.Errorf("%w: %w", ErrNoProject, err)
	case err == nil && project.LifecycleState != "" && project.LifecycleState != "ACTIVE":
		return fmt.Errorf("%w: its state is %s", ErrNoProject, project.LifecycleState)
	}
	return err
}

// APIEnabled asks Service Usage, which says yes some time before the API itself does.
func (a *Account) APIEnabled(ctx context.Context, project, name string) (bool, error) {
	api, err := serviceusage.NewService(ctx, a.options(a.config.Endpoints.ServiceUsage)...)
	if err != nil {
		return false, err
	}
	service, err := api.Services.Get("projects/" + project + "/services/" + name).Context(ctx).Do()
	return err == nil && service.State == "ENABLED", err
}

// RegistryURI returns a repository's registry_uri, and whether the repository exists.
func (a *Account) RegistryURI(ctx context.Context, project, location, id string) (string, bool, error) {
	api, err := artifactregistry.NewService(ctx, a.options(a.config.Endpoints.ArtifactRegistry)...)
	if err != nil {
		return "", false, err
	}
	name := fmt.Sprintf("projects/%s/locations/%s/repositories/%s", project, location, id)
	repository, err := api.Projects.Locations.Repositories.Get(name).Context(ctx).Do()
	if hasStatus(err, http.StatusNotFound) {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	return repository.RegistryUri, true, nil
}
