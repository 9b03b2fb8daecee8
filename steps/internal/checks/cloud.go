package checks

import (
	"context"
	"os/exec"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// CheckCredentials signs in as the provider and as the backend. It leaves the account nil if either cannot.
func CheckCredentials(ctx context.Context, t *runner.Task, s *tfroot.Session, r preflight.Reporter) {
	s.Account, s.Store, s.Observed, s.Identity = nil, nil, tfroot.Observation{}, nil
	if s.CloudKind() == project.Other {
		r.Pass("tfhatch needs none for " + discover.DescribeProviders(s.Module.Providers) + ", and leaves signing in to " + s.Binary.Product())
	}
	account, err := s.SignIn(ctx, t, s.Backend)
	if s.AwaitsCredentials() {
		err = s.Run.Homes[s.Dir].CallerErr
	}
	if err == nil {
		s.Identity, err = account.Identify(ctx, t, r)
	}
	if err == nil {
		s.Account, s.Store = account, account.StateStore(s.Backend)
	} else {
		r.Stop(s.Explain(ctx, "Signing in", err))
	}

}

// OfferLogin reports whether the user has signed in anew, or wants the credentials tried again.
func OfferLogin(ctx context.Context, t *runner.Task, run *tfroot.Run, list []preflight.Finding) (bool, error) {
	for _, finding := range list {
		for _, s := range run.Sessions {
			if login := s.Cloud().Relogin(s.ForCloud(), finding.ID); login != nil {
				return mendByLogin(ctx, t, finding.Failure, login.Command)
			}
		}
	}
	return false, nil
}

// LogInAgain is mendByLogin for a session that has ended during the run.
func LogInAgain(ctx context.Context, t *runner.Task, login *cloud.Login) (bool, error) {
	return mendByLogin(ctx, t, runner.Failure{
		Summary: login.Expired, Cause: "A sign-in lasts only so long, and this one has ended during the run.",
		Fix: "Sign in with: " + prose.Command(login.Command...),
	}, login.Command)
}

// mendByLogin offers to run a cloud's login, where there is a person and its program. It reports
// whether to try again: after that login, or because the user says so, who may have signed in elsewhere.
func mendByLogin(ctx context.Context, t *runner.Task, failure runner.Failure, args []string) (bool, error) {
	login := exec.CommandContext(ctx, args[0], args[1:]...)
	if login.Err != nil || !t.CanAsk() {
		return false, nil //nolint:nilerr // the failure's fix has the command
	}
	decision, err := t.Propose(ctx, runner.Proposal{Title: "Sign in now?", Optional: true, Mends: &failure, Changes: []runner.Change{
		{Action: "run", Subject: prose.Command(args...), Note: "opens your browser; tfhatch then carries on"},
	}})
	if decision == runner.TryAgain {
		return true, nil
	} else if err != nil || decision != runner.Approve {
		return false, err
	}
	if err := t.RunInTerminal(ctx, login); err != nil {
		t.Warn("The login did not finish: %v", err)
		return false, ctx.Err()
	}
	return true, nil
}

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
		if !slices.ContainsFunc(s.Run.ExternalSteps, func(g *discover.ExternalStep) bool { return slices.Contains(s.Module.ExternalSteps, g.ID) }) {
			r.Warn(warning)
		}
	}
}
