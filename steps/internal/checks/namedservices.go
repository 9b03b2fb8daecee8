package checks

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// checkNamedServices warns of a service in a cluster that the root scales or watches, and that neither exists nor will.
func checkNamedServices(ctx context.Context, s *tfroot.Session, r preflight.Reporter) {
	if !s.Terms().HasClusters || slices.ContainsFunc(s.Run.Sessions, func(s *tfroot.Session) bool { return s.Module.HasUnreadParts() }) {
		return
	}
	for _, named := range s.Module.NamedServices() {
		if s.Run.MakerOf(named) != nil || s.Run.IsDeployed(named) || named.Cluster == "" {
			continue
		}
		w := named.Workload("")
		if images, err := s.Account.Images(ctx, w); len(images) > 0 || err != nil {
			continue
		}
		warning := &runner.Failure{
			ID: "service-without-maker", Summary: s.ShortName() + " names the " + string(w.Kind) + " " + named.Name + " in the cluster " + named.Cluster + ", which does not exist and which nothing in this run creates.",
			Fix: "If ecspresso deploys it, pass --ecspresso PATH. For another deployer, add a command to tfhatch.yaml.",
		}
		if environment, isPart := s.Run.IsPartOfEnvironment(); isPart {
			warning.Fix = "Deploy the whole environment, with " + prose.Command("--root", s.Shown(environment))
		}
		if !slices.ContainsFunc(s.Run.ExternalSteps, func(g *discover.ExternalStep) bool { return slices.Contains(s.Module.Gates, g.ID) }) {
			r.Warn(warning)
		}
	}
}
