package steps

import (
	"context"
	"path/filepath"

	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// pushImage puts a built image into the registry, unless one has arrived there since the check.
func pushImage(ctx context.Context, t *runner.Task, s *stack, img *image) (runner.Outcome, error) {
	if !s.run.images.needsBuild(img.artifact) {
		return runner.FoundDone("in the registry as " + prose.ShortDigest(img.digests[0]))
	}
	if err := lookInRegistry(ctx, s, img.artifact); err != nil {
		return runner.Fail(err)
	}
	if arrived, err := recognisePush(ctx, s, img); err != nil {
		return runner.Fail(err)
	} else if arrived {
		return runner.FoundDone("this build is in the registry as " + prose.ShortDigest(img.digests[0]))
	}
	if img.digests != nil && !s.run.opts.Rebuild && !img.rebuild {
		t.Warn("%s turned out to be in the registry already, and was left as it is. --rebuild overwrites it.", img.ref)
		return runner.FoundDone("in the registry as " + prose.ShortDigest(img.digests[0]))
	}

	if err := protectPush(ctx, t, s, img); err != nil {
		return runner.Fail(err)
	}
	login, err := s.account.Login(ctx, img.Repository)
	if err != nil {
		return runner.Fail(err)
	}
	digest, err := s.run.images.engine.Publish(ctx, img.localID, img.ref, login, filepath.Join(s.checkpoint.Scratch(), img.key+".tar"), watcher(t))
	if err != nil && img.rebuild && diagnose.IsImmutableTag(s.diagnose(ctx, err.Error(), false).ID) {
		failure := s.diagnose(ctx, err.Error(), false)
		failure.Summary = "The source has changed since " + img.ref + " was pushed, and its repository's tags are immutable. The earlier build was not deployed."
		failure.Fix, failure.NeedsInput = "Give the image a new tag, then run again. To deploy the earlier build, run in a terminal and decline the new one.", true
		return runner.Fail(failure)
	} else if err != nil {
		return runner.Fail(err)
	}
	t.Log("Pushed " + img.ref + "@" + digest)
	if err := img.notePush(digest); err != nil {
		return runner.Fail(err)
	}

	// What runs is the linux/amd64 child if the engine pushed an index.
	img.digests, err = s.account.Digests(ctx, img.ref+"@"+digest, login)
	if err != nil || img.digests == nil {
		img.digests = []string{digest}
	}
	return runner.Did(digest)
}
