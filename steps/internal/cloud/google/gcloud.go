package google

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// gcloud is one identity, as that program is told of it.
type gcloud struct {
	env          []string // NAME=VALUE, ready for a shell
	impersonated string   // the chain of service accounts
	inWords      string   // what no option can express
}

func (*provider) CLI(root cloud.Root, asBackend bool) cloud.CLI {
	if asBackend {
		return gcloudFor(root.Backend.Login, root.Dir, os.Getenv)
	}
	return gcloudFor(root.Provider.Login, root.Dir, os.Getenv)
}

// gcloudFor takes a provider block or a backend, and the folder that its paths start from.
func gcloudFor(block project.Login, dir string, getenv func(string) string) (who gcloud) {
	if block.Impersonate != "" {
		who.impersonated = strings.Join(append(slices.Clone(block.Delegates), block.Impersonate), ",")
	}
	key := strings.TrimSpace(cmp.Or(block.Credentials, getenv("GOOGLE_APPLICATION_CREDENTIALS")))
	if rest, ok := strings.CutPrefix(key, "~/"); ok {
		key = filepath.Join(getenv("HOME"), rest)
	} else if !filepath.IsAbs(key) && key != "" {
		key = filepath.Join(dir, key)
	}
	switch {
	case block.AccessToken != "" || key == "":
	case checkout.IsFile(key): // anything else may be the key itself
		who.env = []string{prose.Assignment("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", key)}
	default:
		who.inWords = "Sign gcloud in with the key from " + cmp.Or(block.Source, "GOOGLE_APPLICATION_CREDENTIALS") + " first: tfhatch acted with that key, and the command alone does not."
	}
	return who
}

// actsAsUser matches the commands that sign the user in, or are an administrator's to run.
var actsAsUser = regexp.MustCompile(`^gcloud (auth [^p]|billing |.* add-iam-policy-binding )`)

func (gcloud) Pattern() string { return `gcloud [a-z]` }

func (who gcloud) ForSDK() cloud.Completed { return cloud.Completed{Env: who.env, Note: who.inWords} }

func (who gcloud) Complete(command, after string) cloud.Completed {
	if actsAsUser.MatchString(command + " ") {
		return cloud.Completed{Command: command}
	}
	command = cloud.WithOption(command, "--impersonate-service-account", who.impersonated)
	if rest := strings.Fields(after); who.impersonated != "" && strings.Contains(command, "print-identity-token") && len(rest) > 1 {
		command = cloud.WithOption(command, "--audiences", strings.Trim(rest[len(rest)-1], "'")) // the URL that curl calls
	}
	return cloud.Completed{Env: who.env, Command: command, Note: who.inWords}
}
