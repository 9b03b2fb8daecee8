package steps

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// checkNamedServices warns of a service in a cluster that the root scales or watches, and that neither exists nor will.
func checkNamedServices(ctx context.Context, s *stack, r preflight.Reporter) {
	if !s.terms().HasClusters || slices.ContainsFunc(s.run.stacks, func(s *stack) bool { return s.module.HasUnreadParts() }) {
		return
	}
	for _, named := range s.module.NamedServices() {
		if s.run.makerOf(named) != nil || s.run.isDeployed(named) || named.Cluster == "" {
			continue
		}
		w := named.Workload("")
		if images, err := s.account.Images(ctx, w); len(images) > 0 || err != nil {
			continue
		}
		warning := &runner.Failure{
			ID: "service-without-maker", Summary: s.shortName() + " names the " + string(w.Kind) + " " + named.Name + " in the cluster " + named.Cluster + ", which does not exist and which nothing in this run creates.",
			Fix: "If ecspresso deploys it, pass --ecspresso PATH. For another deployer, add a command to tfhatch.yaml.",
		}
		if environment, isPart := s.run.isPartOfEnvironment(); isPart {
			warning.Fix = "Deploy the whole environment, with " + prose.Command("--root", s.Shown(environment))
		}
		if !slices.ContainsFunc(s.run.gates, func(g *gate) bool { return slices.Contains(s.module.Gates, g.id) }) {
			r.Warn(warning)
		}
	}
}
