package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
)

func (s *stack) apiChanges() (list []runner.Change) {
	for _, off := range s.disabledAPIs() {
		for _, api := range off.Names {
			list = append(list, runner.Change{Action: "enable", Subject: api, Note: "in " + off.Project + "; nothing else does"})
		}
	}
	return list
}

func (s *stack) disabledAPIs() []cloud.APIs {
	if enabler, ok := s.account.(cloud.APIEnabler); ok {
		return enabler.DisabledAPIs()
	}
	return nil
}

// enable takes APIs that disabledAPIs has listed.
func (s *stack) enable(ctx context.Context, off cloud.APIs) error {
	return s.account.(cloud.APIEnabler).EnableAPIs(ctx, off)
}
