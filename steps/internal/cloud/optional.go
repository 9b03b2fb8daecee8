package cloud

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// What only some clouds can do. The first three are a StateStore's, and the others an Account's.

// Protector gives a new bucket the safeguards that Create could not, and lists those that the store lacks.
type Protector interface {
	Protect(ctx context.Context, spec BucketSpec) (unsupported []string, err error)
}

// LockTabler keeps locks in a table, where the backend names one.
type LockTabler interface {
	TableExists(ctx context.Context) (bool, error)
	CreateTable(ctx context.Context) error
}

// LockExplainer rewords a denial, if that is about the lock of a state that has been read.
type LockExplainer interface {
	ExplainLock(failure *runner.Failure)
}

// BackendWriter returns a new backend in one of its buckets, and the file that declares it.
type BackendWriter interface {
	NewBackend(root Root, bucket, place, location, terraformVersion string) (project.Backend, []byte)
}

// APIEnabler has APIs that are off until somebody enables them.
type APIEnabler interface {
	// DisabledAPIs are those that its checks have found to be needed, and that nothing enables.
	DisabledAPIs() []APIs
	EnableAPIs(ctx context.Context, apis APIs) error
}

// APIs are some of one project's.
type APIs struct {
	Project string
	Names   []string
}

// SecretStore holds the secrets that workloads read.
type SecretStore interface {
	Secret(ctx context.Context, read project.SecretRead) (exists, filled bool, err error)
	FillSecret(ctx context.Context, read project.SecretRead, value []byte) error
	// SecretCommand is how the user gives it a value, and creates it unless it exists.
	SecretCommand(read project.SecretRead, exists bool) string
}

// ImageSetter replaces one container's image past Terraform, unless that is no longer the one in w.
type ImageSetter interface {
	SetImage(ctx context.Context, w project.Workload, container int, ref string) error
}

// OrphanFinder looks by their values for objects whose IDs the cloud makes up.
type OrphanFinder interface {
	CanFind(resourceType string) bool
	// IsParent holds for what holds such objects, as a network does.
	IsParent(resourceType string) bool
	Candidates(ctx context.Context, resourceType string, planned json.RawMessage) ([]Candidate, error)
}

// Candidate is an object that a create, whose answer was lost, may have made.
type Candidate struct {
	ID        string    // as the id attribute in a state
	Parent    string    // the ID of what holds it, or ""
	Created   time.Time // zero where the cloud does not tell
	Exclusive bool      // the cloud allows only one object with the planned values
	Caveat    string    // what speaks against importing it, as the rest of a sentence that begins with its ID
}

// RepositoryEmptier has repositories that cannot be deleted while they hold images.
type RepositoryEmptier interface {
	ImageDigests(ctx context.Context, repository project.Repository) ([]string, error)
	DeleteImages(ctx context.Context, repository project.Repository, digests []string) error
}

// ServiceDeleter has clusters, whose services may be in no state.
type ServiceDeleter interface {
	Services(ctx context.Context, region, cluster string) ([]string, error)
	HasService(ctx context.Context, w project.Workload) (bool, error)
	// ServiceRestsOn lists the IDs of what a service uses. It is empty if there is no such service.
	ServiceRestsOn(ctx context.Context, w project.Workload) ([]string, error)
	DeleteService(ctx context.Context, w project.Workload) error
}
