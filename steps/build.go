package steps

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// buildNote is what the checkpoint keeps of a build.
type buildNote struct {
	Fingerprint string `json:"fingerprint"`
	ImageID     string `json:"image_id"`
}

// build builds an image under a local name, since its registry may not exist yet.
func (u *up) build(ctx context.Context, t *runner.Task, img *image) (runner.Outcome, error) {
	if !u.needsBuild(img) {
		return alreadyDone("in the registry; --rebuild builds it again")
	}
	contents, err := img.source.Scan()
	if err != nil {
		return failed(err)
	}
	owner := sha256.Sum256([]byte(u.checkpoint.Dir() + img.Ref))
	tag := fmt.Sprintf("tfhatch/%s:%x", img.Name(), owner[:6])

	earlier := runner.Recall[buildNote](u.checkpoint, img.buildID())
	if !u.opts.Rebuild && earlier.Fingerprint == contents.Fingerprint {
		if id, _ := u.engine.ImageID(ctx, tag); id != "" && id == earlier.ImageID {
			img.localID = id
			return alreadyDone("built earlier from the same files")
		}
	}

	if !u.engine.Buildx {
		t.Warn("docker buildx is not installed, so the engine's older builder is used. It honours .dockerignore, but lacks BuildKit features such as RUN --mount.")
	}
	if img.localID, err = u.engine.Build(ctx, img.source, tag, u.checkpoint.Scratch(), watcher(t)); err != nil {
		return failed(u.explainBuild(ctx, img, err))
	}
	if err := runner.Remember(u.checkpoint, img.buildID(), buildNote{contents.Fingerprint, img.localID}); err != nil {
		return failed(err)
	}
	return done("linux/amd64 from " + u.shown(img.source.Dockerfile))
}

func (u *up) explainBuild(ctx context.Context, img *image, err error) error {
	broken, ok := errors.AsType[*docker.BuildError](err)
	if !ok {
		return err
	}
	failure := u.diagnose(ctx, broken.Output, true)
	failure.Where = u.where(project.Place{File: img.source.Dockerfile, Line: broken.Line})
	if failure.ID == "" {
		failure.ID, failure.Summary = "build-failed", "The image "+img.key+" does not build."
		failure.Fix = "Mend the cause above, then try again."
	}
	return failure
}

func watcher(t *runner.Task) docker.Watcher {
	return docker.Watcher{Log: t.Log, Progress: func(p docker.Progress) {
		status := runner.Running
		if p.Done {
			status = runner.Done
		}
		t.Progress(runner.Progress{Item: p.Item, Status: status, Bytes: p.Bytes, TotalBytes: p.TotalBytes})
	}}
}
