package apply

import (
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// hookNote is what the checkpoint keeps of a unit's hooks. A plan is empty after an after_hook has failed, and only another apply runs it again.
type hookNote struct {
	Owed bool `json:"owed,omitempty"`
}

const hooksID = "hooks"

func OwesHooks(s *tfroot.Session) bool {
	return s.IsUnit() && len(s.Module.Unit.Commands) > 0 && runner.Recall[hookNote](s.Checkpoint, hooksID).Owed
}

func NoteHooksOwed(s *tfroot.Session, owed bool) error {
	if !s.IsUnit() || len(s.Module.Unit.Commands) == 0 {
		return nil
	}
	return runner.Remember(s.Checkpoint, hooksID, hookNote{owed})
}
