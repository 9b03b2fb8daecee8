package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
)

// sessionLength is the longest that every role allows, even in a chain. The SDK's 15 minutes are too few for a deploy.
const sessionLength = time.Hour

// identity is one reading of the credentials.
type identity struct {
	sdk            aws.Config
	region, source string
	renewable      bool
}

// findIdentity signs in, in the order of Terragrunt and then the provider.
func (a *Account) findIdentity(ctx context.Context) (identity, error) {
	login := a.config.Login
	var outer *identity
	if role := a.config.Outer; role.ARN != "" {
		// Terragrunt knows nothing of the provider's keys, profile or files.
		ambient, err := a.firstIdentity(ctx, Login{Endpoints: login.Endpoints, NoMetadata: login.NoMetadata, CABundle: login.CABundle}, nil)
		if err != nil {
			return identity{}, err
		}
		role.SessionName = cmp.Or(role.SessionName, fmt.Sprint("terragrunt-", time.Now().UnixNano()))
		if ambient, err = a.assume(ctx, ambient, role); err != nil {
			return identity{}, err
		}
		outer = &ambient
	}
	found, err := a.firstIdentity(ctx, login, outer)
	for _, role := range login.Roles {
		if err == nil && role.ARN != "" {
			found, err = a.assume(ctx, found, role)
		}
	}
	return found, err
}

// firstIdentity finds the credentials from which a login's roles are assumed.
func (a *Account) firstIdentity(ctx context.Context, login Login, outer *identity) (identity, error) {
	chain := &profileChain{account: a, outer: outer}
	found := identity{renewable: true}
	var given aws.CredentialsProvider
	switch {
	case login.AccessKey != "" || login.SecretKey != "" || login.Token != "":
		given = credentials.NewStaticCredentialsProvider(login.AccessKey, login.SecretKey, login.Token)
		found.source, found.renewable = "access_key in the configuration", false
	case login.WebIdentity != WebIdentity{}:
		given = aws.AnonymousCredentials{}
	case outer != nil && login.Profile == "":
		given, found.source = outer.sdk.Credentials, outer.source
	}
	loaded, err := a.load(ctx, login, config.WithCredentialsProvider(given), config.WithAssumeRoleCredentialOptions(chain.adjustRole), config.WithEndpointCredentialOptions(withDeadline))
	if err != nil {
		return identity{}, explainProfile(cmp.Or(login.Profile, os.Getenv("AWS_PROFILE"), config.DefaultSharedConfigProfile), err)
	}
	chain.profile, found.sdk = loaded.profile, loaded.sdk

	switch {
	case found.source != "":
	case given != nil:
		found.sdk.Credentials, found.source = a.webIdentity(loaded, login.WebIdentity)
	case login.Profile == "" && loaded.env.Credentials.HasKeys():
		found.source, found.renewable = "AWS_ACCESS_KEY_ID", false
	case login.Profile == "" && loaded.env.WebIdentityTokenFilePath != "":
		found.sdk.Credentials, found.source = a.webIdentity(loaded, WebIdentity{})
	default:
		found.sdk.Credentials, found.source = chain.adjust(loaded.sdk.Credentials), chain.describe(loaded.env)
	}
	found.sdk.Credentials = a.hidden(found.sdk.Credentials)
	keys, err := found.sdk.Credentials.Retrieve(ctx)
	if err != nil {
		return identity{}, err
	}

	found.region = cmp.Or(login.Region, loaded.env.Region, loaded.profile.Region)
	if found.region == "" && keys.Source == ec2rolecreds.ProviderName {
		if answer, err := imds.NewFromConfig(loaded.sdk).GetRegion(ctx, nil); err == nil {
			found.region, found.sdk.Region = answer.Region, answer.Region
		}
	}
	found.region = cmp.Or(found.region, a.config.DefaultRegion)
	return found, nil
}

// withDeadline is for a container's credentials, which the SDK fetches with a client of its own.
func withDeadline(o *endpointcreds.Options) {
	o.HTTPClient = awshttp.NewBuildableClient().WithTimeout(requestTimeout)
}

func explainProfile(name string, err error) error {
	_, unknown := errors.AsType[config.SharedConfigProfileNotExistError](err)
	_, unknownSource := errors.AsType[config.SharedConfigAssumeRoleError](err)
	_, needsCode := errors.AsType[config.AssumeRoleTokenProviderNotSetError](err)
	if unknown || unknownSource || needsCode {
		return &ProfileError{Profile: name, Err: err}
	}
	return err
}

// hidden passes on no secret that has not been hidden.
func (a *Account) hidden(provider aws.CredentialsProvider) aws.CredentialsProvider {
	return aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		keys, err := provider.Retrieve(ctx)
		a.hide(keys.SecretAccessKey, keys.SessionToken)
		return keys, err
	})
}

func (a *Account) assume(ctx context.Context, from identity, role Role) (identity, error) {
	provider := stscreds.NewAssumeRoleProvider(a.sts(from.sdk), role.ARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = role.SessionName, cmp.Or(role.Duration, sessionLength)
		o.ExternalID, o.Policy, o.SourceIdentity = optional(role.ExternalID), optional(role.Policy), optional(role.SourceIdentity)
		o.TransitiveTagKeys = role.TransitiveTags
		for _, arn := range role.PolicyARNs {
			o.PolicyARNs = append(o.PolicyARNs, ststypes.PolicyDescriptorType{Arn: &arn})
		}
		for _, key := range slices.Sorted(maps.Keys(role.Tags)) {
			o.Tags = append(o.Tags, ststypes.Tag{Key: &key, Value: new(role.Tags[key])})
		}
	})
	to := from
	to.sdk.Credentials, to.source, to.renewable = a.hidden(cached(provider)), from.source+thenRole(role.ARN), true
	if _, err := to.sdk.Credentials.Retrieve(ctx); err != nil {
		return identity{}, fmt.Errorf("cannot assume the role %s: %w", role.ARN, err)
	}
	return to, nil
}

func cached(provider aws.CredentialsProvider) aws.CredentialsProvider {
	return aws.NewCredentialsCache(provider, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = requestTimeout })
}

func thenRole(arn string) string { return ", then the role " + lastPart(arn) }

func lastPart(arn string) string { return arn[strings.LastIndex(arn, "/")+1:] }

// webIdentity takes from the environment what the block leaves out.
func (a *Account) webIdentity(loaded settings, block WebIdentity) (provider aws.CredentialsProvider, source string) {
	arn := cmp.Or(block.ARN, loaded.env.RoleARN)
	token := func() ([]byte, error) {
		if block.Token != "" {
			return []byte(block.Token), nil
		}
		token, err := os.ReadFile(a.config.path(cmp.Or(block.TokenFile, loaded.env.WebIdentityTokenFilePath)))
		a.hide(strings.TrimSpace(string(token)))
		return token, err
	}
	return cached(stscreds.NewWebIdentityRoleProvider(a.sts(loaded.sdk), arn, tokenReader(token), func(o *stscreds.WebIdentityRoleOptions) {
		o.RoleSessionName = cmp.Or(block.SessionName, loaded.env.RoleSessionName)
	})), "a web identity token" + thenRole(arn)
}

type tokenReader func() ([]byte, error)

func (read tokenReader) GetIdentityToken() ([]byte, error) { return read() }
