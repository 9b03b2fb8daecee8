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
	"github.com/tfhatch/tfhatch/internal/registry"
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

func (g *account) Secret(ctx context.Context, read project.SecretRead) (exists, filled bool, err error) {
	state, err := g.provider.Secret(ctx, read.Project, read.Name, read.Version)
	return state != gcp.SecretAbsent, state == gcp.SecretFilled, err
}

func (g *account) FillSecret(ctx context.Context, read project.SecretRead, value []byte) error {
	_, err := g.provider.AddSecretVersion(ctx, read.Project, read.Name, value)
	return err
}

func (*account) SecretCommand(read project.SecretRead, exists bool) string {
	verb := []string{"gcloud", "secrets", "create"}
	if exists {
		verb = []string{"gcloud", "secrets", "versions", "add"}
	}
	return prose.Command(append(verb, read.Name, "--project", read.Project, "--data-file=-")...)
}

type foundRepository struct {
	uri    string
	exists bool
}

// LacksRepository takes a project without the API to have no repository.
func (g *account) LacksRepository(ctx context.Context, repository project.Repository) (bool, error) {
	_, exists, err := g.registryURI(ctx, repository)
	if gcp.IsAPIDisabled(err) {
		return true, nil
	}
	return !exists && err == nil, err
}

func (g *account) registryURI(ctx context.Context, repository project.Repository) (uri string, exists bool, err error) {
	found, err := g.repositories.Get(&g.Cache, repository, func(found foundRepository) bool { return found.exists }, func() (foundRepository, error) {
		uri, exists, err := g.provider.RegistryURI(ctx, repository.Project, repository.Location, repository.ID)
		return foundRepository{uri, exists}, err
	})
	return found.uri, found.exists, err
}

func (g *account) Locate(ctx context.Context, image project.Image) (string, bool, error) {
	repository := image.Repository
	if repository == (project.Repository{}) {
		return image.Ref, true, nil // gcr.io names no repository
	}
	uri, exists, err := g.registryURI(ctx, repository)
	if exists && image.FromRegistryURI && uri != "" {
		return image.RefAt(uri), true, nil
	}
	return image.Ref, exists, err
}

func (g *account) Login(ctx context.Context, _ project.Repository) (registry.Login, error) {
	token, err := g.provider.Token(ctx)
	return registry.Login{User: "oauth2accesstoken", Password: token}, err
}
