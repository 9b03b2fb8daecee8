package gcp

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"google.golang.org/api/run/v2"
)

const takeUpInterval = 500 * time.Millisecond

// SetImage replaces one container's image, unless somebody else has replaced it
// first. The other settings stay as they are, so Terraform sees no drift in
// them. Whether the image works shows in the workload's status.
func (a *Account) SetImage(ctx context.Context, kind RunKind, name RunName, container int, from, to string) error {
	w, err := a.readWorkload(ctx, kind, name)
	if err != nil {
		return err
	}
	switch images := w.images(); {
	case container < 0 || container >= len(images):
		return fmt.Errorf("the %s %s has no container at index %d", kind, name.Name, container)
	case images[container] == to:
		return nil
	case images[container] != from:
		return fmt.Errorf("the %s %s now has the image %s, not %s, so it was left alone", kind, name.Name, images[container], from)
	}
	w.containers()[container]["image"] = to
	return a.rollOut(ctx, w, name, "")
}

// NewRevision has a service resolve its images again. Its settings stay as
// they are, so Terraform sees no drift.
func (a *Account) NewRevision(ctx context.Context, name RunName) error {
	w, err := a.readWorkload(ctx, Service, name)
	if err != nil {
		return err
	}
	return a.rollOut(ctx, w, name, "?forceNewRevision=true")
}

// rollOut sends a workload back, with the etag that it came with. It returns
// once the workload's status is no longer that of the generation before.
func (a *Account) rollOut(ctx context.Context, w workload, name RunName, query string) error {
	// A revision's name can be used only once. Without one, Cloud Run makes one up.
	delete(w.template(), "revision")
	var operation run.GoogleLongrunningOperation
	if err := a.callRun(ctx, http.MethodPatch, w.kind.path(name)+query, w.fields, &operation); err != nil {
		return err
	}
	for !operation.Done {
		now, err := a.readWorkload(ctx, w.kind, name)
		if err != nil || now.hasMovedOnFrom(w) {
			return err
		}
		select {
		case <-time.After(takeUpInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
		// A quick failure may leave no trace in the generations.
		if err := a.callRun(ctx, http.MethodGet, operation.Name, nil, &operation); err != nil {
			return err
		}
	}
	return nil
}

// hasMovedOnFrom reports whether Cloud Run is working on a later generation, or has finished one.
func (w workload) hasMovedOnFrom(before workload) bool {
	generation, _ := w.fields["generation"].(string)
	return generation != before.fields["generation"] && (w.fields["reconciling"] == true || w.fields["observedGeneration"] == generation)
}
