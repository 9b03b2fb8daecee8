package steps

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// The checks of the tools and credentials on this machine.

// checkMachine looks for everything side by side, so that a newcomer learns at
// once all that is missing. It returns each root's way into the cloud.
func (u *up) checkMachine(ctx context.Context, t *runner.Task) ([]*google, error) {
	n := len(u.stacks)
	accounts, problems := make([]*google, n), make([]error, 2*n+1)
	var checks sync.WaitGroup
	var images []project.Image
	for i, s := range u.stacks {
		checks.Go(func() { problems[i] = s.checkTerraform(ctx) })
		checks.Go(func() { accounts[i], problems[n+i] = s.signInToGoogle(ctx, t) })
		// A placeholder may have been replaced long ago, so the engine is looked for once that is known.
		images = append(images, slices.DeleteFunc(slices.Clone(s.root.Images), func(img project.Image) bool { return img.Placeholder != "" || img.Foreign })...)
	}
	if len(images) > 0 {
		checks.Go(func() { problems[2*n] = u.connectEngine(ctx) })
	}
	checks.Wait()

	if problems = slices.DeleteFunc(problems, func(err error) bool { return err == nil }); len(problems) > 0 {
		// The registry cannot be asked now, so an image must be taken to need building.
		if len(images) > 0 && images[0].Ref != "" && !u.canBuild() {
			problems = append(problems, u.noDockerfile(images[0]))
		}
		return nil, together(problems)
	}

	tools := u.main.binary.Product() + " " + u.main.tf.Version
	if u.engine != nil {
		tools += ", Docker " + u.engine.Version
	}
	t.Found(runner.Fact{Label: "Tools", Value: tools})
	if ignored := terraform.IgnoredEnv(); len(ignored) > 0 {
		t.Warn("%s is not passed on to Terraform. Use --var, --var-file or --backend-config.", strings.Join(ignored, ", "))
	}
	return accounts, nil
}

func (s *stack) checkTerraform(ctx context.Context) error {
	const install = "Install Terraform (https://developer.hashicorp.com/terraform/install) or OpenTofu " +
		"(https://opentofu.org/docs/intro/install/), or name the program with --tf-bin."
	failure := &runner.Failure{ID: "no-terraform", Summary: "Neither terraform nor tofu was found on PATH.", Fix: install, NeedsInput: true}
	err := s.binaryErr
	if err == nil {
		s.tf, err = terraform.New(ctx, s.binary, s.dir)
	}
	switch {
	case err == nil:
		return nil
	case s.binaryErr == nil || s.opts.TerraformBin != "":
		failure.Summary, failure.Detail = cmp.Or(s.opts.TerraformBin, s.binary.Command())+" cannot be run.", err.Error()
	}
	return failure
}

func (u *up) connectEngine(ctx context.Context) error {
	if u.engine != nil {
		return nil
	}
	engine, err := docker.Connect(ctx)
	if err == nil {
		u.engine = engine
		return nil
	}
	failure := u.main.diagnose(ctx, err.Error(), false)
	if !failure.NeedsInput {
		failure = &runner.Failure{
			ID: "docker-not-running", Summary: "The Docker engine does not answer.", Detail: err.Error(), NeedsInput: true,
			Fix: "Start it, and check with: docker info",
		}
	}
	return failure
}
