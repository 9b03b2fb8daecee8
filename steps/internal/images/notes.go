package images

import (
	"crypto/sha256"
	"fmt"
	"path"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// BuildNote is what the checkpoint keeps of a build.
type BuildNote struct {
	Fingerprint string `json:"fingerprint"`
	ImageID     string `json:"image_id"`
}

// LocalName is this checkout's own name for the image, in the engine.
func (img *Image) LocalName() string {
	owner := sha256.Sum256([]byte(img.Checkpoint.Dir() + img.Ref))
	return fmt.Sprintf("tfhatch/%s:%x", path.Base(project.ImagePath(img.Ref)), owner[:6])
}

// PushNote is what the checkpoint keeps of a push.
type PushNote struct {
	Digest string `json:"digest"`
	// Verified is false until the workloads have been seen running this digest.
	Verified bool `json:"verified"`
	// Fingerprint is that of the files from which it was built.
	Fingerprint string `json:"fingerprint,omitempty"`
}

func (img *Image) Built() BuildNote {
	return runner.Recall[BuildNote](img.Checkpoint, img.BuildID())
}

func (img *Image) Pushed() PushNote {
	return runner.Recall[PushNote](img.Checkpoint, img.PushID())
}

func (img *Image) NotePush(digest string) error {
	earlier := img.Pushed()
	note := PushNote{Digest: digest, Fingerprint: img.Built().Fingerprint, Verified: earlier.Verified && earlier.Digest == digest}
	return runner.Remember(img.Checkpoint, img.PushID(), note)
}

// AwaitsRollout reports whether the registry's image is one that this checkout
// pushed and has not seen running yet.
func (img *Image) AwaitsRollout() bool {
	note := img.Pushed()
	return !note.Verified && len(img.Digests) > 0 && note.Digest == img.Digests[0]
}
