package google

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// account is Google Cloud, reached as the provider and the backend reach it.
type account struct {
	root     cloud.Root
	provider *gcp.Account
	backend  *gcp.Account // nil unless the backend is gcs

	// The checks learn these.
	member, backendMember string // who each acts as, in the form of an IAM policy, or ""
	projectNumber         string // "" when the project could not be read
	disabled              []cloud.APIs

	cloud.OCI
	cloud.Cache
	statuses     cloud.Answers[runWorkload, gcp.RunStatus]
	templates    cloud.Answers[runWorkload, []string]
	policies     cloud.Answers[gcp.RunName, bool]
	repositories cloud.Answers[project.Repository, foundRepository]
}

func (g *account) Identify(ctx context.Context, t *runner.Task, r preflight.Reporter) ([]runner.Fact, error) {
	facts, err := g.identities(ctx)
	if err != nil {
		failure := r.Explain("Signing in", err)
		if failure.ID == "gcp-impersonation-denied" {
			failure.Fix = g.howToImpersonate(ctx, t, len(facts) > 0)
		}
		return facts, failure
	}
	if g.member = g.provider.Member(ctx); g.backend != nil {
		g.backendMember = g.backend.Member(ctx)
	}
	provider, backend := facts[0], facts[len(facts)-1]
	r.Pass(provider.Value + ", " + provider.Source)
	if provider.Value != backend.Value {
		r.Warn(&runner.Failure{
			ID: "two-identities", Where: g.root.Where(g.root.Backend.Place),
			Summary: fmt.Sprintf("The provider acts as %s, but the backend as %s (%s).", provider.Value, backend.Value, backend.Source),
			Fix:     "If that is not meant, give both the same credentials and impersonation.",
		})
	}
	return facts, nil
}

// identities says who the provider acts as, and who the backend does if that differs.
func (g *account) identities(ctx context.Context) ([]runner.Fact, error) {
	var facts []runner.Fact
	add := func(label string, account *gcp.Account) error {
		if _, err := account.Token(ctx); err != nil {
			return err
		}
		facts = append(facts, runner.Fact{Label: label, Value: cmp.Or(account.Email(ctx), "an account whose name Google does not give"), Source: account.Source})
		return nil
	}
	err := add("Acting as", g.provider)
	if err == nil && g.backend != nil && !reflect.DeepEqual(g.root.Provider.Login, g.root.Backend.Login) {
		err = add("State as", g.backend)
	}
	return facts, err
}

// howToImpersonate names both accounts, which Google's error does not.
func (g *account) howToImpersonate(ctx context.Context, t *runner.Task, forBackend bool) string {
	login, member := gcp.Login(g.root.Provider.Login), ""
	if forBackend {
		login = gcp.Login(g.root.Backend.Login)
	}
	first := append(slices.Clone(login.Delegates), login.Impersonate)[0]
	login.Impersonate, login.Delegates = "", nil
	if own, err := gcp.SignIn(ctx, gcp.Config{Login: login, Dir: g.root.Dir, Hide: t.Hide}); err == nil {
		member = own.Member(ctx)
	}
	return "Ask an administrator to run this. A new grant can take 7 minutes.\n" + prose.Command("gcloud", "iam", "service-accounts", "add-iam-policy-binding",
		cmp.Or(first, "ACCOUNT"), "--member", cmp.Or(member, unknownMember), "--role", "roles/iam.serviceAccountTokenCreator")
}

func (g *account) Situate(ctx context.Context, situation *diagnose.Situation) {
	situation.ProjectNumber, situation.Member, situation.Renewable = g.projectNumber, g.member, g.provider.Renewable()
	situation.APIEnabled = func(project, api string) bool {
		enabled, _ := g.provider.APIEnabled(ctx, project, api) // without a clear yes, waiting would be blind
		return enabled
	}
}

func (*account) Home() cloud.Home                                   { return cloud.Home{} }
func (*account) ToolEnv(context.Context) (map[string]string, error) { return nil, nil }
func (g *account) ImportEnv(ctx context.Context) (map[string]string, error) {
	return g.provider.Env(ctx)
}

func (g *account) Now() time.Time { return g.provider.Now() }

func (g *account) Renew() {
	g.provider.Renew()
	if g.backend != nil {
		g.backend.Renew()
	}
}
