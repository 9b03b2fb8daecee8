package discover

import (
	"os"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
)

// Whether a root that feeds the chosen one has to be applied at all.

// UpstreamStatus is what the cloud has said of the things that a root supplies to others.
type UpstreamStatus int

const (
	NotLookedFor UpstreamStatus = iota
	UpstreamMissing
	UpstreamThere
	UpstreamUnknown
)

// isLeftAlone holds on unknown too, on which nothing is created.
func (r *Root) isLeftAlone() bool {
	return r.Project.UpstreamStatuses[r.Dir] == UpstreamThere || r.Project.UpstreamStatuses[r.Dir] == UpstreamUnknown
}

// MayBeLeftAlone holds for a root that is applied only for want of what it
// supplies: the user did not ask for it, or its state is on somebody else's machine.
func (r *Root) MayBeLeftAlone() bool {
	if r.IsRivalOf(r.Project.MainRoot) {
		return true
	}
	// Without its variables, there is no telling what to look for.
	if !r.Project.RootWasNamed() && len(r.Module.Missing) > 0 && slices.ContainsFunc(r.Project.MainRoot.Dependencies, func(n RootDependency) bool {
		return n.Dir == r.Dir && n.Kind == project.UsesRepository && n.Repository == project.Repository{}
	}) {
		return false
	}
	_, err := os.Stat(r.LocalState())
	return !r.Scope().Unfinished() && (r.Project.RootWasNamed() || (r.Backend.Type == "local" && err != nil))
}
