package steps

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/stall"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// A push is due once the infrastructure is applied. It gets a head start on that
// when an approved apply, still running, shows that its repository is there.

// mayStartEarly is false where a push could overwrite an image, or reach something that serves.
// protectLiveImages and protectPush stand before those.
func (u *up) mayStartEarly(a *artifact) bool {
	return !a.foundAtStart && a.spec.Repository != (project.Repository{}) && !slices.ContainsFunc(u.usersOf(a), func(s *stack) bool {
		return s.seen.live || s.seen.guarded || slices.ContainsFunc(s.images, func(img *image) bool { return img.artifact == a && img.isServed })
	})
}

func (u *up) usersOf(a *artifact) []*stack {
	return slices.DeleteFunc(slices.Clone(u.stacks), func(s *stack) bool {
		return !slices.ContainsFunc(s.images, func(img *image) bool { return img.artifact == a })
	})
}

// hasPushAhead reports whether a push with a head start has yet to end.
func (u *up) hasPushAhead() bool {
	return slices.ContainsFunc(u.artifacts, func(a *artifact) bool { return a.headStart != nil && a.headStart.Load() && !u.ended.has(a.pushID()) })
}

// headStarts has the images to which one apply gives a head start, each with the resources that it still waits for.
type headStarts struct {
	task    *runner.Task
	awaited map[*artifact][]string
}

// planHeadStarts takes an approved plan that is about to be applied.
func (s *stack) planHeadStarts(t *runner.Task, plan *terraform.Plan) (headStarts, error) {
	starts := headStarts{t, map[*artifact][]string{}}
	// Where the check could not read a root's state, only its own plan tells that nothing serves.
	isUnknown := func(user *stack) bool {
		deployed, err := s.workloadsIn(plan.Prior)
		return user.seen.stateErr != nil && (user != s || err != nil || len(deployed) > 0)
	}
	for _, a := range s.artifacts {
		if a.headStart == nil || a.headStart.Load() || !s.mayStartEarly(a) || slices.ContainsFunc(s.usersOf(a), isUnknown) {
			continue
		}
		awaited, known := s.awaitedFor(a, plan)
		if !known {
			continue
		}
		awaited = append(awaited, registrySettings(plan)...)
		for _, user := range s.usersOf(a) {
			if err := user.noteInfrastructure(false); err != nil {
				return starts, err
			}
		}
		starts.awaited[a] = awaited
	}
	return starts, nil
}

// complete notes that the apply is through with a resource.
func (h headStarts) complete(address string) {
	for a, awaited := range h.awaited {
		h.awaited[a] = slices.DeleteFunc(awaited, func(other string) bool { return other == address })
	}
	h.give()
}

func (h headStarts) give() {
	for a, awaited := range h.awaited {
		if len(awaited) == 0 && !a.headStart.Swap(true) {
			h.task.Recheck()
		}
	}
}

// awaitedFor lists the changes after which an image's repository is there to stay. known is false if the plan does not tell.
func (s *stack) awaitedFor(a *artifact, plan *terraform.Plan) (awaited []string, known bool) {
	is := func(kind string, values json.RawMessage) bool { return isRepository(a.spec.Repository, kind, values) }
	isLost := func(change terraform.Change) bool { return change.Destroys() && is(change.Type, change.Before) }
	isMade := func(change terraform.Change) bool {
		return (change.Action == terraform.Create || change.Action == terraform.Update || change.Action == terraform.Replace) && is(change.Type, change.After)
	}
	// The plan may be a part of a larger one, as that for the secrets is.
	approved := slices.Clone(plan.Changes)
	for _, whole := range s.approved {
		approved = append(approved, whole.Changes...)
	}
	if slices.ContainsFunc(approved, isLost) {
		return nil, false
	}
	for _, change := range plan.Changes {
		if isMade(change) {
			awaited = append(awaited, change.Address)
		}
	}
	// Of a plan in several parts, a later one may still change it.
	if slices.ContainsFunc(approved, isMade) || len(s.module.TargetBatches(targetBytes)) > 1 {
		return awaited, len(awaited) > 0
	}
	if i := slices.IndexFunc(plan.Prior.Resources, func(r terraform.Resource) bool { return is(r.Type, r.Values) }); i >= 0 {
		recorded := plan.Prior.Resources[i]
		return nil, !recorded.Tainted && !s.module.Defers(terraform.ConfigAddress(recorded.Address))
	}
	store := s.pushOf(&image{Image: a.spec, artifact: a}).store
	return nil, s == a.owner && (a.spec.Undeclared || (store != nil && store != s && s.ended.has(store.id(applyID))))
}

// registrySettings lists the changes that count only for what is pushed after them, such as replication and scanning.
func registrySettings(plan *terraform.Plan) (addresses []string) {
	for _, change := range plan.Changes {
		var api struct{ Service string }
		scans := change.Type == "google_project_service" && json.Unmarshal(change.After, &api) == nil && api.Service == "containerscanning.googleapis.com"
		if scans || (strings.HasPrefix(change.Type, "aws_ecr_") && strings.HasSuffix(change.Type, "_configuration")) {
			addresses = append(addresses, change.Address)
		}
	}
	return addresses
}

// isRepository reports whether a resource is that repository. Its name must be known; a plan may leave its place to the provider.
func isRepository(wanted project.Repository, kind string, values json.RawMessage) bool {
	var found struct {
		Name, Region, Project, Location string
		ID                              string `json:"repository_id"`
		Account                         string `json:"registry_id"`
	}
	fits := func(value, want string) bool { return value == "" || strings.EqualFold(value, want) }
	switch {
	case kind == "aws_ecr_repository" && wanted.ECR:
		return json.Unmarshal(values, &found) == nil && found.Name == wanted.ID && fits(found.Region, wanted.Location) && fits(found.Account, wanted.Project)
	case kind == "google_artifact_registry_repository" && !wanted.ECR:
		return json.Unmarshal(values, &found) == nil && found.ID == wanted.ID && fits(found.Location, wanted.Location) && fits(found.Project, wanted.Project)
	}
	return false
}

// pushAhead pushes before that is due. What stands in its way may be what the apply is
// still making, such as a grant, so a failure only makes the push wait until it is due.
func (s *stack) pushAhead(ctx context.Context, t *runner.Task, img *image, isDue func(ended) bool) (runner.Outcome, error) {
	// The roots' steps read the artifact meanwhile, so the push works on a copy.
	own := &image{Image: img.spec, artifact: new(*img.artifact)}
	outcome, err := s.pushIfAbsent(ctx, t, own, func() error { return nil }) // nothing serves, or it had no head start
	if err == nil {
		s.turn.Lock()
		defer s.turn.Unlock()
		img.ref, img.digests = own.ref, own.digests
		return outcome, nil
	}
	if ctx.Err() != nil || errors.Is(err, stall.ErrStalled) {
		return runner.Fail(err)
	}
	t.Log(err.Error())
	t.Log("This may lack something that is still being applied. The push is tried again after the infrastructure.")
	if err := s.ended.await(ctx, isDue); err != nil {
		return runner.Fail(err)
	}
	return runner.Fail(runner.ErrRepaired)
}

// infrastructureNote is what the checkpoint keeps of the infrastructure's step.
type infrastructureNote struct {
	Applied bool `json:"applied,omitempty"`
}

// owesInfrastructure holds unless something shows that it was applied. An image in the registry does not, since its push may have had a head start.
func (s *stack) owesInfrastructure() bool {
	isHeldBack := func(r terraform.Resource) bool { return s.module.Defers(terraform.ConfigAddress(r.Address)) }
	return s.split && len(s.module.Deferred) > 0 && !s.seen.live && !s.seen.guarded && !slices.ContainsFunc(s.seen.state.Resources, isHeldBack) &&
		!runner.Recall[infrastructureNote](s.checkpoint, infraID).Applied
}

func (s *stack) noteInfrastructure(applied bool) error {
	if !s.split || runner.Recall[infrastructureNote](s.checkpoint, infraID).Applied == applied || (!applied && s.ended.has(s.id(infraID))) {
		return nil
	}
	return runner.Remember(s.checkpoint, infraID, infrastructureNote{applied})
}

// endings has the steps that have ended well, for a step that has started and must wait after all.
type endings struct {
	mu      sync.Mutex
	ids     []string
	waiters []chan struct{}
}

func (e *endings) add(id string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, waiter := range e.waiters {
		close(waiter)
	}
	e.ids, e.waiters = append(e.ids, id), nil
}

func (e *endings) has(id string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Contains(e.ids, id)
}

func (e *endings) await(ctx context.Context, condition func(ended) bool) error {
	for {
		next := make(chan struct{})
		e.mu.Lock()
		e.waiters = append(e.waiters, next)
		e.mu.Unlock()
		if condition(e.has) {
			return nil
		}
		select {
		case <-next:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
