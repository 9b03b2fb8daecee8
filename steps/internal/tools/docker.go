package tools

import (
	"context"
	"os"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/imageref"
	"github.com/tfhatch/tfhatch/internal/registry"
)

// Docker builds with an engine.
type Docker struct{ *docker.Engine }

// About describes the engine.
func (d Docker) About() About { return About{d.Version, d.Via, d.Arch, d.Buildx} }

// Publish has the engine push. An engine in a virtual machine, as Docker Desktop's
// is, cannot reach a registry on this machine's loopback; tfhatch then pushes itself.
func (d Docker) Publish(ctx context.Context, id string, to imageref.Ref, login registry.Login, archive string, watch docker.Watcher) (string, error) {
	ref := to.String()
	onLoopback := registry.OnLoopback(ref)
	why := "The engine cannot push to this machine's loopback"
	if d.PushHasStalled() {
		why = "The engine may still be waiting on the upload that stalled"
	} else if !onLoopback || !d.Desktop {
		digest, err := d.Push(ctx, id, ref, login.User, login.Password, watch)
		if err == nil || !onLoopback || ctx.Err() != nil {
			return digest, err
		}
		watch.Log(err.Error())
	}

	watch.Log(why + ", so tfhatch pushes the saved image itself.")
	defer func() { _ = os.Remove(archive) }() // the scratch folder is swept anyway
	if err := d.Save(ctx, id, archive, watch); err != nil {
		return "", err
	}
	return registry.PushArchive(ctx, archive, ref, login, func(layer registry.Layer) {
		state := docker.Waiting
		switch {
		case layer.Done:
			state = docker.Done
		case layer.Failed:
			state = docker.Failed
		case layer.Started:
			state = docker.Running
		}
		watch.Progress(docker.Progress{Item: "layer " + layer.ID, State: state, Bytes: layer.Bytes, TotalBytes: layer.TotalBytes})
	})
}
