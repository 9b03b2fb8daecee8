package steps

import (
	"cmp"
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
}

func (s *stack) signInToGoogle(ctx context.Context, t *runner.Task) (*google, error) {
	return s.signInWith(ctx, t, s.backend)
}

func (s *stack) signInWith(ctx context.Context, t *runner.Task, backend project.Backend) (*google, error) {
	g := &google{}
	config := gcp.Config{
		Login: gcp.Login(s.provider.Login), Endpoints: gcp.Endpoints(s.provider.Endpoints),
		QuotaProject: s.provider.QuotaProject, Dir: s.dir, Hide: t.Hide,
	}
	if config.Endpoints.Storage == "" {
		config.Endpoints.Storage = backend.Endpoint // the bucket is made where the backend will look
	}
	var err error
	if g.provider, err = gcp.SignIn(ctx, config); err == nil && backend.Type == "gcs" {
		g.backend, err = gcp.SignIn(ctx, gcp.Config{
			Login: gcp.Login(backend.Login), Endpoints: gcp.Endpoints{Storage: backend.Endpoint}, Dir: s.dir, Hide: t.Hide,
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
func (s *stack) identities(ctx context.Context, g *google) ([]runner.Fact, error) {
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
	if err == nil && g.backend != nil && !reflect.DeepEqual(s.provider.Login, s.backend.Login) {
		err = add("State as", g.backend)
	}
	return facts, err
}

// bucket is a gcs backend's place.
type bucket struct {
	*google
	name, prefix string
}

func (g *google) at(backend project.Backend) bucket { return bucket{g, backend.Bucket, backend.Prefix} }

// reader is the backend's identity, where there is one.
func (b bucket) reader() *gcp.Account { return cmp.Or(b.backend, b.provider) }

func (b bucket) exists(ctx context.Context) (bool, error) {
	return b.reader().BucketExists(ctx, b.name, b.prefix)
}

func (b bucket) workspaces(ctx context.Context) ([]string, error) {
	return b.reader().Workspaces(ctx, b.name, b.prefix)
}

// create acts as the provider: the backend's identity often has rights on objects only.
func (b bucket) create(ctx context.Context, spec bucketSpec) error {
	if spec.declared == nil {
		return b.provider.CreateStateBucket(ctx, b.name, spec.project.value, spec.location.value)
	}
	settings := gcp.BucketSettings(spec.declared.Settings)
	settings.Project, settings.Location = spec.project.value, spec.location.value
	return b.provider.CreateBucket(ctx, settings)
}

// lacksRepository takes a project without the API to have no repository.
func (g *google) lacksRepository(ctx context.Context, repository project.Repository) (bool, error) {
	_, exists, err := g.provider.RegistryURI(ctx, repository.Project, repository.Location, repository.ID)
	if gcp.IsAPIDisabled(err) {
		return true, nil
	}
	return !exists && err == nil, err
}

func (g *google) token(ctx context.Context) (string, error) { return g.provider.Token(ctx) }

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

func (g *google) images(ctx context.Context, w project.Workload) ([]string, error) {
	images, err := g.provider.Images(ctx, gcp.RunKind(w.Kind), runName(w))
	if gcp.IsAPIDisabled(err) {
		return nil, nil
	}
	return images, err
}

func (g *google) setImage(ctx context.Context, w project.Workload, container int, ref string) error {
	return g.provider.SetImage(ctx, gcp.RunKind(w.Kind), runName(w), container, w.Images[container], ref)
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
