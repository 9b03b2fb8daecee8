package docker

import (
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/registry"
)

var pushedDigest = regexp.MustCompile(`digest: (sha256:[0-9a-f]{64})`)

// Push pushes a local image as ref, which must have a tag, and returns its
// digest. The password goes to the engine with this one request and is stored nowhere.
func (e *Engine) Push(ctx context.Context, id, ref, user, password string, watch Watcher) (string, error) {
	if err := e.api.ImageTag(ctx, id, ref); err != nil {
		return "", err
	}
	host, _, _ := strings.Cut(ref, "/")
	auth, err := registry.EncodeAuthConfig(registry.AuthConfig{Username: user, Password: password, ServerAddress: host})
	if err != nil {
		return "", err
	}
	stream, err := e.api.ImagePush(ctx, ref, image.PushOptions{RegistryAuth: auth})
	if err != nil {
		return "", err
	}
	defer stream.Close()
	return followPush(stream, watch)
}

func followPush(stream io.Reader, watch Watcher) (string, error) {
	var digest string
	err := readMessages(stream, func(m message) {
		if match := pushedDigest.FindStringSubmatch(m.Status); match != nil {
			digest = match[1]
		}
		if m.ID != "" {
			size := m.ProgressDetail
			watch.Progress(Progress{
				Item: "layer " + m.ID, Bytes: min(size.Current, size.Total), TotalBytes: size.Total,
				Done: m.Status == "Pushed" || strings.HasSuffix(m.Status, "exists") || strings.HasPrefix(m.Status, "Mounted"),
			})
		}
		if m.Status != "" && m.Status != "Pushing" {
			watch.Log(strings.TrimPrefix(m.ID+": "+m.Status, ": "))
		}
	})
	if err == nil && digest == "" {
		err = errors.New("the engine ended the push without a digest: unexpected EOF")
	}
	return digest, err
}

// Save writes a local image to a file, as docker save does.
func (e *Engine) Save(ctx context.Context, id, path string) error {
	archive, err := e.api.ImageSave(ctx, []string{id})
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
