package aws

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/lists"
)

// signingRegion is for asking STS when nothing names a region.
const signingRegion = "us-east-1"

// settings are what the SDK made of a login, the environment and the shared files.
type settings struct {
	sdk     aws.Config
	env     config.EnvConfig
	profile config.SharedConfig
}

// load reads the settings, and fetches nothing. The SDK is used directly, because
// Terraform's wrapper around it changes the environment and writes to standard error.
func (a *Account) load(ctx context.Context, login Login, more ...func(*config.LoadOptions) error) (settings, error) {
	var loaded settings
	options := append([]func(*config.LoadOptions) error{
		config.WithRegion(login.Region),
		config.WithDefaultRegion(cmp.Or(a.config.DefaultRegion, signingRegion)),
		config.WithSharedConfigProfile(login.Profile),
		config.WithSharedConfigFiles(a.config.files(login.ConfigFiles, "AWS_CONFIG_FILE")),
		config.WithSharedCredentialsFiles(a.config.files(login.KeyFiles, "AWS_SHARED_CREDENTIALS_FILE")),
		config.WithHTTPClient(newHTTPClient()),
		config.WithRetryer(func() aws.Retryer { return aws.NopRetryer{} }),
		config.WithLogger(logging.Nop{}),
		config.WithAPIOptions([]func(*middleware.Stack) error{a.watchClock}),
		loginEndpoints(login, &loaded.sdk),
	}, more...)
	if login.NoMetadata {
		options = append(options, config.WithEC2IMDSClientEnableState(imds.ClientDisabled))
	}
	if file := a.config.caBundle(login); file != "" {
		bundle, err := os.ReadFile(file)
		if err != nil {
			return settings{}, fmt.Errorf("the CA bundle cannot be read: %w", err)
		}
		options = append(options, config.WithCustomCABundle(bytes.NewReader(bundle)))
	}
	var err error
	if loaded.sdk, err = config.LoadDefaultConfig(ctx, options...); err != nil {
		return settings{}, err
	}
	loaded.sdk.EndpointResolverWithOptions = nil //nolint:staticcheck // see loginEndpoints
	for _, source := range loaded.sdk.ConfigSources {
		switch source := source.(type) {
		case config.EnvConfig:
			loaded.env = source
		case config.SharedConfig:
			loaded.profile = source
		}
	}
	return loaded, nil
}

// loginEndpoints redirects the STS and SSO clients that the SDK makes for a
// profile. It makes them before it has read AWS_ENDPOINT_URL.
//
//nolint:staticcheck // nothing but the deprecated resolver reaches those clients
func loginEndpoints(login Login, loaded *aws.Config) config.LoadOptionsFunc {
	return config.WithEndpointResolverWithOptions(aws.EndpointResolverWithOptionsFunc(func(id, region string, _ ...any) (aws.Endpoint, error) {
		address := login.endpoint(serviceID(id))
		if address == "" && os.Getenv(serviceID(id).variable()) == "" {
			address = aws.ToString(loaded.BaseEndpoint)
		}
		if address == "" {
			return aws.Endpoint{}, &aws.EndpointNotFoundError{}
		}
		return aws.Endpoint{URL: address, SigningRegion: region, Source: aws.EndpointSourceCustom}, nil
	}))
}

// files returns nil to leave the SDK its defaults.
func (c Config) files(named []string, variable string) []string {
	if file := os.Getenv(variable); len(named) == 0 && file != "" {
		named = []string{file}
	}
	return lists.Map(named, c.path)
}

func (c Config) caBundle(login Login) string {
	return c.path(cmp.Or(login.CABundle, os.Getenv("AWS_CA_BUNDLE")))
}

// path reads a file's name as the provider does, which expands variables and the home folder.
func (c Config) path(file string) string {
	if file = os.ExpandEnv(file); file == "" || filepath.IsAbs(file) {
		return file
	}
	return checkout.Locate(c.Dir, filepath.ToSlash(file))
}
