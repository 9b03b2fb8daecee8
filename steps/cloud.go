package steps

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// What differs by cloud. A look at the cloud has three answers: there, absent,
// and unknown, which is an error. Nothing is created or overwritten on unknown.

type stateStore interface {
	exists(ctx context.Context) (bool, error)
	create(ctx context.Context, spec bucketSpec) error
	// protect gives a new bucket the safeguards that create could not, and lists those that the store lacks.
	protect(ctx context.Context, spec bucketSpec) (unsupported []string, err error)
	// workspaces lists those that have state there.
	workspaces(ctx context.Context) ([]string, error)
	// defaultKey names the KMS key with which the bucket encrypts, or returns "".
	defaultKey(ctx context.Context) (string, error)
	// state and lock read what Terraform has stored for a workspace, without Terraform.
	state(ctx context.Context, workspace string) (terraform.Snapshot, error)
	lock(ctx context.Context, workspace string) (lock terraform.Lock, held bool, err error)
	// unlock releases the lock of this ID and no other. force-unlock fails where there is no state yet.
	unlock(ctx context.Context, workspace, id string) error
}

type imageRegistry interface {
	// locate returns an image's final reference, and whether its repository exists.
	locate(ctx context.Context, image project.Image) (ref string, exists bool, err error)
	// lacksRepository is true only when that is certain.
	lacksRepository(ctx context.Context, repository project.Repository) (bool, error)
	login(ctx context.Context, repository project.Repository) (registry.Login, error)
}

type workloadHost interface {
	status(ctx context.Context, w project.Workload) (workloadStatus, error)
	// images lists the images of a workload's containers. One that is not there has none.
	images(ctx context.Context, w project.Workload) ([]string, error)
	// lookAhead has status, images and access ready for whoever asks next.
	lookAhead(ctx context.Context, w project.Workload)
	// redeploy has a service fetch its images again, with no change to its settings.
	redeploy(ctx context.Context, w project.Workload) error
	// lastLog returns the last lines that a service's latest revision has logged.
	lastLog(ctx context.Context, w project.Workload, lines int) ([]string, error)
	// access says whether anyone may use a workload, if that is known, and else how to.
	access(ctx context.Context, w project.Workload, status workloadStatus) (public *bool, usage string)
}

type cloud interface {
	imageRegistry
	workloadHost
	// storeAt is nil for a backend of another kind than this cloud's.
	storeAt(backend project.Backend) stateStore
	// now is by the cloud's clock.
	now() time.Time
	renewable() bool
	renew()
	// These are sharing's.
	isSharing() bool
	forgetAnswers()
	stopSharing()
}

type workloadStatus struct {
	Settled  bool
	Ready    bool
	Served   bool // it has been ready at some time
	Problem  string
	URL      string
	Digests  []string // none when the cloud does not name them
	Internal bool
	// Only AWS tells these.
	Idle   bool // it is to run no task
	Public *bool
	Events []string
}

// cloudKind is the cloud to which tfhatch signs in for the root.
func (s *stack) cloudKind() project.Cloud {
	switch s.cloud.(type) { // whatever init has downloaded since
	case *otherCloud:
		return project.Other
	case *google:
		return project.Google
	}
	var own, run project.Cloud
	if s.root != nil {
		own = s.root.Cloud
	}
	if s.main != nil && s.main.root != nil {
		run = s.main.root.Cloud
	}
	return project.CloudFor(own, run, s.isUnit() || (s.root != nil && s.root.Providers.Untold && s.root.Providers.Cloud() == ""))
}

// isAppliedAsItIs holds for a root whose resources are neither Google's nor AWS's, wherever its state is.
func (s *stack) isAppliedAsItIs() bool {
	return s.cloudKind() == project.Other || s.root.KeepsOnlyStateIn(s.cloudKind())
}

// cloudName is the cloud of the root's resources, as inspect --json has it.
func (s *stack) cloudName() string {
	switch {
	case !s.isAppliedAsItIs():
		return string(s.cloudKind())
	case s.root.Providers.Cloud() == "Azure":
		return "azure"
	}
	return string(project.Other)
}

// describeProviders names a root's cloud if it is a known one, and else its providers.
func describeProviders(p project.Providers) string {
	switch names := slices.DeleteFunc(slices.Clone(p.Names), func(name string) bool { return name == "terraform" }); {
	case p.Cloud() != "":
		return p.Cloud()
	case len(p.Names) == 0:
		return "no provider that its files name"
	case len(names) == 0:
		return "Terraform's built-in provider"
	case len(names) == 1:
		return "the provider " + names[0]
	default:
		return "the providers " + some(names)
	}
}

// home says where the root acts.
func (s *stack) home() string {
	if s.provider.Project == "" && s.isAppliedAsItIs() {
		return "no project or account is needed"
	}
	return s.homeWord() + " " + cmp.Or(s.provider.Project, "unknown")
}

// homeWord is what the root's cloud calls the place that holds its resources.
func (s *stack) homeWord() string {
	if s.cloudKind() == project.AWS {
		return "account"
	}
	return "project"
}

// hasStore holds for a backend whose bucket tfhatch sees to: one in the root's own cloud.
func (s *stack) hasStore() bool { return s.backend.Type == s.storeType() }

func (s *stack) storeType() string {
	if s.cloudKind() == project.AWS {
		return "s3"
	}
	return "gcs"
}

// signIn reaches the root's cloud as its provider and that backend do.
func (s *stack) signIn(ctx context.Context, t *runner.Task, backend project.Backend) (cloud, error) {
	switch s.cloudKind() {
	case project.AWS:
		return s.signInToAWS(ctx, t, backend)
	case project.Google:
		return s.signInToGoogle(ctx, t, backend)
	}
	return &otherCloud{}, nil
}
