package checks

import (
	"context"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

func APIChanges(s *tfroot.Session) (list []runner.Change) {
	for _, off := range DisabledAPIs(s) {
		for _, api := range off.Names {
			list = append(list, runner.Change{Action: "enable", Subject: api, Note: "in " + off.Project + "; nothing else does"})
		}
	}
	return list
}

func DisabledAPIs(s *tfroot.Session) []cloud.APIs {
	if enabler, ok := s.Account.(cloud.APIEnabler); ok {
		return enabler.DisabledAPIs()
	}
	return nil
}

// Enable takes APIs that disabledAPIs has listed.
func Enable(ctx context.Context, s *tfroot.Session, off cloud.APIs) error {
	return s.Account.(cloud.APIEnabler).EnableAPIs(ctx, off)
}
