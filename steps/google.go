package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/sourcegraph/conc"

	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// google is Google Cloud, reached as the provider and the backend reach it.
type google struct {
	provider *gcp.Account
	backend  *gcp.Account // nil unless the backend is gcs

	sharing
	statuses     looks[runWorkload, gcp.RunStatus]
	templates    looks[runWorkload, []string]
	policies     looks[gcp.RunName, bool]
	repositories looks[project.Repository, foundRepository]
}

type runWorkload struct {
	kind gcp.RunKind
	name gcp.RunName
}

type foundRepository struct {
	uri    string
	exists bool
}

// bucket is a gcs backend's place.
type bucket struct {
	*google
	name, prefix string
}

func (g *google) at(backend project.Backend) bucket { return bucket{g, backend.Bucket, backend.Prefix} }

func (g *google) storeAt(backend project.Backend) stateStore {
	if backend.Type != "gcs" {
		return nil
	}
	return g.at(backend)
}

// reader is the backend's identity, where there is one.
func (b bucket) reader() *gcp.Account { return cmp.Or(b.backend, b.provider) }

func (b bucket) exists(ctx context.Context) (bool, error) {
	return b.reader().BucketExists(ctx, b.name, b.prefix)
}

func (b bucket) workspaces(ctx context.Context) ([]string, error) {
	return b.reader().Workspaces(ctx, b.name, b.prefix)
}

func (b bucket) defaultKey(ctx context.Context) (string, error) {
	return b.reader().BucketKey(ctx, b.name)
}

func (b bucket) state(ctx context.Context, workspace string) (terraform.Snapshot, error) {
	stored, err := b.reader().ReadState(ctx, b.name, b.prefix, workspace)
	if err != nil {
		return terraform.Snapshot{}, err
	}
	return terraform.ParseSnapshot(stored)
}

// lock gives the object's generation as the ID, as the backend does.
func (b bucket) lock(ctx context.Context, workspace string) (terraform.Lock, bool, error) {
	stored, generation, err := b.reader().ReadLock(ctx, b.name, b.prefix, workspace)
	lock := terraform.ParseLock(stored)
	lock.ID = strconv.FormatInt(generation, 10)
	return lock, generation != 0, err
}

func (b bucket) unlock(ctx context.Context, workspace, id string) error {
	generation, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return fmt.Errorf("the lock's ID %q is no generation", id)
	}
	return b.reader().DeleteLock(ctx, b.name, b.prefix, workspace, generation)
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

// protect has nothing to add: one request creates the bucket with all its settings.
func (bucket) protect(context.Context, bucketSpec) ([]string, error) { return nil, nil }

// lacksRepository takes a project without the API to have no repository.
func (g *google) lacksRepository(ctx context.Context, repository project.Repository) (bool, error) {
	_, exists, err := g.registryURI(ctx, repository)
	if gcp.IsAPIDisabled(err) {
		return true, nil
	}
	return !exists && err == nil, err
}

func (g *google) registryURI(ctx context.Context, repository project.Repository) (uri string, exists bool, err error) {
	found, err := g.repositories.get(&g.sharing, repository, func(found foundRepository) bool { return found.exists }, func() (foundRepository, error) {
		uri, exists, err := g.provider.RegistryURI(ctx, repository.Project, repository.Location, repository.ID)
		return foundRepository{uri, exists}, err
	})
	return found.uri, found.exists, err
}

func (g *google) token(ctx context.Context) (string, error) { return g.provider.Token(ctx) }

func (g *google) locate(ctx context.Context, image project.Image) (string, bool, error) {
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

func (g *google) login(ctx context.Context, _ project.Repository) (registry.Login, error) {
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
	status, err := g.statuses.get(&g.sharing, runWorkload{gcp.RunKind(w.Kind), runName(w)},
		func(status gcp.RunStatus) bool { return status.Settled }, func() (gcp.RunStatus, error) { return read(ctx, runName(w)) })
	return workloadStatus{
		Settled: status.Settled, Ready: status.Ready, Served: status.Served, Problem: status.Problem, URL: status.URL, Digests: status.Digests, Internal: status.Internal,
	}, err
}

func (g *google) images(ctx context.Context, w project.Workload) ([]string, error) {
	images, err := g.templates.get(&g.sharing, runWorkload{gcp.RunKind(w.Kind), runName(w)}, always, func() ([]string, error) {
		images, err := g.provider.Images(ctx, gcp.RunKind(w.Kind), runName(w))
		if gcp.IsAPIDisabled(err) {
			return nil, nil
		}
		return images, err
	})
	return slices.Clone(images), err
}

func (g *google) isPublic(ctx context.Context, w project.Workload) (bool, error) {
	return g.policies.get(&g.sharing, runName(w), always, func() (bool, error) { return g.provider.IsPublic(ctx, runName(w)) })
}

func (g *google) lookAhead(ctx context.Context, w project.Workload) {
	var group conc.WaitGroup
	group.Go(func() { _, _ = g.status(ctx, w) })
	group.Go(func() { _, _ = g.images(ctx, w) })
	if w.Kind.FetchesImage() {
		group.Go(func() { _, _ = g.isPublic(ctx, w) })
	}
	group.Wait()
}

// setImage replaces one container's image, unless that is no longer the one in w.
func (g *google) setImage(ctx context.Context, w project.Workload, container int, ref string) error {
	return g.provider.SetImage(ctx, gcp.RunKind(w.Kind), runName(w), container, w.Images[container], ref)
}

func (g *google) redeploy(ctx context.Context, w project.Workload) error {
	return g.provider.NewRevision(ctx, runName(w))
}

func (g *google) access(ctx context.Context, w project.Workload, status workloadStatus) (*bool, string) {
	switch {
	case w.Kind == project.Job:
		return nil, "Run it with:\n" + command("gcloud", "run", "jobs", "execute", w.Name, "--region", w.Location, "--project", w.Project)
	case status.URL == "":
		return nil, ""
	case status.Internal:
		return new(false), "Its ingress lets in only traffic from the project's own network or load balancer."
	}
	call := fmt.Sprintf("With roles/run.invoker, call it with:\ncurl -H \"Authorization: Bearer $(gcloud auth print-identity-token)\" %s", shellescape.Quote(status.URL))
	switch public, err := g.isPublic(ctx, w); {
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

func (g *google) enableAPIs(ctx context.Context, project string, apis []string) error {
	return g.provider.EnableAPIs(ctx, project, apis)
}

func (g *google) lastLog(ctx context.Context, w project.Workload, lines int) ([]string, error) {
	return g.provider.RevisionLog(ctx, runName(w), lines)
}

func (g *google) secret(ctx context.Context, read project.SecretRead) (exists, filled bool, err error) {
	state, err := g.provider.Secret(ctx, read.Project, read.Name, read.Version)
	return state != gcp.SecretAbsent, state == gcp.SecretFilled, err
}

func (g *google) fillSecret(ctx context.Context, read project.SecretRead, value []byte) error {
	_, err := g.provider.AddSecretVersion(ctx, read.Project, read.Name, value)
	return err
}

func (g *google) now() time.Time  { return g.provider.Now() }
func (g *google) renewable() bool { return g.provider.Renewable() }

func (g *google) renew() {
	g.provider.Renew()
	if g.backend != nil {
		g.backend.Renew()
	}
}
