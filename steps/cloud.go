package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
)

// What differs by cloud. A look at the cloud has three answers: there, absent,
// and unknown, which is an error. Nothing is created or overwritten on unknown.

type stateStore interface {
	exists(ctx context.Context) (bool, error)
	create(ctx context.Context, spec bucketSpec) error
	// workspaces lists those that have state there.
	workspaces(ctx context.Context) ([]string, error)
}

type imageRegistry interface {
	// locate returns an image's final reference, and whether its repository exists.
	locate(ctx context.Context, image project.Image) (ref string, exists bool, err error)
	// lacksRepository is true only when that is certain.
	lacksRepository(ctx context.Context, repository project.Repository) (bool, error)
	login(ctx context.Context) (registry.Login, error)
}

type workloadHost interface {
	status(ctx context.Context, w project.Workload) (workloadStatus, error)
	// images lists the images of a workload's containers. One that is not there has none.
	images(ctx context.Context, w project.Workload) ([]string, error)
	// setImage replaces one container's image, unless that is no longer the one in w.
	setImage(ctx context.Context, w project.Workload, container int, ref string) error
	// redeploy has a service fetch its images again, with no change to its settings.
	redeploy(ctx context.Context, w project.Workload) error
	// access says whether anyone may use a workload, if that is known, and else how to.
	access(ctx context.Context, w project.Workload, status workloadStatus) (public *bool, usage string)
}

type cloud interface {
	imageRegistry
	workloadHost
	token(ctx context.Context) (string, error)
	apiEnabled(ctx context.Context, project, api string) bool
}

type workloadStatus struct {
	Settled  bool
	Ready    bool
	Served   bool // it has been ready at some time
	Problem  string
	URL      string
	Digests  []string // none when the cloud does not name them
	Internal bool
}
