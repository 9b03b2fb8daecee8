package images

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/runner"
)

// Keeping secret build arguments out of the image that is pushed.

// GuardedArgs are those that look secret, but for keys that are made for browsers and the ones that --include-arg lets in.
func GuardedArgs(args []docker.Arg, included []string) []docker.Arg {
	return slices.DeleteFunc(slices.Clone(args), func(arg docker.Arg) bool {
		return !secret.Is(arg.Name, arg.Value) || secret.MayShip(arg.Name, arg.Value) || slices.Contains(included, arg.Name)
	})
}

// WithoutSecretArgs takes the ID of the image just built or found, and returns that of one that is safe to push.
func (s *Store) WithoutSecretArgs(ctx context.Context, t *runner.Task, img *Image, id string) (string, error) {

	guarded := GuardedArgs(img.Recipe.Args, s.Opts.IncludeArgs)
	if len(guarded) == 0 {
		return id, nil
	}
	scrubbed, err := s.Engine.Scrub(ctx, img.Recipe.Source(), img.LocalName(), guarded)
	if leak, ok := errors.AsType[*docker.SecretInImage](err); ok {
		return "", &runner.Failure{
			ID: "secret-in-image", Where: s.Shown(img.Recipe.Dockerfile.Text), NeedsInput: true,
			Summary: fmt.Sprintf("The build argument %s looks secret, and the image %s holds its value in %s. The image is not pushed.", leak.Arg, img.Key, leak.Place),
			Fix: fmt.Sprintf("If the service needs it, set it in Terraform instead. If only the build does, read it with RUN --mount=type=secret,id=%[1]s and pass --build-secret id=%[1]s,env=%[1]s.\n"+
				"If whoever can pull the image may see it, pass --include-arg %[1]s.", leak.Arg),
		}
	} else if err != nil {
		return "", fmt.Errorf("searching the image for secret build arguments: %w", err)
	}
	if scrubbed != id {
		t.Log("Took the values of secret build arguments out of the image's history.")
	}
	return scrubbed, nil
}
