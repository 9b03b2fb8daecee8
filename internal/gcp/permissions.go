package gcp

import (
	"context"
	"net/http"
	"slices"

	"google.golang.org/api/artifactregistry/v1"
	"google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/iam/v1"

	"github.com/tfhatch/tfhatch/internal/lists"
)

const (
	mostPermissions = 100 // in one request
	// After so many rejections with no sign that a permission caused them, the request itself is at fault.
	mostBlindRejections = 16
)

// permissionTest returns those of the permissions that the account holds on one resource.
type permissionTest func(permissions []string) (held []string, err error)

// missing keeps the order given. A permission that does not apply to the resource is not missing.
// It fails the whole request, at times without being named, so a batch is halved until it is alone.
func (test permissionTest) missing(permissions []string) ([]string, error) {
	var missing []string
	batches := slices.Collect(slices.Chunk(lists.Distinct(permissions), mostPermissions))
	understood := false // the API has answered, or has named a permission as its reason
	for asked := 1; len(batches) > 0; asked++ {
		batch := batches[0]
		batches = batches[1:]
		held, err := test(batch)
		if err == nil {
			missing, understood = append(missing, lists.Without(batch, held)...), true
			continue
		}
		if half := len(batch) / 2; half > 0 {
			batches = slices.Insert(batches, 0, batch[:half], batch[half:])
		}
		understood = understood || mentions(err, batch...)
		rejected := hasStatus(err, http.StatusBadRequest) && !IsQuotaProjectDenied(err)
		if !rejected || !understood && (asked == mostBlindRejections || len(batches) == 0) {
			return nil, err
		}
	}
	return missing, nil
}

// MissingOnProject returns the permissions that the account lacks on a project as
// a whole. It may still hold them on single resources.
func (a *Account) MissingOnProject(ctx context.Context, project string, permissions []string) ([]string, error) {
	return permissionTest(func(batch []string) ([]string, error) {
		answer, err := a.projects.Projects.TestIamPermissions(project, &cloudresourcemanager.TestIamPermissionsRequest{Permissions: batch}).Context(ctx).Do()
		if err != nil {
			return nil, err
		}
		return answer.Permissions, nil
	}).missing(permissions)
}

// MissingOnBucket returns the permissions that the account lacks on a bucket.
func (a *Account) MissingOnBucket(ctx context.Context, bucket string, permissions []string) ([]string, error) {
	return permissionTest(func(batch []string) ([]string, error) {
		answer, err := a.storage.Buckets.TestIamPermissions(bucket, batch).Context(ctx).Do()
		if err != nil {
			return nil, err
		}
		return answer.Permissions, nil
	}).missing(permissions)
}

// MissingOnRepository returns the permissions that the account lacks on a
// repository. On one that does not exist, that may be all of them, with no error.
func (a *Account) MissingOnRepository(ctx context.Context, project, location, id string, permissions []string) ([]string, error) {
	return permissionTest(func(batch []string) ([]string, error) {
		request := &artifactregistry.TestIamPermissionsRequest{Permissions: batch}
		answer, err := a.registries.Projects.Locations.Repositories.TestIamPermissions(repositoryName(project, location, id), request).Context(ctx).Do()
		if err != nil {
			return nil, err
		}
		return answer.Permissions, nil
	}).missing(permissions)
}

// MissingOnServiceAccount returns the permissions that the account lacks on a service account.
func (a *Account) MissingOnServiceAccount(ctx context.Context, email string, permissions []string) ([]string, error) {
	return permissionTest(func(batch []string) ([]string, error) {
		request := &iam.TestIamPermissionsRequest{Permissions: batch}
		answer, err := a.iam.Projects.ServiceAccounts.TestIamPermissions("projects/-/serviceAccounts/"+email, request).Context(ctx).Do()
		if err != nil {
			return nil, err
		}
		return answer.Permissions, nil
	}).missing(permissions)
}
