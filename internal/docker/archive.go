package docker

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/docker/docker/client"

	"github.com/tfhatch/tfhatch/internal/stall"
)

// Images as the archives of docker save and docker load.

// timeToStore is how long a registry or a disk may take, in silence, over that many bytes.
func timeToStore(bytes int64) time.Duration { return time.Duration(bytes/(10<<20)) * time.Second }

// Save writes a local image to a file, as docker save does.
func (e *Engine) Save(ctx context.Context, id, path string, watch Watcher) error {
	watch.Log("$ " + shellescape.QuoteCommand([]string{"docker", "save", "--output", filepath.Base(path), id}))
	archive, err := e.saved(ctx, id)
	if err != nil {
		return err
	}
	defer archive.Close()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, archive)
	return errors.Join(err, file.Close())
}

func (e *Engine) saved(ctx context.Context, name string) (io.ReadCloser, error) {
	image, err := e.inspect(ctx, name)
	if err != nil {
		return nil, err
	}
	ctx, watchdog := stall.Watch(ctx, stall.Limit)
	watchdog.Allow(timeToStore(image.Size)) // the engine writes the whole archive before it sends any
	archive, err := e.api.ImageSave(ctx, []string{name})
	if err != nil {
		defer watchdog.Stop()
		return nil, watchdog.Explain(theEngine, err)
	}
	return watchdog.Received(theEngine, archive), nil
}

// longestUnpacking is for an engine that has the whole archive, and says nothing until it has unpacked it.
const longestUnpacking = 10 * time.Minute

func (e *Engine) load(ctx context.Context, archive io.Reader, handle func(message)) error {
	ctx, watchdog := stall.Watch(ctx, longestUnpacking)
	defer watchdog.Stop()
	loaded, err := e.api.ImageLoad(ctx, watchdog.Sent(io.NopCloser(archive)), client.ImageLoadWithQuiet(true))
	if err == nil {
		defer loaded.Body.Close()
		err = readMessages(loaded.Body, handle)
	}
	return watchdog.Explain(theEngine, err)
}
