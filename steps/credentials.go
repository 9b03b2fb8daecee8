package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

func (s *stack) signInToGoogle(ctx context.Context, t *runner.Task, backend project.Backend) (*google, error) {
	g := &google{}
	config := gcp.Config{
		Login: gcp.Login(s.provider.Login), Endpoints: gcp.Endpoints(s.provider.Endpoints),
		QuotaProject: s.provider.QuotaProject, Dir: s.dir, Hide: t.Hide,
	}
	if s.provider.Project == "" && backend.Type == "gcs" {
		config.Login = gcp.Login(backend.Login) // only its state is in Google Cloud
	}
	if config.Endpoints.Storage == "" {
		config.Endpoints.Storage = backend.Endpoint // the bucket is made where the backend will look
	}
	var err error
	if g.provider, err = gcp.SignIn(ctx, config); err == nil && backend.Type == "gcs" {
		g.backend, err = gcp.SignIn(ctx, gcp.Config{
			Login: gcp.Login(backend.Login), Endpoints: gcp.Endpoints{Storage: backend.Endpoint}, Dir: s.dir, Hide: t.Hide,
		})
	}
	switch {
	case errors.Is(err, gcp.ErrNoCredentials):
		return nil, &runner.Failure{ID: "gcp-no-credentials", Summary: "No Google Cloud credentials were found.", Fix: howToSignIn(), NeedsInput: true}
	case err != nil:
		return nil, &runner.Failure{
			ID: "gcp-bad-credentials", Summary: "The Google Cloud credentials cannot be used.", Detail: err.Error(),
			Fix: "Correct or remove that setting. " + howToSignIn(), NeedsInput: true,
		}
	}
	return g, nil
}

func howToSignIn() string {
	const withKey = "set GOOGLE_APPLICATION_CREDENTIALS to the path of a service account key"
	if _, err := exec.LookPath("gcloud"); err == nil {
		return "Sign in with: gcloud auth application-default login\n(gcloud auth login is not enough for Terraform.) Or " + withKey + "."
	}
	return "Install gcloud from https://cloud.google.com/sdk/docs/install and sign in with: gcloud auth application-default login\n" +
		"Without gcloud, " + withKey + ", made at https://console.cloud.google.com/iam-admin/serviceaccounts"
}

// checkCredentials signs in as the provider and as the backend. It leaves s.cloud nil if either cannot.
func (s *stack) checkCredentials(ctx context.Context, t *runner.Task, r reporter) {
	s.cloud, s.google, s.amazon, s.store, s.seen, s.identity = nil, nil, nil, nil, seen{}, nil
	kind := s.cloudKind()
	if kind == project.Other && s.isMain && s.opts.StateBucket != "" && s.project.value != "" {
		kind, s.provider.Project, s.provider.ProjectSource = project.Google, s.project.value, s.project.source // for the bucket alone
	}
	switch kind {
	case project.AWS:
		s.checkAWSCredentials(ctx, t, r)
	case project.Google:
		s.checkGoogleCredentials(ctx, t, r)
	default:
		s.cloud = &otherCloud{}
		r.pass("tfhatch needs none for " + describeProviders(s.root.Providers) + ", and leaves signing in to " + s.binary.Product())
	}
	if s.isMain && !s.onlyLooks {
		t.Introduce(s.subject())
	}
}

func (s *stack) checkGoogleCredentials(ctx context.Context, t *runner.Task, r reporter) {
	g, err := s.signInToGoogle(ctx, t, s.backend)
	if err == nil {
		s.defaultLogin = g.provider.UsesDefaultLogin() || (g.backend != nil && g.backend.UsesDefaultLogin())
		s.identity, err = s.identities(ctx, g)
	}
	if err != nil {
		failure := s.explain(ctx, "Signing in", err)
		if failure.ID == "gcp-impersonation-denied" {
			failure.Fix = s.howToImpersonate(ctx, t, len(s.identity) > 0)
		}
		r.stop(failure)
		return
	}
	if s.cloud, s.google, s.seen.member = g, g, g.provider.Member(ctx); s.backend.Type == "gcs" {
		s.store, s.seen.backendMember = g.at(s.backend), g.backend.Member(ctx)
	}

	provider, backend := s.identity[0], s.identity[len(s.identity)-1]
	r.pass(provider.Value + ", " + provider.Source)
	if provider.Value != backend.Value {
		r.warn(&runner.Failure{
			ID: "two-identities", Where: s.where(s.backend.Place),
			Summary: fmt.Sprintf("The provider acts as %s, but the backend as %s (%s).", provider.Value, backend.Value, backend.Source),
			Fix:     "If that is not meant, give both the same credentials and impersonation.",
		})
	}
}

// howToImpersonate names both accounts, which Google's error does not.
func (s *stack) howToImpersonate(ctx context.Context, t *runner.Task, forBackend bool) string {
	login, member := gcp.Login(s.provider.Login), ""
	if forBackend {
		login = gcp.Login(s.backend.Login)
	}
	first := append(slices.Clone(login.Delegates), login.Impersonate)[0]
	login.Impersonate, login.Delegates = "", nil
	if own, err := gcp.SignIn(ctx, gcp.Config{Login: login, Dir: s.dir, Hide: t.Hide}); err == nil {
		member = own.Member(ctx)
	}
	return "Ask an administrator to run this. A new grant can take 7 minutes.\n" + command("gcloud", "iam", "service-accounts", "add-iam-policy-binding",
		cmp.Or(first, "ACCOUNT"), "--member", cmp.Or(member, unknownMember), "--role", "roles/iam.serviceAccountTokenCreator")
}

// identities says who the provider acts as, and who the backend does if that differs.
func (s *stack) identities(ctx context.Context, g *google) ([]runner.Fact, error) {
	var facts []runner.Fact
	add := func(label string, account *gcp.Account) error {
		if _, err := account.Token(ctx); err != nil {
			return err
		}
		facts = append(facts, runner.Fact{Label: label, Value: cmp.Or(account.Email(ctx), "an account whose name Google does not give"), Source: account.Source})
		return nil
	}
	err := add("Acting as", g.provider)
	if err == nil && g.backend != nil && !reflect.DeepEqual(s.provider.Login, s.backend.Login) {
		err = add("State as", g.backend)
	}
	return facts, err
}

// checkQuotaProject looks at the project that requests are counted against: the provider's
// billing_project, and for the backend the one in the file of default credentials.
func (s *stack) checkQuotaProject(ctx context.Context, g *google, r reporter) {
	const use = "serviceusage.services.use"
	check := func(account *gcp.Account, quotaProject, otherwise string) {
		if quotaProject == "" {
			return
		}
		missing, err := account.MissingOnProject(ctx, quotaProject, []string{use})
		if len(missing) == 0 && !gcp.IsQuotaProjectDenied(err) && !gcp.IsDenied(err) {
			return
		}
		r.add(Finding{Status: Problem, stops: gcp.IsQuotaProjectDenied(err), Failure: runner.Failure{
			ID: "gcp-quota-project", Summary: "Requests are counted against the project " + quotaProject + ", which this account may not use for that.",
			Fix: otherwise + "\nOr ask an administrator to run:\n" + projectGrant(quotaProject, account.Member(ctx), "roles/serviceusage.serviceUsageConsumer"),
		}})
	}
	check(g.provider, s.provider.QuotaProject, "Change the provider's billing_project.")
	if g.backend != nil && g.backend.IsUser() {
		check(g.backend, g.backend.FileQuotaProject(), "Choose another with: gcloud auth application-default set-quota-project "+shellescape.Quote(s.provider.Project))
	}
}

// offerLogin reports whether the user has signed in anew, or wants the credentials tried again.
func (u *up) offerLogin(ctx context.Context, t *runner.Task, list []Finding) (bool, error) {
	usesDefault := slices.ContainsFunc(u.stacks, func(s *stack) bool { return s.defaultLogin })
	i := slices.IndexFunc(list, func(f Finding) bool {
		return f.ID == "gcp-no-credentials" || (f.ID == "gcp-adc-expired" && usesDefault)
	})
	if i >= 0 {
		return mendByLogin(ctx, t, list[i].Failure, gcloudLogin())
	}
	if i = slices.IndexFunc(list, func(f Finding) bool { return f.ID == "aws-sso-expired" }); i >= 0 && u.awsLogins.expired != "" {
		return mendByLogin(ctx, t, list[i].Failure, ssoLogin(u.awsLogins.expired))
	}
	return false, nil
}

func gcloudLogin() []string { return []string{"gcloud", "auth", "application-default", "login"} }

// logIn is mendByLogin for a session that has ended during the run.
func logIn(ctx context.Context, t *runner.Task, why string, args ...string) (bool, error) {
	return mendByLogin(ctx, t, runner.Failure{
		Summary: why, Cause: "A sign-in lasts only so long, and this one has ended during the run.", Fix: "Sign in with: " + command(args...),
	}, args)
}

// mendByLogin offers to run a cloud's login, where there is a person and its program. It reports
// whether to try again: after that login, or because the user says so, who may have signed in elsewhere.
func mendByLogin(ctx context.Context, t *runner.Task, failure runner.Failure, args []string) (bool, error) {
	login := exec.CommandContext(ctx, args[0], args[1:]...)
	if login.Err != nil || !t.CanAsk() {
		return false, nil //nolint:nilerr // the failure's fix has the command
	}
	decision, err := t.Propose(ctx, runner.Proposal{Title: "Sign in now?", Optional: true, Mends: &failure, Changes: []runner.Change{
		{Action: "run", Subject: command(args...), Note: "opens your browser; tfhatch then carries on"},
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
