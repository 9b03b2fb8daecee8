package docker

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/docker/client"
	"github.com/docker/go-connections/tlsconfig"

	"github.com/tfhatch/tfhatch/internal/checkout"
)

const (
	contextVariable = "DOCKER_CONTEXT"
	defaultContext  = "default"
)

// endpoint is where an engine listens. The client library knows nothing of
// contexts, which Desktop, Colima and rootless engines use, so they are read here.
type endpoint struct {
	host          string
	fromVariable  bool   // DOCKER_HOST names it
	context       string // or this context does
	tlsDir        string
	skipTLSVerify bool
}

func (e endpoint) via() string {
	switch {
	case e.fromVariable:
		return client.EnvOverrideHost
	case e.context != "":
		return "context " + e.context
	}
	return "the default socket"
}

// socket returns the path of a Unix socket, or "" for another kind of address.
func (e endpoint) socket() string {
	if path, ok := strings.CutPrefix(e.host, "unix://"); ok {
		return path
	}
	return ""
}

// chosenEndpoint follows the docker command's order.
func (m machine) chosenEndpoint() (endpoint, error) {
	if host := strings.TrimSpace(os.Getenv(client.EnvOverrideHost)); host != "" {
		if !strings.Contains(host, "://") && !strings.HasPrefix(host, "/") {
			host = "tcp://" + host
		}
		return endpoint{host: host, fromVariable: true}, nil
	}
	name := m.currentContext()
	if name == defaultContext {
		return endpoint{host: m.defaultHost}, nil
	}
	found, err := m.readContext(fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
	found.context = name
	return found, err
}

func (m machine) currentContext() string {
	var config struct{ CurrentContext string }
	data, _ := os.ReadFile(filepath.Join(m.configDir, "config.json"))
	_ = json.Unmarshal(data, &config) // docker too carries on without the file
	return cmp.Or(os.Getenv(contextVariable), config.CurrentContext, defaultContext)
}

// readContext takes the name of a context's folder, which is the hash of its own.
func (m machine) readContext(folder string) (endpoint, error) {
	data, err := os.ReadFile(filepath.Join(m.configDir, "contexts", "meta", folder, "meta.json"))
	if err != nil {
		return endpoint{}, err
	}
	var meta struct {
		Name      string
		Endpoints struct {
			Docker struct {
				Host          string
				SkipTLSVerify bool
			}
		}
	}
	err = json.Unmarshal(data, &meta)
	return endpoint{
		host: cmp.Or(meta.Endpoints.Docker.Host, m.defaultHost), context: meta.Name,
		tlsDir: filepath.Join(m.configDir, "contexts", "tls", folder, "docker"), skipTLSVerify: meta.Endpoints.Docker.SkipTLSVerify,
	}, err
}

func (e endpoint) client() (*client.Client, error) {
	secure := client.WithTLSClientConfigFromEnv()
	if e.context != "" {
		secure = e.withContextTLS
	}
	return client.NewClientWithOpts(secure, client.WithHost(e.host), client.WithVersionFromEnv(), client.WithAPIVersionNegotiation())
}

func (e endpoint) withContextTLS(api *client.Client) error {
	file := func(name string) string {
		if path := filepath.Join(e.tlsDir, name); checkout.Exists(path) {
			return path
		}
		return ""
	}
	options := tlsconfig.Options{
		CAFile: file("ca.pem"), CertFile: file("cert.pem"), KeyFile: file("key.pem"),
		InsecureSkipVerify: e.skipTLSVerify, ExclusiveRootPools: true,
	}
	if !strings.HasPrefix(e.host, "tcp://") || options.CAFile == "" && options.CertFile == "" && !e.skipTLSVerify {
		return nil
	}
	config, err := tlsconfig.Client(options)
	if err != nil {
		return err
	}
	return client.WithHTTPClient(&http.Client{Transport: &http.Transport{TLSClientConfig: config}, CheckRedirect: client.CheckRedirect})(api)
}
