package docker

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/docker/docker/client"
	"github.com/docker/go-connections/tlsconfig"

	"github.com/tfhatch/tfhatch/internal/checkout"
)

// machine is where engines are looked for. Only the chosen one is ever connected to.
type machine struct {
	os                          string
	home, configDir, runtimeDir string
	defaultHost, kernelSettings string
}

func thisMachine() machine {
	home, err := os.UserHomeDir()
	if err != nil {
		// As docker does where HOME is not set.
		if account, err := user.Current(); err == nil {
			home = account.HomeDir
		}
	}
	return machine{
		os: runtime.GOOS, home: home, configDir: cmp.Or(os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker")),
		runtimeDir: os.Getenv("XDG_RUNTIME_DIR"), defaultHost: client.DefaultDockerHost, kernelSettings: "/proc/sys",
	}
}

func isInstalled(command string) bool {
	_, err := exec.LookPath(command)
	return err == nil
}

// otherEndpoint returns an engine, not the chosen one, whose socket exists. The current context comes first.
func (m machine) otherEndpoint(chosen endpoint) (endpoint, bool) {
	var candidates []endpoint
	current := m.currentContext()
	folders, _ := os.ReadDir(filepath.Join(m.configDir, "contexts", "meta"))
	for _, folder := range folders {
		if found, err := m.readContext(folder.Name()); err == nil && found.context == current {
			candidates = slices.Insert(candidates, 0, found)
		} else if err == nil {
			candidates = append(candidates, found)
		}
	}
	candidates = append(candidates, endpoint{host: m.defaultHost, context: defaultContext})
	for _, socket := range m.wellKnownSockets() {
		candidates = append(candidates, endpoint{host: "unix://" + socket})
	}
	for _, candidate := range candidates {
		if socket := candidate.socket(); checkout.Exists(socket) && realPath(socket) != realPath(chosen.socket()) {
			return candidate, true
		}
	}
	return endpoint{}, false
}

func (m machine) wellKnownSockets() []string {
	var sockets []string
	for _, dir := range []string{".docker/run", ".docker/desktop", ".colima/default", ".config/colima/default", ".orbstack/run", ".rd"} {
		sockets = append(sockets, filepath.Join(m.home, dir, "docker.sock"))
	}
	if m.runtimeDir != "" {
		sockets = append(sockets, filepath.Join(m.runtimeDir, "docker.sock"), filepath.Join(m.runtimeDir, "podman", "podman.sock"))
	}
	return sockets
}

// product is a kind of engine, and how it is started.
type product struct{ name, start string }

// productAt tells by an endpoint's context and address what is meant to listen there.
func (m machine) productAt(e endpoint) (product, bool) {
	// The default socket is often a link to the product's own, which dangles while that is stopped.
	target, _ := os.Readlink(e.socket())
	address := filepath.ToSlash(e.host + " " + target)
	is := func(context string, marks ...string) bool {
		return e.context == context || slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(address, mark) })
	}
	switch {
	case e.socket() == "" && !strings.HasPrefix(e.host, "npipe://"):
		return product{}, false
	case is("colima", "/.colima/", "/.config/colima/"):
		return product{"Colima", "Run `colima start" + colimaProfile(cmp.Or(target, e.socket())) + "`."}, true
	case is("orbstack", "/.orbstack/"):
		return product{"OrbStack", "Run `orb start`."}, true
	case is("rancher-desktop", "/.rd/"):
		return product{"Rancher Desktop", "Start Rancher Desktop, with dockerd (moby) as its container engine: `rdctl start`."}, true
	case is("podman", "podman"):
		return m.podman(e), true
	case is("desktop-linux", "/.docker/run/", "/.docker/desktop/", "dockerDesktop", "com.docker.docker", "docker-desktop"):
		return m.desktop(), true
	case is("rootless", "/run/user/"), m.runtimeDir != "" && e.socket() == filepath.Join(m.runtimeDir, "docker.sock"):
		return product{"Rootless Docker", "Run `systemctl --user start docker`."}, true
	case e.host != m.defaultHost:
		return product{}, false
	case m.os == "linux" && (isInstalled("dockerd") || checkout.Exists(e.socket())):
		return product{"Docker", "Run `sudo systemctl start docker`."}, true
	// Colima and Rancher Desktop take their contexts away when they stop.
	case isInstalled("colima"):
		return product{"Colima", "Run `colima start`."}, true
	case isInstalled("rdctl"):
		return m.productAt(endpoint{host: e.host, context: "rancher-desktop"})
	case m.os != "linux":
		return m.desktop(), true
	}
	return product{"Docker", "Run `sudo systemctl start docker`. If only the docker command is installed, add the engine: " + m.installPage()}, true
}

func colimaProfile(socket string) string {
	dir := filepath.Dir(socket)
	if profile := filepath.Base(dir); profile != "default" && strings.HasSuffix(filepath.Dir(dir), "colima") {
		return " " + profile
	}
	return ""
}

func (m machine) desktop() product {
	switch m.os {
	case "darwin":
		return product{"Docker Desktop", "Start Docker Desktop: `open -a Docker`."}
	case "linux":
		if os.Getenv("WSL_DISTRO_NAME") == "" {
			return product{"Docker Desktop", "Start Docker Desktop: `systemctl --user start docker-desktop`."}
		}
	}
	return product{"Docker Desktop", "Start Docker Desktop from the Start menu."}
}

func (m machine) podman(e endpoint) product {
	switch {
	case m.os != "linux":
		return product{"Podman", "Run `podman machine start`."}
	case e.socket() == "/run/podman/podman.sock", e.host == m.defaultHost:
		return product{"Podman", "Run `sudo systemctl start podman.socket`."}
	}
	return product{"Podman", "Run `systemctl --user start podman.socket`."}
}

func (m machine) installPage() string {
	if m.os == "linux" {
		return "https://docs.docker.com/engine/install/"
	}
	return "https://docs.docker.com/get-started/get-docker/"
}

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
