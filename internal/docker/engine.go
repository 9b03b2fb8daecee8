// Package docker builds, pushes and runs images on the user's Docker engine.
package docker

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/client"
)

const answerTimeout = 15 * time.Second

// Engine is a Docker engine that has answered.
type Engine struct {
	Version string
	// Buildx is false when only the engine's own, older builder is to be had.
	Buildx bool
	// Desktop is set for Docker Desktop, whose engine has a loopback of its own.
	Desktop bool

	api *client.Client
}

// Connect reaches the engine that the docker command would use.
func Connect(ctx context.Context) (*Engine, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()

	options := []client.Opt{client.FromEnv, client.WithAPIVersionNegotiation()}
	if os.Getenv(client.EnvOverrideHost) == "" {
		// The client library knows nothing of contexts, which Desktop, Colima and rootless engines use.
		out, _ := exec.CommandContext(ctx, "docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}").Output()
		if host := strings.TrimSpace(string(out)); host != "" {
			options = append(options, client.WithHost(host))
		}
	}
	api, err := client.NewClientWithOpts(options...)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(api.DaemonHost(), "ssh://") {
		return nil, fmt.Errorf("%s is an ssh address, which tfhatch cannot use; choose a local engine with docker context use", api.DaemonHost())
	}
	server, err := api.ServerVersion(ctx)
	if err != nil {
		return nil, err
	}
	return &Engine{
		api: api, Version: server.Version, Desktop: strings.Contains(server.Platform.Name, "Docker Desktop"),
		Buildx: exec.CommandContext(ctx, "docker", "buildx", "version").Run() == nil,
	}, nil
}

// ImageID returns the ID of a local image, or "" if there is none of that name.
// An image for another platform than linux/amd64 is an error.
func (e *Engine) ImageID(ctx context.Context, name string) (string, error) {
	image, err := e.api.ImageInspect(ctx, name)
	switch {
	case cerrdefs.IsNotFound(err):
		return "", nil
	case err != nil:
		return "", err
	case image.Os+"/"+image.Architecture != platform:
		return "", fmt.Errorf("the built image is for %s/%s, not %s", image.Os, image.Architecture, platform)
	}
	return image.ID, nil
}

// Watcher is told how a build or a push is going.
type Watcher struct {
	Log      func(line string)
	Progress func(Progress)
}

// Progress is the state of one build stage or one layer.
type Progress struct {
	Item              string
	Done              bool
	Bytes, TotalBytes int64
}
