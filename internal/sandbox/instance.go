package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	run "google.golang.org/api/run/v2"
)

const probeInterval = 50 * time.Millisecond

// instance is what answers for a ready revision.
type instance struct {
	handler http.Handler
	stop    func() // nil without a container
}

// shutDown does nothing on a nil instance.
func (i *instance) shutDown() {
	if i != nil && i.stop != nil {
		i.stop()
	}
}

// start runs a revision's ingress container and waits for it to answer.
func (c *Cloud) start(service, revision string, containers []*run.GoogleCloudRunV2Container, images []resolvedImage) (*instance, *deployFailure) {
	at := ingressIndex(containers)
	container, port := containers[at], int(containers[at].Ports[0].ContainerPort)
	notListening := &deployFailure{code: codeFailedPrecondition, message: fmt.Sprintf(
		"The user-provided container failed to start and listen on the port defined provided by the PORT=%d environment variable "+
			"within the allocated timeout. This can happen when the container port is misconfigured or if the timeout is too short.", port)}
	for _, image := range images {
		if !image.executable() {
			return nil, notListening
		}
	}
	if images[at].image == nil || c.options.Runtime == nil {
		return &instance{handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, "The sandbox stands in for revision %s.\n", revision)
		})}, nil
	}

	env := []string{fmt.Sprintf("PORT=%d", port), "K_SERVICE=" + service, "K_CONFIGURATION=" + service, "K_REVISION=" + revision}
	for _, variable := range container.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	addr, stop, err := c.runImage(images[at], container, env, port)
	if err != nil {
		// Cloud Run would put the cause in its logs, which the sandbox lacks.
		notListening.message += " Sandbox runtime: " + err.Error()
		return nil, notListening
	}
	started := &instance{handler: reverseProxy(addr), stop: stop}
	if !c.awaitAnswer(addr) {
		started.shutDown()
		return nil, notListening
	}
	return started, nil
}

func (c *Cloud) runImage(resolved resolvedImage, container *run.GoogleCloudRunV2Container, env []string, port int) (addr string, stop func(), err error) {
	image, err := withCommand(resolved.image, container)
	if err != nil {
		return "", nil, err
	}
	id, err := image.ConfigName()
	if err != nil {
		return "", nil, err
	}
	// A digest leaves the archive untagged, so loading it moves nobody's tag.
	ref, err := name.NewDigest(resolved.digest)
	if err != nil {
		return "", nil, err
	}
	archive, writer := io.Pipe()
	defer func() { _ = archive.Close() }() // ends the writer if the runtime stops reading
	go func() { _ = writer.CloseWithError(tarball.Write(ref, image, writer)) }()
	return c.options.Runtime.Run(c.ctx, archive, id.String(), env, port)
}

// withCommand bakes a container's command and arguments into its image.
func withCommand(image v1.Image, container *run.GoogleCloudRunV2Container) (v1.Image, error) {
	if len(container.Command) == 0 && len(container.Args) == 0 {
		return image, nil
	}
	file, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	config := file.Config
	config.Cmd = container.Args
	if len(container.Command) > 0 {
		config.Entrypoint = container.Command
	}
	return mutate.Config(image, config)
}

// awaitAnswer waits for any HTTP response. A connection proves nothing, since
// Docker's port forwarder accepts one even when the container is not listening.
func (c *Cloud) awaitAnswer(addr string) bool {
	ctx, cancel := context.WithTimeout(c.ctx, c.options.StartTimeout)
	defer cancel()
	probe, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+"/", nil)
	if err != nil {
		return false
	}
	transport := directTransport()
	for forwarded := false; ; {
		response, err := transport.RoundTrip(probe)
		if err == nil {
			_ = response.Body.Close()
			return true
		}
		failure, ok := errors.AsType[*net.OpError](err)
		refused := ok && failure.Op == "dial"
		if refused && forwarded {
			return false // the forwarder has gone, so the container has exited
		}
		forwarded = !refused
		select {
		case <-ctx.Done():
			return false
		case <-time.After(probeInterval):
		}
	}
}

func reverseProxy(addr string) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: addr})
			r.SetXForwarded()
			r.Out.Host = r.In.Host
		},
		Transport: directTransport(),
		ErrorLog:  silentLog(),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			http.Error(w, "Service Unavailable", http.StatusServiceUnavailable)
		},
	}
}

// directTransport uses no proxy and leaves no connection behind.
func directTransport() *http.Transport {
	return &http.Transport{DisableKeepAlives: true}
}
