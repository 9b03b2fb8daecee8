// Package google is Google Cloud: signing in, Cloud Storage, Artifact Registry, Cloud Run, and their checks.
package google

import (
	"context"
	"errors"
	"os/exec"
	"sync"

	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
)

// New returns the cloud for one run.
func New() cloud.Provider { return &provider{} }

type provider struct {
	usesDefault sync.Map // by a root's folder: whether gcloud's login would renew its credentials
}

func (*provider) Terms() cloud.Terms {
	return cloud.Terms{
		Name: "Google Cloud", ProviderName: "Google", Home: "project", Backend: "gcs",
		Reference: "REGION-docker.pkg.dev/PROJECT/REPOSITORY/IMAGE:TAG",
		Workload:  "Cloud Run workload", AnyWorkload: "Cloud Run workload",
		Registry: "Artifact Registry", Secrets: "Secret Manager",
		SettingHelp: "The ID, not the name: see https://console.cloud.google.com/projectselector2",
		Redeploy:    "Start a new revision?",
		NoRepository: runner.Failure{
			ID:  "ar-repo-missing",
			Fix: "Make the image's region, project and repository match a google_artifact_registry_repository, or create that repository first.",
		},
		ShownLate: runner.Failure{
			ID: "missing-project", Fix: "Pass --project ID, or add a google provider block that names the project.",
			Summary: "The modules that init has downloaded deploy to Google Cloud, and the root names no Google project.",
		},
		AlreadyExists: "gcp-already-exists", MayReadBucketKey: "storage.buckets.get",
		OnePlatform: true,
	}
}

func (*provider) TerraformEnv(cloud.Root) map[string]string { return nil }
func (*provider) Warnings(cloud.Root) []runner.Failure      { return nil }
func (*provider) Situate(cloud.Root, *diagnose.Situation)   {}

func (p *provider) Relogin(root cloud.Root, failureID string) *cloud.Login {
	login := &cloud.Login{Command: []string{"gcloud", "auth", "application-default", "login"}}
	if usesDefault, _ := p.usesDefault.Load(root.Dir); failureID == "gcp-adc-expired" && usesDefault == true {
		login.Expired = "Your Google Cloud credentials have expired."
	} else if failureID != "gcp-no-credentials" {
		return nil
	}
	return login
}

func (p *provider) SignIn(ctx context.Context, t *runner.Task, root cloud.Root, backend project.Backend) (cloud.Account, error) {
	g := &account{root: root}
	config := gcp.Config{
		Login: gcp.Login(root.Provider.Login), Endpoints: gcp.Endpoints(root.Provider.Endpoints),
		QuotaProject: root.Provider.QuotaProject, Dir: root.Dir, Hide: t.Hide,
	}
	if root.Provider.Project == "" && backend.Type == "gcs" {
		config.Login = gcp.Login(backend.Login) // only its state is in Google Cloud
	}
	if config.Endpoints.Storage == "" {
		config.Endpoints.Storage = backend.Endpoint // the bucket is made where the backend will look
	}
	var err error
	if g.provider, err = gcp.SignIn(ctx, config); err == nil && backend.Type == "gcs" {
		g.backend, err = gcp.SignIn(ctx, gcp.Config{
			Login: gcp.Login(backend.Login), Endpoints: gcp.Endpoints{Storage: backend.Endpoint}, Dir: root.Dir, Hide: t.Hide,
		})
	}
	switch {
	case errors.Is(err, gcp.ErrNoCredentials):
		return nil, &runner.Failure{ID: "gcp-no-credentials", Summary: "No Google Cloud credentials were found.", Fix: howToSignIn(), NeedsInput: true}
	case err != nil:
		return nil, &runner.Failure{
			ID: "gcp-bad-credentials", Summary: "The Google Cloud credentials cannot be used.", Detail: err.Error(),
			Fix: "Correct or remove that setting. " + howToSignIn(), NeedsInput: true,
		}
	}
	p.usesDefault.Store(root.Dir, g.provider.UsesDefaultLogin() || (g.backend != nil && g.backend.UsesDefaultLogin()))
	return g, nil
}

func howToSignIn() string {
	const withKey = "set GOOGLE_APPLICATION_CREDENTIALS to the path of a service account key"
	if _, err := exec.LookPath("gcloud"); err == nil {
		return "Sign in with: gcloud auth application-default login\n(gcloud auth login is not enough for Terraform.) Or " + withKey + "."
	}
	return "Install gcloud from https://cloud.google.com/sdk/docs/install and sign in with: gcloud auth application-default login\n" +
		"Without gcloud, " + withKey + ", made at https://console.cloud.google.com/iam-admin/serviceaccounts"
}
