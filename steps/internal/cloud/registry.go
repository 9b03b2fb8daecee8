package cloud

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
)

// Registry holds images.
type Registry interface {
	// Locate returns an image's final reference, and whether its repository exists.
	Locate(ctx context.Context, image project.Image) (ref string, exists bool, err error)
	// LacksRepository is true only when that is certain.
	LacksRepository(ctx context.Context, repository project.Repository) (bool, error)
	Login(ctx context.Context, repository project.Repository) (registry.Login, error)
	// These are those of package registry.
	Digests(ctx context.Context, ref string, login registry.Login) ([]string, error)
	Holds(ctx context.Context, ref, imageID string, login registry.Login) (bool, error)
	Label(ctx context.Context, ref, label string, login registry.Login) (string, error)
}

// OCI is the part of a Registry that every cloud's answers alike.
type OCI struct{}

// Digests lists what a reference stands for.
func (OCI) Digests(ctx context.Context, ref string, login registry.Login) ([]string, error) {
	return registry.Digests(ctx, ref, login)
}

// Holds reports whether a reference names the image of that ID.
func (OCI) Holds(ctx context.Context, ref, imageID string, login registry.Login) (bool, error) {
	return registry.Holds(ctx, ref, imageID, login)
}

// Label reads one of an image's.
func (OCI) Label(ctx context.Context, ref, label string, login registry.Login) (string, error) {
	return registry.Label(ctx, ref, label, login)
}
