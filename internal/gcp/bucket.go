package gcp

import (
	"context"
	"net/http"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/storage/v1"
)

// An old version of the state expires only when it meets both of these.
const (
	keptDays     = 90
	keptVersions = 10
)

// BucketExists lists objects as the backend does, so it needs no more rights than Terraform.
func (a *Account) BucketExists(ctx context.Context, name, prefix string) (bool, error) {
	api, err := storage.NewService(ctx, a.optionsAt(a.config.Endpoints.Storage)...)
	if err != nil {
		return false, err
	}
	if prefix != "" {
		prefix += "/"
	}
	_, err = api.Objects.List(name).Prefix(prefix).Delimiter("/").MaxResults(1).Context(ctx).Do()
	if hasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return err == nil, err
}

// CreateStateBucket creates a bucket fit for state: versioned and never public.
func (a *Account) CreateStateBucket(ctx context.Context, name, project, location string) error {
	api, err := storage.NewService(ctx, a.optionsAt(a.config.Endpoints.Storage)...)
	if err != nil {
		return err
	}
	_, err = api.Buckets.Insert(project, &storage.Bucket{
		Name: name, Location: location,
		Versioning: &storage.BucketVersioning{Enabled: true},
		IamConfiguration: &storage.BucketIamConfiguration{
			UniformBucketLevelAccess: &storage.BucketIamConfigurationUniformBucketLevelAccess{Enabled: true},
			PublicAccessPrevention:   "enforced",
		},
		Lifecycle: &storage.BucketLifecycle{Rule: []*storage.BucketLifecycleRule{{
			Action: &storage.BucketLifecycleRuleAction{Type: "Delete"},
			Condition: &storage.BucketLifecycleRuleCondition{
				IsLive: googleapi.Bool(false), DaysSinceNoncurrentTime: keptDays, NumNewerVersions: keptVersions,
			},
		}}},
	}).Context(ctx).Do()
	return err
}
