package steps_test

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
)

// fakeGoogle is the real provider but for signing in.
type fakeGoogle struct {
	cloud.Provider
	world *fakeCloud
}

func (p fakeGoogle) SignIn(_ context.Context, t *runner.Task, _ cloud.Root, _ project.Backend) (cloud.Account, error) {
	t.Hide(fakeToken)
	return fakeGoogleAccount{&fakeAccount{fakeCloud: p.world, backendType: "gcs"}}, p.world.try("sign in")
}

type fakeGoogleAccount struct{ *fakeAccount }

var _ interface {
	cloud.BackendWriter
	cloud.ImageSetter
	cloud.SecretStore
} = fakeGoogleAccount{}

func (fakeGoogleAccount) Home() cloud.Home                                     { return cloud.Home{} }
func (fakeGoogleAccount) PlaceBucket(wanted cloud.BucketSpec) cloud.BucketSpec { return wanted }

func (fakeGoogleAccount) NewBackend(root cloud.Root, bucket, prefix, _, _ string) (project.Backend, []byte) {
	return project.BucketBackend(bucket, prefix, root.Inputs), project.BackendFile(bucket, prefix)
}

func (a fakeGoogleAccount) SetImage(_ context.Context, w project.Workload, container int, ref string) error {
	return a.setImage(w.Name, container, ref)
}

func (a fakeGoogleAccount) Secret(_ context.Context, read project.SecretRead) (exists, filled bool, _ error) {
	err := a.look("find secret "+read.Name, func() {
		exists = a.objects[[2]string{"google_secret_manager_secret", "projects/" + read.Project + "/secrets/" + read.Name}] != nil
		filled = len(a.secrets[read.Name]) > 0
	})
	return exists, filled, err
}

func (a fakeGoogleAccount) FillSecret(_ context.Context, read project.SecretRead, value []byte) error {
	return a.change("fill "+read.Name, func() error {
		a.secrets[read.Name] = append(a.secrets[read.Name], string(value))
		return nil
	})
}

func (fakeGoogleAccount) SecretCommand(read project.SecretRead, _ bool) string {
	return "gcloud secrets versions add " + read.Name
}
