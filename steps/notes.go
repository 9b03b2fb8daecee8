package steps

import (
	"crypto/sha256"
	"fmt"
	"path"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// buildNote is what the checkpoint keeps of a build.
type buildNote struct {
	Fingerprint string `json:"fingerprint"`
	ImageID     string `json:"image_id"`
}

// localName is this checkout's own name for the image, in the engine.
func (img *image) localName() string {
	owner := sha256.Sum256([]byte(img.checkpoint.Dir() + img.Ref))
	return fmt.Sprintf("tfhatch/%s:%x", path.Base(project.ImagePath(img.Ref)), owner[:6])
}

// pushNote is what the checkpoint keeps of a push.
type pushNote struct {
	Digest string `json:"digest"`
	// Verified is false until the workloads have been seen running this digest.
	Verified bool `json:"verified"`
	// Fingerprint is that of the files from which it was built.
	Fingerprint string `json:"fingerprint,omitempty"`
}

func (img *image) built() buildNote {
	return runner.Recall[buildNote](img.checkpoint, img.buildID())
}

func (img *image) pushed() pushNote {
	return runner.Recall[pushNote](img.checkpoint, img.pushID())
}

func (img *image) notePush(digest string) error {
	earlier := img.pushed()
	note := pushNote{Digest: digest, Fingerprint: img.built().Fingerprint, Verified: earlier.Verified && earlier.Digest == digest}
	return runner.Remember(img.checkpoint, img.pushID(), note)
}

// awaitsRollout reports whether the registry's image is one that this checkout
// pushed and has not seen running yet.
func (img *image) awaitsRollout() bool {
	note := img.pushed()
	return !note.Verified && len(img.digests) > 0 && note.Digest == img.digests[0]
}
