package steps

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"reflect"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/runner"
)

// google is Google Cloud, reached as the provider and the backend reach it.
type google struct {
	provider *gcp.Account
	backend  *gcp.Account // nil unless the backend is gcs
	bucket   string
	prefix   string
}

func (u *up) signInToGoogle(ctx context.Context, t *runner.Task) (*google, error) {
	g := &google{bucket: u.backend.Bucket, prefix: u.backend.Prefix}
	config := gcp.Config{
		Login: gcp.Login(u.provider.Login), Endpoints: gcp.Endpoints(u.provider.Endpoints),
		QuotaProject: u.provider.QuotaProject, Dir: u.rootDir, Hide: t.Hide,
	}
	if config.Endpoints.Storage == "" {
		config.Endpoints.Storage = u.backend.Endpoint // the bucket is made where the backend will look
	}
	var err error
	if g.provider, err = gcp.SignIn(ctx, config); err == nil && u.backend.Type == "gcs" {
		g.backend, err = gcp.SignIn(ctx, gcp.Config{
			Login: gcp.Login(u.backend.Login), Endpoints: gcp.Endpoints{Storage: u.backend.Endpoint}, Dir: u.rootDir, Hide: t.Hide,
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

// identities says who the provider acts as, and who the backend does if that differs.
func (u *up) identities(ctx context.Context, g *google) ([]runner.Fact, error) {
	var facts []runner.Fact
	add := func(label string, account *gcp.Account) error {
		if _, err := account.Token(ctx); err != nil {
			return err
		}
		email := account.Email(ctx)
		if email == "" {
			email = "an account whose name Google does not give"
		}
		facts = append(facts, runner.Fact{Label: label, Value: email, Source: account.Source})
		return nil
	}
	err := add("Acting as", g.provider)
	if err == nil && g.backend != nil && !reflect.DeepEqual(u.provider.Login, u.backend.Login) {
		err = add("State as", g.backend)
	}
	return facts, err
}

func (g *google) exists(ctx context.Context) (bool, error) {
	return g.backend.BucketExists(ctx, g.bucket, g.prefix)
}

// create acts as the provider: the backend's identity often has rights on objects only.
func (g *google) create(ctx context.Context, spec bucketSpec) error {
	return g.provider.CreateStateBucket(ctx, g.bucket, spec.project, spec.location)
}

func (g *google) locate(ctx context.Context, image project.Image) (string, bool, error) {
	repository := image.Repository
	if repository == (project.Repository{}) {
		return image.Ref, true, nil // gcr.io names no repository
	}
	uri, exists, err := g.provider.RegistryURI(ctx, repository.Project, repository.Location, repository.ID)
	if exists && image.FromRegistryURI && uri != "" {
		return image.RefAt(uri), true, nil
	}
	return image.Ref, exists, err
}

func (g *google) login(ctx context.Context) (registry.Login, error) {
	token, err := g.provider.Token(ctx)
	return registry.Login{User: "oauth2accesstoken", Password: token}, err
}

func runName(w project.Workload) gcp.RunName {
	return gcp.RunName{Project: w.Project, Location: w.Location, Name: w.Name}
}

func (g *google) status(ctx context.Context, w project.Workload) (workloadStatus, error) {
	read := g.provider.ServiceStatus
	switch w.Kind {
	case project.Job:
		read = g.provider.JobStatus
	case project.WorkerPool:
		read = g.provider.WorkerPoolStatus
	}
	status, err := read(ctx, runName(w))
	return workloadStatus(status), err
}

func (g *google) redeploy(ctx context.Context, w project.Workload) error {
	return g.provider.NewRevision(ctx, runName(w))
}

func (g *google) access(ctx context.Context, w project.Workload, status workloadStatus) (*bool, string) {
	switch {
	case w.Kind == project.Job:
		return nil, "Run it with:\n" + shellescape.QuoteCommand([]string{
			"gcloud", "run", "jobs", "execute", w.Name, "--region", w.Location, "--project", w.Project,
		})
	case status.URL == "":
		return nil, ""
	case status.Internal:
		return new(false), "Its ingress lets in only traffic from the project's own network or load balancer."
	}
	call := fmt.Sprintf("With roles/run.invoker, call it with:\ncurl -H \"Authorization: Bearer $(gcloud auth print-identity-token)\" %s", shellescape.Quote(status.URL))
	switch public, err := g.provider.IsPublic(ctx, runName(w)); {
	case err != nil:
		return nil, "Its IAM policy could not be read, so it may be private. " + call
	case public:
		return &public, ""
	default:
		return &public, "It is private. " + call
	}
}

func (g *google) apiEnabled(ctx context.Context, project, api string) bool {
	enabled, _ := g.provider.APIEnabled(ctx, project, api) // without a clear yes, waiting would be blind
	return enabled
}
