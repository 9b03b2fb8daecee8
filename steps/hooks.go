package steps

import "github.com/tfhatch/tfhatch/runner"

// hookNote is what the checkpoint keeps of a unit's hooks. A plan is empty after an after_hook has failed, and only another apply runs it again.
type hookNote struct {
	Owed bool `json:"owed,omitempty"`
}

const hooksID = "hooks"

func owesHooks(s *stack) bool {
	return s.isUnit() && len(s.module.Unit.Commands) > 0 && runner.Recall[hookNote](s.checkpoint, hooksID).Owed
}

func noteHooksOwed(s *stack, owed bool) error {
	if !s.isUnit() || len(s.module.Unit.Commands) == 0 {
		return nil
	}
	return runner.Remember(s.checkpoint, hooksID, hookNote{owed})
}
