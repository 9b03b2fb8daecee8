package docker

import (
	"archive/tar"
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/build"
	"github.com/moby/go-archive"

	"github.com/tfhatch/tfhatch/internal/subprocess"
)

// sentDockerfile is the Dockerfile's name in the archive. The real one may be
// ignored, or lie outside the context.
const sentDockerfile = ".tfhatch.dockerfile"

// buildWithEngine uses the builder that every engine has. That builder takes
// whatever it is sent, so the .dockerignore is applied here.
func (e *Engine) buildWithEngine(ctx context.Context, contents Contents, tag string, output *subprocess.Lines) error {
	source := contents.source
	files, err := contextArchive(source, slices.Concat(contents.own, contents.added))
	if err != nil {
		return err
	}
	defer files.Close()
	response, err := e.api.ImageBuild(ctx, files, build.ImageBuildOptions{
		Dockerfile: sentDockerfile, Tags: []string{tag}, Platform: source.platform(), Remove: true, ForceRemove: true,
		Target: source.Target, BuildArgs: source.argValues(), Labels: source.labels,
	})
	if err != nil {
		return err
	}
	defer response.Body.Close()

	// The engine paints what a RUN writes to its standard error.
	unpainted := strings.NewReplacer("\x1b[91m", "", "\x1b[0m", "")
	return readMessages(response.Body, func(m message) { _, _ = unpainted.WriteString(output, m.Stream) })
}

func contextArchive(source Source, patterns []string) (io.ReadCloser, error) {
	dockerfile, err := os.ReadFile(source.Dockerfile)
	if err != nil {
		return nil, err
	}
	files, err := archive.TarWithOptions(realPath(source.Context), &archive.TarOptions{
		ExcludePatterns: patterns, ChownOpts: &archive.ChownOpts{},
	})
	if err != nil {
		return nil, err
	}
	file := func(contents []byte) archive.TarModifierFunc {
		return func(name string, _ *tar.Header, _ io.Reader) (*tar.Header, []byte, error) {
			return &tar.Header{Name: name, Mode: 0o600, Typeflag: tar.TypeReg}, contents, nil
		}
	}
	// The engine drops these two from the context when the ignore file names them.
	return archive.ReplaceFileTarWrapper(files, map[string]archive.TarModifierFunc{
		sentDockerfile:  file(dockerfile),
		".dockerignore": file([]byte(sentDockerfile + "\n.dockerignore\n")),
	}), nil
}
