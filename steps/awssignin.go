package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"

	"github.com/tfhatch/tfhatch/internal/aws"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// On AWS the files do not name the account, and often not the region. Yet buckets
// and images are named after both, so a root is read again once it has signed in.

// awsHome is what a root's credentials have told. It is zero where they could not.
type awsHome struct {
	account, region string
	caller          string // the account that Terragrunt itself acts in
	callerErr       error
	hasFailed       bool // signing in as the provider
}

// awsLogins shares a login among the roots that have the same, so that a credential process or SSO is asked once.
type awsLogins struct {
	mu      sync.Mutex
	known   []awsLogin
	expired string // the last profile whose SSO session was not there
}

type awsLogin struct {
	config  aws.Config
	account *aws.Account
}

func (l *awsLogins) signIn(ctx context.Context, t *runner.Task, config aws.Config) (*aws.Account, error) {
	if len(config.Login.ConfigFiles)+len(config.Login.KeyFiles) == 0 && config.Login.WebIdentity.TokenFile+config.Login.CABundle == "" {
		config.Dir = "" // it has no paths
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.IndexFunc(l.known, func(known awsLogin) bool { return reflect.DeepEqual(known.config, config) }); i >= 0 {
		return l.known[i].account, nil
	}
	hiding := config
	hiding.Hide = t.Hide
	account, err := aws.SignIn(ctx, hiding)
	if err == nil {
		l.known = append(l.known, awsLogin{config, account})
	} else if sso, ok := errors.AsType[*aws.SSOError](err); ok {
		l.expired = sso.Profile
	}
	return account, err
}

func (s *stack) signInAs(ctx context.Context, t *runner.Task, login project.AWSLogin, region string) (*aws.Account, error) {
	config := aws.Config{Dir: s.dir, Login: aws.Login{
		Region: region, Profile: login.Profile, AccessKey: login.AccessKey, SecretKey: login.SecretKey, Token: login.Token,
		ConfigFiles: login.ConfigFiles, KeyFiles: login.KeyFiles, WebIdentity: aws.WebIdentity(login.WebIdentity), Endpoints: login.Endpoints,
		PathStyle: login.PathStyle, SkipAccount: login.SkipAccount, NoMetadata: login.NoMetadata, CABundle: login.CABundle,
	}}
	for _, role := range login.Roles {
		config.Login.Roles = append(config.Login.Roles, aws.Role(role))
	}
	if s.isUnit() {
		config.Outer = aws.Role(s.root.Unit.Role)
	}
	account, err := s.awsLogins.signIn(ctx, t, config)
	if err != nil {
		return nil, explainAWSLogin(err)
	}
	return account, nil
}

func (s *stack) signInToAWS(ctx context.Context, t *runner.Task, backend project.Backend) (*amazon, error) {
	login, a := s.provider.AWS, &amazon{}
	if s.provider.Place.File == "" && !s.root.DeclaresType(isAWSType) && !s.hasUnreadParts() {
		login = backend.AWS // only its state is in AWS
	}
	var err error
	if a.provider, err = s.signInAs(ctx, t, login, cmp.Or(s.provider.Region, login.Region)); err != nil {
		return nil, err
	}
	if a.region = a.provider.Region; backend.Type == "s3" {
		a.backend, err = s.signInAs(ctx, t, backend.AWS, cmp.Or(backend.AWS.Region, a.region))
	}
	return a, err
}

func explainAWSLogin(err error) error {
	if sso, ok := errors.AsType[*aws.SSOError](err); ok {
		return &runner.Failure{
			ID: "aws-sso-expired", Summary: "The SSO session of the profile " + sso.Profile + " has expired, or was never started.", Detail: err.Error(),
			Fix: "Sign in with: " + command(ssoLogin(sso.Profile)...), NeedsInput: true,
		}
	}
	if profile, ok := errors.AsType[*aws.ProfileError](err); ok {
		return &runner.Failure{
			ID: "aws-bad-credentials", Summary: "The profile " + profile.Profile + " cannot be used.", Detail: err.Error(), NeedsInput: true,
			Fix: "List the profiles with: aws configure list-profiles\nTerraform cannot ask for an MFA code. For such a profile, remove it from the files and run:\n" +
				`eval "$(` + command("aws", "configure", "export-credentials", "--format", "env", "--profile", profile.Profile) + `)"`,
		}
	}
	if errors.Is(err, aws.ErrNoCredentials) {
		return &runner.Failure{
			ID: "aws-no-credentials", Summary: "No AWS credentials were found.", NeedsInput: true,
			Fix: "Choose a profile with AWS_PROFILE, or make one with: aws configure sso\nOr set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
		}
	}
	return err
}

func (s *stack) awsProfile() string { return cmp.Or(s.provider.AWS.Profile, os.Getenv("AWS_PROFILE")) }

func ssoLogin(profile string) []string { return []string{"aws", "sso", "login", "--profile", profile} }

// lookForAWSHomes reports whether it has learnt anything. Missing credentials are for the check to report, beside whatever else is missing.
func (u *up) lookForAWSHomes(ctx context.Context, t *runner.Task, stacks []*stack) (learnt bool) {
	for _, s := range stacks {
		home, known := u.awsHomes[s.dir]
		if s.cloudKind() != project.AWS || (known && (home.account != "" || home.hasFailed)) {
			continue
		}
		if s.isUnit() && !known {
			var caller *aws.Account
			if caller, home.callerErr = s.signInAs(ctx, t, project.AWSLogin{}, ""); home.callerErr == nil {
				home.caller = caller.ID
			}
		}
		// A role's name may be made of the caller's account.
		if isSettled := !s.provider.Unsettled && (!s.isUnit() || (known && !s.root.Unit.Unsettled)); isSettled {
			a, err := s.signInToAWS(ctx, t, project.Backend{AWS: s.backend.AWS})
			if home.hasFailed = err != nil; err == nil {
				home.account, home.region = a.provider.ID, a.region
			}
		}
		learnt = learnt || (!known && s.isUnit()) || home.account != "" || home.region != u.awsHomes[s.dir].region
		u.awsHomes[s.dir] = home
	}
	return learnt
}

// checkAWSCredentials signs in as the provider and as the backend.
func (s *stack) checkAWSCredentials(ctx context.Context, t *runner.Task, r reporter) {
	a, err := s.signInToAWS(ctx, t, s.backend)
	if s.awaitsCredentials() {
		err = s.awsHomes[s.dir].callerErr
	}
	if err != nil {
		r.stop(s.explain(ctx, "Signing in", err))
		return
	}
	s.cloud, s.amazon, s.store = a, a, a.storeAt(s.backend)
	who := func(account *aws.Account) string {
		return cmp.Or(account.ARN, "an identity that AWS was not asked to name")
	}
	s.identity = []runner.Fact{{Label: "Acting as", Value: who(a.provider), Source: a.provider.Source}}
	r.pass(who(a.provider) + ", " + a.provider.Source)
	if a.backend != nil && a.backend.ID != a.provider.ID {
		s.identity = append(s.identity, runner.Fact{Label: "State as", Value: who(a.backend), Source: a.backend.Source})
		r.pass("the state as " + who(a.backend) + ", " + a.backend.Source)
	}
}

// checkAWSAccount holds the account against those that the files allow. Terraform would, but only after the bucket is made.
func (s *stack) checkAWSAccount(r reporter) bool {
	check := func(account *aws.Account, login project.AWSLogin, place diag.Place) bool {
		if account == nil || account.ID == "" ||
			((len(login.AllowedAccounts) == 0 || slices.Contains(login.AllowedAccounts, account.ID)) && !slices.Contains(login.ForbiddenAccounts, account.ID)) {
			return true
		}
		wanted := "It is among forbidden_account_ids."
		if len(login.AllowedAccounts) > 0 {
			wanted = "allowed_account_ids has " + some(login.AllowedAccounts) + "."
		}
		r.stop(&runner.Failure{
			ID: "aws-wrong-account", Where: s.where(place), NeedsInput: true,
			Summary: fmt.Sprintf("You are signed in to account %s, which this project does not allow. %s", account.ID, wanted),
			Fix:     "Choose that account's profile with AWS_PROFILE. If this account is meant, change the list.",
		})
		return false
	}
	a := s.amazon
	if !check(a.provider, s.provider.AWS, s.provider.Place) || !check(a.backend, s.backend.AWS, s.backend.Place) {
		return false
	}
	r.pass(cmp.Or(a.provider.ID, "not looked up") + ", in " + cmp.Or(a.region, "no region"))
	return true
}

// isReadWithoutAccount holds when signing in has succeeded only since the files were read.
func (s *stack) isReadWithoutAccount() bool {
	return s.amazon != nil && s.amazon.provider.ID != s.inputs.AWSAccount && s.awsHomes[s.dir].hasFailed
}
