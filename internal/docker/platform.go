package docker

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// defaultPlatform is the only one that Cloud Run runs, and what AWS assumes.
const defaultPlatform = "linux/amd64"

func (s Source) platform() string { return cmp.Or(s.Platform, defaultPlatform) }

// architectureOf gives the arm64 of linux/arm64/v8.
func architectureOf(platform string) string {
	_, rest, _ := strings.Cut(cmp.Or(platform, defaultPlatform), "/")
	arch, _, _ := strings.Cut(rest, "/")
	return arch
}

// onePlatform leaves out a list, of which buildx would make an image index.
var onePlatform = regexp.MustCompile(`^linux/\w+(/\w+)?$`)

// builtImage returns the ID of what a build has just named tag. A builder may
// pass over the platform that it was asked for, as with a FROM that pins another.
func (e *Engine) builtImage(ctx context.Context, tag, platform string) (string, error) {
	image, err := e.inspect(ctx, tag)
	switch {
	case err != nil:
		return "", fmt.Errorf("the build ended well, but its image did not reach the engine: %w", err)
	case image.Os != "linux" || image.Architecture != architectureOf(platform):
		return "", fmt.Errorf("the built image is for %s/%s, not %s", image.Os, image.Architecture, platform)
	}
	return image.ID, nil
}

// Lambda takes only a plain manifest. With the containerd store, BuildKit wraps
// even one platform in an index if it has an attestation to add, or is told to.

// noAttestations is a variable, because buildx has no --provenance flag before 0.10.
const noAttestations = "BUILDX_NO_DEFAULT_ATTESTATIONS=1"

// attestsRegardless matches the versions that attest by default and do not know noAttestations yet.
var attestsRegardless = regexp.MustCompile(` v?0\.10\.[0-3]\b`)

// plainArgs leaves out the arguments by which BuildKit is told to make an index.
func (s Source) plainArgs() []Arg {
	return slices.DeleteFunc(slices.Clone(s.Args), func(arg Arg) bool {
		return arg.Name == "BUILDKIT_MULTI_PLATFORM" || strings.HasPrefix(arg.Name, "BUILDKIT_ATTEST_")
	})
}
