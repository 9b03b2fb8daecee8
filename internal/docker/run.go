package docker

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/pkg/stdcopy"
	"github.com/docker/go-connections/nat"

	"github.com/tfhatch/tfhatch/internal/stall"
)

// Run loads an image from an archive and starts it, with port published on
// loopback at addr, which is empty if the container has exited already. A
// HOSTNAME in env names the container, for Follow. stop removes it.
func (e *Engine) Run(ctx context.Context, archive io.Reader, imageID string, env []string, port int) (addr string, stop func(), err error) {
	// An engine with the containerd store gives the image an ID of its own.
	if err := e.load(ctx, archive, func(m message) {
		if _, name, ok := strings.Cut(strings.TrimSpace(m.Stream), ": "); ok && strings.HasPrefix(m.Stream, "Loaded image") {
			imageID = name
		}
	}); err != nil {
		return "", nil, err
	}

	ctx, watchdog := stall.Watch(ctx, stall.Limit)
	defer watchdog.Stop()
	defer func() { err = watchdog.Explain(theEngine, err) }()
	exposed := nat.Port(fmt.Sprintf("%d/tcp", port))
	created, err := e.api.ContainerCreate(ctx,
		&container.Config{Image: imageID, Env: env, ExposedPorts: nat.PortSet{exposed: {}}},
		&container.HostConfig{PortBindings: nat.PortMap{exposed: {{HostIP: "127.0.0.1"}}}},
		nil, nil, containerName(env))
	if err != nil {
		return "", nil, err
	}
	stop = func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTimeout)
		defer cancel()
		_ = e.api.ContainerRemove(ctx, created.ID, container.RemoveOptions{Force: true}) // nothing more can be done for it
	}
	if addr, err = e.start(ctx, created.ID, exposed); err != nil {
		stop()
		return "", nil, err
	}
	return addr, stop, nil
}

func (e *Engine) start(ctx context.Context, id string, port nat.Port) (string, error) {
	if err := e.api.ContainerStart(ctx, id, container.StartOptions{}); err != nil {
		return "", err
	}
	started, err := e.api.ContainerInspect(ctx, id)
	if err != nil {
		return "", err
	}
	published := started.NetworkSettings.Ports[port]
	if len(published) == 0 {
		return "", nil
	}
	return net.JoinHostPort("127.0.0.1", published[0].HostPort), nil
}

func containerName(env []string) (name string) {
	for _, variable := range env {
		if value, ok := strings.CutPrefix(variable, "HOSTNAME="); ok {
			name = value // the last one counts, as in the container
		}
	}
	return name
}

// Follow copies a container's output from its start until it exits.
func (e *Engine) Follow(ctx context.Context, name string, stdout, stderr io.Writer) (exitCode int, err error) {
	out, errOut := &resumingWriter{to: stdout}, &resumingWriter{to: stderr}
	e.copyLogs(ctx, name, true, out, errOut)
	exited, failed := e.api.ContainerWait(ctx, name, container.WaitConditionNotRunning)
	select {
	case exit := <-exited:
		// A followed stream can end before the engine has stored the last line.
		out.skip, errOut.skip = out.written, errOut.written
		e.copyLogs(ctx, name, false, out, errOut)
		return int(exit.StatusCode), nil
	case err := <-failed:
		return 0, err
	}
}

// copyLogs copies what it can: an engine may be set to keep no logs.
func (e *Engine) copyLogs(ctx context.Context, name string, follow bool, stdout, stderr io.Writer) {
	output, err := e.api.ContainerLogs(ctx, name, container.LogsOptions{ShowStdout: true, ShowStderr: true, Follow: follow})
	if err != nil {
		return
	}
	defer output.Close()
	_, _ = stdcopy.StdCopy(stdout, stderr, output)
}

// resumingWriter lets a stream be read again without repeating its start.
type resumingWriter struct {
	to            io.Writer
	written, skip int
}

func (w *resumingWriter) Write(data []byte) (int, error) {
	skipped := min(w.skip, len(data))
	n, err := w.to.Write(data[skipped:])
	w.skip, w.written = w.skip-skipped, w.written+n
	return skipped + n, err
}

// RemoveImage removes a local image with all its names.
func (e *Engine) RemoveImage(ctx context.Context, id string) error {
	return e.ask(ctx, func(ctx context.Context) error {
		_, err := e.api.ImageRemove(ctx, id, image.RemoveOptions{Force: true, PruneChildren: true})
		return err
	})
}
