package gcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
)

// ErrNoProject means that a project does not exist, is being deleted, or is
// closed to this account. Google does not tell these apart.
var ErrNoProject = errors.New("the project cannot be used")

// ProjectNumber returns the number of a project that is there and active.
func (a *Account) ProjectNumber(ctx context.Context, id string) (string, error) {
	project, err := a.projects.Projects.Get(id).Context(ctx).Do()
	switch {
	case IsQuotaProjectDenied(err):
		return "", err
	case IsDenied(err), IsNotFound(err), hasStatus(err, http.StatusBadRequest):
		return "", fmt.Errorf("%w: %w", ErrNoProject, err)
	case err != nil:
		return "", err
	case project.LifecycleState != "" && project.LifecycleState != "ACTIVE":
		return "", fmt.Errorf("%w: its state is %s", ErrNoProject, project.LifecycleState)
	}
	return strconv.FormatInt(project.ProjectNumber, 10), nil
}

// BillingEnabled reports whether a project is linked to an open billing account.
func (a *Account) BillingEnabled(ctx context.Context, project string) (bool, error) {
	info, err := a.billing.Projects.GetBillingInfo("projects/" + project).Context(ctx).Do()
	return err == nil && info.BillingEnabled, err
}

func repositoryName(project, location, id string) string {
	return fmt.Sprintf("projects/%s/locations/%s/repositories/%s", project, location, id)
}

// RegistryURI returns a repository's registry_uri, and whether the repository exists.
func (a *Account) RegistryURI(ctx context.Context, project, location, id string) (string, bool, error) {
	repository, err := a.registries.Projects.Locations.Repositories.Get(repositoryName(project, location, id)).Context(ctx).Do()
	if IsNotFound(err) {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	return repository.RegistryUri, true, nil
}
