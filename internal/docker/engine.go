// Package docker builds, pushes and runs images on the user's Docker engine.
package docker

import (
	"context"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/client"

	"github.com/tfhatch/tfhatch/internal/stall"
)

const (
	answerTimeout = 15 * time.Second
	// theEngine starts the error of a call that has stalled, and is matched in assets/failures.
	theEngine = "the Docker engine"
)

// Engine is a Docker engine that has answered.
type Engine struct {
	Version string
	// Host is the engine's address, and Via says for people what chose it.
	Host, Via string
	// Arch is the engine's architecture, as GOARCH names it.
	Arch string
	// Buildx is false when only the engine's own, older builder is to be had.
	Buildx bool
	// Desktop is set for Docker Desktop, whose engine has a loopback of its own.
	Desktop bool

	api           *client.Client
	context       string // the one that names it, or ""
	buildxVersion string
	pushStalled   atomic.Bool
	// kernel is the release of the engine's, and kernelSettings where this machine's shows its own.
	kernel, kernelSettings string
}

// Connect reaches the engine that the docker command would use, and no other. Its errors are *ConnectError.
func Connect(ctx context.Context) (*Engine, error) { return thisMachine().connect(ctx) }

func (m machine) connect(ctx context.Context) (*Engine, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()

	chosen, err := m.chosenEndpoint()
	if err != nil {
		return nil, m.badContext(chosen, err)
	}
	if strings.HasPrefix(chosen.host, "ssh://") {
		return nil, m.overSSH(chosen)
	}
	api, err := chosen.client()
	if err != nil {
		return nil, m.badAddress(chosen, err)
	}
	server, err := api.ServerVersion(ctx)
	if err != nil {
		_ = api.Close() // it has no connection worth keeping
		return nil, m.noAnswer(chosen, err)
	}
	if server.Os == "windows" {
		_ = api.Close()
		return nil, windowsContainers(chosen)
	}
	version := exec.CommandContext(ctx, "docker", "buildx", "version")
	version.WaitDelay = time.Second // the plugin is a child of docker, and outlives it
	buildx, err := version.Output()
	return &Engine{
		api: api, Version: server.Version, Host: chosen.host, Via: chosen.via(), Arch: server.Arch,
		Desktop: strings.Contains(server.Platform.Name, "Docker Desktop"),
		Buildx:  err == nil, buildxVersion: string(buildx), context: chosen.context,
		kernel: server.KernelVersion, kernelSettings: m.kernelSettings,
	}, nil
}

// ask makes a call that a sound engine answers at once.
func (e *Engine) ask(ctx context.Context, call func(context.Context) error) error {
	_, err := stall.Call(ctx, stall.Limit, theEngine, func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx) })
	return err
}

func (e *Engine) inspect(ctx context.Context, name string) (image.InspectResponse, error) {
	return stall.Call(ctx, stall.Limit, theEngine, func(ctx context.Context) (image.InspectResponse, error) { return e.api.ImageInspect(ctx, name) })
}

// ImageID returns the ID of a local image, or "" if there is none of that name.
func (e *Engine) ImageID(ctx context.Context, name string) (string, error) {
	image, err := e.inspect(ctx, name)
	if cerrdefs.IsNotFound(err) {
		return "", nil
	}
	return image.ID, err
}
