package steps

import (
	"context"
	"os/exec"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// checkCredentials signs in as the provider and as the backend. It leaves the account nil if either cannot.
func checkCredentials(ctx context.Context, t *runner.Task, s *stack, r preflight.Reporter) {
	s.account, s.signedInTo, s.store, s.seen, s.identity = nil, "", nil, seen{}, nil
	kind := s.cloudKind()
	if kind == project.Other && s.isMain && s.run.opts.StateBucket != "" && s.chosenProject.Text != "" {
		kind, s.provider.Project, s.provider.ProjectSource = project.DefaultCloud, s.chosenProject.Text, s.chosenProject.Source // for the bucket alone
	} else if kind == project.Other {
		r.Pass("tfhatch needs none for " + describeProviders(s.module.Providers) + ", and leaves signing in to " + s.binary.Product())
	}
	account, err := s.run.tools.Clouds[kind].SignIn(ctx, t, s.forCloud(), s.backend)
	if s.awaitsCredentials() {
		err = s.run.homes[s.dir].callerErr
	}
	if err == nil {
		s.identity, err = account.Identify(ctx, t, r)
	}
	if err == nil {
		s.account, s.signedInTo, s.store = account, kind, account.StateStore(s.backend)
	} else {
		r.Stop(s.explain(ctx, "Signing in", err))
	}
	if s.isMain && !s.run.onlyLooks {
		t.Introduce(subject(s.run))
	}
}

// offerLogin reports whether the user has signed in anew, or wants the credentials tried again.
func offerLogin(ctx context.Context, t *runner.Task, u *up, list []preflight.Finding) (bool, error) {
	for _, finding := range list {
		for _, s := range u.stacks {
			if login := s.cloud().Relogin(s.forCloud(), finding.ID); login != nil {
				return mendByLogin(ctx, t, finding.Failure, login.Command)
			}
		}
	}
	return false, nil
}

// logInAgain is mendByLogin for a session that has ended during the run.
func logInAgain(ctx context.Context, t *runner.Task, login *cloud.Login) (bool, error) {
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
