package steps

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/runner"
)

// build builds an image under a local name, since its registry may not exist yet.
func build(ctx context.Context, t *runner.Task, s *stack, img *image) (runner.Outcome, error) {
	private := slices.Concat(secretFiles(s.run.proj), img.recipe.rules.private)
	for _, secret := range img.recipe.secrets {
		private = append(private, secret.File)
	}
	if err := rememberPrivateFiles(s.Top, s.dir, s.checkpoint.Dir(), private); err != nil {
		return runner.Fail(err)
	}
	if !s.run.images.needsBuild(img.artifact) {
		return runner.FoundDone("in the registry; --rebuild builds it again")
	}
	// Files may have come or changed since the check. One that changes from here on leaves an outdated fingerprint, and so costs only a build.
	contents, err := s.run.images.settleContext(ctx, t, img.artifact)
	if err != nil {
		return runner.Fail(err)
	}
	id := earlierBuild(ctx, s, img, contents.Fingerprint)
	isBuilt := id != ""
	if !isBuilt {
		if !s.run.images.engine.About().Buildx {
			t.Warn("docker buildx is not installed, so the engine's older builder is used. It honours .dockerignore, but lacks BuildKit features such as RUN --mount.")
		}
		contents = contents.Labelled(provenanceLabel, provenanceFor(s.root0, contents.Digest()).String())
		if id, err = s.run.images.engine.Build(ctx, contents, img.localName(), s.checkpoint.Scratch(), watcher(t)); err != nil {
			return runner.Fail(explainBuild(ctx, s, img, err))
		}
	}
	if img.localID, err = s.run.images.withoutSecretArgs(ctx, t, img, id); err != nil {
		return runner.Fail(err)
	}
	if err := runner.Remember(s.checkpoint, img.buildID(), buildNote{contents.Fingerprint, img.localID}); err != nil {
		return runner.Fail(err)
	}
	if isBuilt {
		return runner.FoundDone("built earlier from the same files")
	}
	return runner.Did(cmp.Or(img.spec.Platform, "linux/amd64") + " from " + s.Shown(img.recipe.dockerfile.Text))
}

// earlierBuild returns the ID of an image in the engine that was built from files with this fingerprint, or "".
func earlierBuild(ctx context.Context, s *stack, img *image, fingerprint string) string {
	if earlier := img.built(); !s.run.opts.Rebuild && earlier.Fingerprint == fingerprint {
		if id, _ := s.run.images.engine.ImageID(ctx, img.localName()); id == earlier.ImageID {
			return id
		}
	}
	return ""
}

func explainBuild(ctx context.Context, s *stack, img *image, err error) error {
	broken, ok := errors.AsType[*docker.BuildError](err)
	if !ok {
		return err
	}
	failure := s.diagnose(ctx, broken.Output, true)
	failure.Detail = broken.FromFailedStep()
	failure.Where = s.Where(diag.Place{File: img.recipe.dockerfile.Text, Line: broken.Line})
	if failure.ID == "" {
		failure.ID, failure.Summary = "build-failed", "The image "+img.key+" does not build."
		failure.Fix = "Mend what the error names, then try again."
	}
	return failure
}
