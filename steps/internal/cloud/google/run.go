package google

import (
	"context"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/sourcegraph/conc"

	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

type runWorkload struct {
	kind gcp.RunKind
	name gcp.RunName
}

func runName(w project.Workload) gcp.RunName {
	return gcp.RunName{Project: w.Project, Location: w.Location, Name: w.Name}
}

func (g *account) Status(ctx context.Context, w project.Workload) (cloud.Status, error) {
	read := g.provider.ServiceStatus
	switch w.Kind {
	case project.Job:
		read = g.provider.JobStatus
	case project.WorkerPool:
		read = g.provider.WorkerPoolStatus
	}
	status, err := g.statuses.Get(&g.Cache, runWorkload{gcp.RunKind(w.Kind), runName(w)},
		func(status gcp.RunStatus) bool { return status.Settled }, func() (gcp.RunStatus, error) { return read(ctx, runName(w)) })
	return cloud.Status{
		Settled: status.Settled, Ready: status.Ready, Served: status.Served, Problem: status.Problem, URL: status.URL, Digests: status.Digests, Internal: status.Internal,
	}, err
}

func (g *account) Images(ctx context.Context, w project.Workload) ([]string, error) {
	images, err := g.templates.Get(&g.Cache, runWorkload{gcp.RunKind(w.Kind), runName(w)}, cloud.Always, func() ([]string, error) {
		images, err := g.provider.Images(ctx, gcp.RunKind(w.Kind), runName(w))
		if gcp.IsAPIDisabled(err) {
			return nil, nil
		}
		return images, err
	})
	return slices.Clone(images), err
}

func (g *account) isPublic(ctx context.Context, w project.Workload) (bool, error) {
	return g.policies.Get(&g.Cache, runName(w), cloud.Always, func() (bool, error) { return g.provider.IsPublic(ctx, runName(w)) })
}

func (g *account) Prefetch(ctx context.Context, w project.Workload) {
	var group conc.WaitGroup
	group.Go(func() { _, _ = g.Status(ctx, w) })
	group.Go(func() { _, _ = g.Images(ctx, w) })
	if w.Kind.FetchesImage() {
		group.Go(func() { _, _ = g.isPublic(ctx, w) })
	}
	group.Wait()
}

// SetImage replaces one container's image, unless that is no longer the one in w.
func (g *account) SetImage(ctx context.Context, w project.Workload, container int, ref string) error {
	return g.provider.SetImage(ctx, gcp.RunKind(w.Kind), runName(w), container, w.Images[container], ref)
}

func (g *account) Redeploy(ctx context.Context, w project.Workload) error {
	return g.provider.NewRevision(ctx, runName(w))
}

func (g *account) Access(ctx context.Context, w project.Workload, status cloud.Status) (*bool, string) {
	switch {
	case w.Kind == project.Job:
		return nil, "Run it with:\n" + prose.Command("gcloud", "run", "jobs", "execute", w.Name, "--region", w.Location, "--project", w.Project)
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

func (g *account) LastLog(ctx context.Context, w project.Workload, lines int) ([]string, error) {
	return g.provider.RevisionLog(ctx, runName(w), lines)
}
