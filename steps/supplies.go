package steps

import (
	"os"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
)

// Whether a root that feeds the chosen one has to be applied at all.

// supply is what the cloud has said of the things that a root supplies to others.
type supply int

const (
	notLookedFor supply = iota
	supplyMissing
	supplyThere
	supplyUnknown
)

// isLeftAlone holds on unknown too, on which nothing is created.
func (s *root0) isLeftAlone() bool {
	return s.proj.supplies[s.dir] == supplyThere || s.proj.supplies[s.dir] == supplyUnknown
}

// mayBeLeftAlone holds for a root that is applied only for want of what it
// supplies: the user did not ask for it, or its state is on somebody else's machine.
func (s *root0) mayBeLeftAlone() bool {
	if s.isRivalOf(s.proj.main) {
		return true
	}
	// Without its variables, there is no telling what to look for.
	if !s.proj.rootWasNamed() && len(s.module.Missing) > 0 && slices.ContainsFunc(s.proj.main.needs, func(n need) bool {
		return n.dir == s.dir && n.Kind == project.UsesRepository && n.Repository == project.Repository{}
	}) {
		return false
	}
	_, err := os.Stat(s.localState())
	return !s.scope().Unfinished() && (s.proj.rootWasNamed() || (s.backend.Type == "local" && err != nil))
}
