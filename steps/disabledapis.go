package steps

import (
	"context"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
)

func apiChanges(s *stack) (list []runner.Change) {
	for _, off := range disabledAPIs(s) {
		for _, api := range off.Names {
			list = append(list, runner.Change{Action: "enable", Subject: api, Note: "in " + off.Project + "; nothing else does"})
		}
	}
	return list
}

func disabledAPIs(s *stack) []cloud.APIs {
	if enabler, ok := s.account.(cloud.APIEnabler); ok {
		return enabler.DisabledAPIs()
	}
	return nil
}

// enable takes APIs that disabledAPIs has listed.
func enable(ctx context.Context, s *stack, off cloud.APIs) error {
	return s.account.(cloud.APIEnabler).EnableAPIs(ctx, off)
}
