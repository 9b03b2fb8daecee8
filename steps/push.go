package steps

import (
	"context"
	"os"
	"path/filepath"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/runner"
)

// pushNote is what the checkpoint keeps of a push.
type pushNote struct {
	Digest string `json:"digest"`
	// Verified is false until the workloads have been seen running this digest.
	Verified bool `json:"verified"`
}

// push puts a built image into the registry, unless one has arrived there since the check.
func (s *stack) push(ctx context.Context, t *runner.Task, img *image) (runner.Outcome, error) {
	if !s.needsBuild(img.artifact) {
		return alreadyDone("in the registry as " + shortDigest(img.digests[0]))
	}
	if err := s.lookInRegistry(ctx, img.artifact); err != nil {
		return failed(err)
	}
	if img.digests != nil && !s.opts.Rebuild {
		t.Warn("%s turned out to be in the registry already, and was left as it is. --rebuild overwrites it.", img.ref)
		return alreadyDone("in the registry as " + shortDigest(img.digests[0]))
	}

	t.Log("Pushing " + img.ref)
	digest, err := s.send(ctx, t, img)
	if err != nil {
		return failed(err)
	}
	t.Log("Pushed " + img.ref + "@" + digest)
	if err := runner.Remember(s.checkpoint, img.pushID(), pushNote{Digest: digest}); err != nil {
		return failed(err)
	}

	// What runs is the linux/amd64 child if the engine pushed an index.
	login, err := s.cloud.login(ctx)
	if err == nil {
		img.digests, err = registry.Digests(ctx, img.ref+"@"+digest, login)
	}
	if err != nil || img.digests == nil {
		img.digests = []string{digest}
	}
	return done(digest)
}

// send has the engine push. An engine in a virtual machine, as Docker Desktop's
// is, cannot reach a registry on this machine's loopback; tfhatch then pushes itself.
func (s *stack) send(ctx context.Context, t *runner.Task, img *image) (string, error) {
	login, err := s.cloud.login(ctx)
	if err != nil {
		return "", err
	}
	watch, onLoopback := watcher(t), registry.OnLoopback(img.ref)
	if !onLoopback || !s.engine.Desktop {
		digest, err := s.engine.Push(ctx, img.localID, img.ref, login.User, login.Password, watch)
		if err == nil || !onLoopback || ctx.Err() != nil {
			return digest, err
		}
		t.Log(err.Error())
	}

	t.Log("The engine cannot push to this machine's loopback, so tfhatch pushes the saved image itself.")
	archive := filepath.Join(s.checkpoint.Scratch(), img.key+".tar")
	defer func() { _ = os.Remove(archive) }() // the scratch folder is swept anyway
	if err := s.engine.Save(ctx, img.localID, archive); err != nil {
		return "", err
	}
	return registry.PushArchive(ctx, archive, img.ref, login, func(layer registry.Layer) {
		watch.Progress(docker.Progress{Item: "layer " + layer.ID, Done: layer.Done, Bytes: layer.Bytes, TotalBytes: layer.TotalBytes})
	})
}

// awaitsRollout reports whether the registry's image is one that this checkout
// pushed and has not seen running yet.
func (img *image) awaitsRollout() bool {
	note := runner.Recall[pushNote](img.owner.checkpoint, img.pushID())
	return !note.Verified && len(img.digests) > 0 && note.Digest == img.digests[0]
}
