package steps

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// The region, and the environment in which other programs act as the provider does.

// lookupEnv lets a chosen region beat the environment's, as a flag should.
func (s *stack) lookupEnv(name string) (string, bool) {
	if name == "AWS_REGION" && s.region.value != "" {
		return s.region.value, true
	}
	return os.LookupEnv(name)
}

func (s *stack) backendRegion() choice {
	return cmp.Or(chosenBy("the backend's region", s.backend.AWS.Region), chosenBy("the provider's region", s.provider.Region))
}

// terraformEnv is what Terraform needs beyond the user's environment. The s3 backend takes no region from a profile.
func (s *stack) terraformEnv() map[string]string {
	switch {
	case s.cloudKind() != project.AWS:
	case s.region.value != "":
		return map[string]string{"AWS_REGION": s.region.value}
	case s.backend.Type == "s3" && s.backend.AWS.Region == "" && s.provider.Region != "":
		return map[string]string{"AWS_REGION": s.provider.Region}
	}
	return nil
}

// toolEnv is the environment in which another program acts as the provider does.
func (s *stack) toolEnv(ctx context.Context) ([]string, error) {
	if s.amazon == nil {
		return os.Environ(), nil
	}
	login := s.provider.AWS
	if login.Profile+login.AccessKey+login.WebIdentity.ARN == "" && len(login.Roles)+len(login.ConfigFiles)+len(login.KeyFiles) == 0 &&
		(!s.isUnit() || s.root.Unit.Role.ARN == "") {
		// It finds the same credentials by itself, and can renew them.
		return withEnv(os.Environ(), map[string]string{"AWS_REGION": s.amazon.region}), nil
	}
	credentials, err := s.amazon.provider.Env(ctx)
	return withEnv(os.Environ(), credentials), err
}

func (s *stack) lacksRegion() bool {
	return s.root.Cloud == project.AWS && s.provider.Region == "" && !s.provider.Unsettled && s.awsHomes[s.dir].account != "" &&
		(s.root.DeclaresType(isAWSType) || s.backend.AWS.Region == "")
}

func (s *stack) askRegion(ctx context.Context, t *runner.Task) error {
	answer, err := s.askOne(ctx, t, s.titled("The AWS provider names no region"),
		runner.Field{Label: "Region", Help: "Such as eu-west-1.", Default: s.backend.AWS.Region, Check: oneWord},
		runner.Failure{
			ID: "missing-region", Summary: "The AWS provider names no region, and neither does the environment or the profile.", Where: s.where(s.provider.Place),
			Fix: "Pass --region " + cmp.Or(s.backend.AWS.Region, "REGION") + ", or set region in the provider block.",
		})
	for _, other := range s.stacks {
		if other == s || other.lacksRegion() {
			s.answers.of(other.dir).region = choice{answer, answered}
		}
	}
	return err
}

// withEnv is an environment with some variables changed. An empty value takes its variable out.
func withEnv(env []string, changes map[string]string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, changed := changes[name]
		return changed
	})
	for name, value := range changes {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func isAWSType(resourceType string) bool { return project.CloudOf(resourceType) == project.AWS }
func mayReadBucketKey(backend project.Backend) string {
	if backend.Type == "s3" {
		return "s3:GetEncryptionConfiguration"
	}
	return "storage.buckets.get"
}
