package steps

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// The roots that stay, and that use one that goes.

// usersAmong lists the roots that need more of this one than the state bucket, which stays anyway.
func (s *stack) usersAmong(others []*stack) []*stack {
	return slices.DeleteFunc(slices.Clone(others), func(other *stack) bool {
		uses := other.root.PullsFrom(s.root) ||
			slices.ContainsFunc(other.root.Needs(s.root), func(link project.Link) bool { return link.Kind != project.UsesBucket }) ||
			(other.isUnit() && slices.ContainsFunc(other.root.Unit.Dependencies, func(on project.Dependency) bool { return on.Dir == s.dir }))
		return !uses || other.dir == s.dir
	})
}

func foldersOf(stacks []*stack) (folders []string) {
	for _, s := range stacks {
		folders = append(folders, s.shown(s.dir))
	}
	return folders
}

// lookForUsers stops at one that is deployed. It would break, and without the outputs that it reads, it could not be destroyed either.
func (d *down) lookForUsers(ctx context.Context, t *runner.Task, r *removal) *runner.Failure {
	if len(deletions(r.plan)) == 0 {
		return nil
	}
	var deployed []*stack
	for _, user := range r.usersAmong(d.staying) {
		if isDeployed, err := r.isUsedBy(ctx, user); isDeployed {
			deployed = append(deployed, user)
		} else if err != nil {
			t.Warn("%s is used by %s, which stays. It is not known whether that is deployed: %s", d.shown(r.dir), d.shown(user.dir), firstLine(err.Error()))
		}
	}
	if len(deployed) == 0 {
		return nil
	}
	first := deployed[0].dir
	if deployed[0].isUnit() {
		first = d.environmentOf(first)
	}
	return &runner.Failure{
		ID: "down-in-use", Summary: d.shown(r.dir) + " is used by " + some(foldersOf(deployed)) + ", which is deployed and would stay.",
		Fix: "Take that down first: " + command("tfhatch", "down", "--root", d.shown(first)),
	}
}

// environmentOf is the folder with which --root names a unit's environment.
func (u *up) environmentOf(unitDir string) string {
	for _, dir := range u.all {
		places, _, _ := u.unitsIn(dir)
		for _, place := range places {
			if place.Dir == unitDir {
				return dir
			}
		}
	}
	return unitDir
}

// isUsedBy goes by the user's states. Of one that does not tell what it uses, the workspace's name has to, unless this root has only one.
func (r *removal) isUsedBy(ctx context.Context, user *stack) (bool, error) {
	deployed, err := r.deploymentsOf(ctx, user)
	isOnlyOne, links := !r.mayHaveTwins(ctx), stateLinks(user, r.stack)
	for workspace, stored := range deployed {
		read := workspacesRead(stored, links)
		isTold := len(read) > 0 && !user.root.PullsFrom(r.root)
		if slices.Contains(read, r.workspace.value) || (!isTold && (isOnlyOne || workspace == r.workspace.value)) {
			return true, nil
		}
	}
	return false, err
}

// deploymentsOf has the other root's states by workspace, without those that record nothing.
func (s *stack) deploymentsOf(ctx context.Context, other *stack) (map[string]terraform.Snapshot, error) {
	states, err := s.statesOf(ctx, other)
	maps.DeleteFunc(states, func(_ string, stored terraform.Snapshot) bool { return !s.recordsWhatWouldGo(stored) })
	return states, err
}

func (s *stack) statesOf(ctx context.Context, other *stack) (map[string]terraform.Snapshot, error) {
	var workspaces []string
	var err error
	read := func(workspace string) (terraform.Snapshot, error) {
		return terraform.ReadSnapshot(other.backend.LocalState(workspace))
	}
	if other.backend.Type == "local" {
		if workspaces = other.backend.LocalWorkspaces(); len(workspaces) == 0 {
			return nil, errStateElsewhere
		}
	} else if store := s.cloud.storeAt(other.backend); store == nil || other.lacksPlace() {
		return nil, errStateElsewhere
	} else {
		workspaces, err = store.workspaces(ctx)
		read = func(workspace string) (terraform.Snapshot, error) { return store.state(ctx, workspace) }
	}
	states := map[string]terraform.Snapshot{}
	for _, workspace := range workspaces {
		stored, readErr := read(workspace)
		states[workspace], err = stored, errors.Join(err, readErr)
	}
	return states, err
}

func stateLinks(user, used *stack) []project.Link {
	return slices.DeleteFunc(user.root.Needs(used.root), func(link project.Link) bool { return link.Kind != project.ReadsState })
}

// workspacesRead asks the state, since the files may name them by a variable.
func workspacesRead(stored terraform.Snapshot, links []project.Link) (workspaces []string) {
	for _, state := range stored.RemoteStates {
		if slices.ContainsFunc(links, func(link project.Link) bool { return link.Label == state.Label }) {
			workspaces = append(workspaces, state.Workspace)
		}
	}
	return workspaces
}
