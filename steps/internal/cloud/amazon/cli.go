package amazon

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// cli is one identity, as the aws program is told of it.
type cli struct {
	env             []string // NAME=VALUE, ready for a shell
	profile, region string
	s3Endpoint      string
	inWords         string // what no option can express
}

func (*provider) CLI(root cloud.Root, asBackend bool) cloud.CLI {
	who := cliFor(root.Provider.AWS, root.Unit().Role.ARN, root.Provider.Region, os.Getenv)
	if asBackend {
		return cliFor(root.Backend.AWS, root.Unit().Role.ARN, who.region, os.Getenv)
	}
	return who
}

// keyVariables beat AWS_PROFILE, though not a profile that a block or --profile names.
func keyVariables() []string {
	return []string{"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_SESSION_TOKEN", "AWS_WEB_IDENTITY_TOKEN_FILE"}
}

// cliFor takes a provider block or a backend, and the role that Terragrunt assumes before either.
func cliFor(block project.AWSLogin, outerRole, region string, getenv func(string) string) cli {
	who := cli{profile: block.Profile, region: cmp.Or(block.Region, region), s3Endpoint: block.Endpoints["s3"]}
	if who.profile == "" && getenv("AWS_ACCESS_KEY_ID")+getenv("AWS_WEB_IDENTITY_TOKEN_FILE") == "" {
		who.profile = getenv("AWS_PROFILE")
	}
	role := block.WebIdentity.ARN
	if len(block.Roles) > 0 {
		role = block.Roles[len(block.Roles)-1].ARN
	} else if block.Profile+block.AccessKey == "" {
		role = cmp.Or(role, outerRole)
	}
	switch {
	case role != "":
		who.profile, who.inWords = "", "Assume the role "+role+" first: tfhatch acted as that role, and the command alone does not."
	case block.AccessKey != "":
		who.profile, who.inWords = "", "Export the access key that the Terraform files name first: tfhatch acted with that key, and the command alone does not."
	default:
		if n := len(block.ConfigFiles); n > 0 {
			who.env = append(who.env, prose.Assignment("AWS_CONFIG_FILE", block.ConfigFiles[n-1]))
		}
		if n := len(block.KeyFiles); n > 0 {
			who.env = append(who.env, prose.Assignment("AWS_SHARED_CREDENTIALS_FILE", block.KeyFiles[n-1]))
		}
	}
	return who
}

// sdkEnv is the login for a program that has no --profile. It blanks the keys that would win over AWS_PROFILE.
func (l cli) sdkEnv(getenv func(string) string) []string {
	env := slices.Clone(l.env)
	if l.profile != "" {
		for _, name := range keyVariables() {
			if getenv(name) != "" {
				env = append(env, prose.Assignment(name, ""))
			}
		}
		env = append(env, prose.Assignment("AWS_PROFILE", l.profile))
	}
	if l.region != "" && l.region != getenv("AWS_REGION") {
		env = append(env, prose.Assignment("AWS_REGION", l.region))
	}
	return env
}

var (
	// These sign the user in, or are an administrator's to run.
	actsAsUser = regexp.MustCompile(`^aws (configure|sso|organizations|sts assume-role) `)
	profileArg = regexp.MustCompile(` --profile (?:'[^']*'|[^\s'])+`)
)

func (cli) Pattern() string { return `aws [a-z0-9-]+ [a-z]` }

func (l cli) ForSDK() cloud.Completed {
	return cloud.Completed{Env: l.sdkEnv(os.Getenv), Note: l.inWords}
}

func (l cli) Complete(command, _ string) cloud.Completed {
	if actsAsUser.MatchString(command + " ") {
		return cloud.Completed{Command: command}
	}
	// The catalogue knows only the provider's profile.
	command = cloud.WithOption(profileArg.ReplaceAllString(command, ""), "--region", l.region)
	if strings.HasPrefix(command, "aws s3") {
		command = cloud.WithOption(command, "--endpoint-url", l.s3Endpoint)
	}
	return cloud.Completed{Env: l.env, Command: cloud.WithOption(command, "--profile", l.profile), Note: l.inWords}
}
