//go:build unix

package docker

import (
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// testMachine has everything, even its default socket and its PATH, in one folder.
type testMachine struct {
	machine
	t *testing.T
}

func newMachine(t *testing.T) testMachine {
	home, err := os.MkdirTemp("", "m") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	for _, name := range []string{"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_API_VERSION", "DOCKER_CERT_PATH", "WSL_DISTRO_NAME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", filepath.Join(home, "bin"))
	m := testMachine{t: t, machine: machine{
		os: "linux", home: home, configDir: home + "/.docker", runtimeDir: home + "/run",
		defaultHost: "unix://" + home + "/default.sock", kernelSettings: home + "/sys",
	}}
	m.install("docker", "exit 1")
	return m
}

func (m testMachine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m testMachine) install(command, script string) {
	write(m.t, m.home, map[string]string{"bin/" + command: "#!/bin/sh\n" + script})
	m.must(os.Chmod(filepath.Join(m.home, "bin", command), 0o700))
}

func (m testMachine) host(socket string) string { return "unix://" + filepath.Join(m.home, socket) }

// useContext returns the name of the context's folders.
func (m testMachine) useContext(name, host string) string {
	folder := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	write(m.t, m.configDir, map[string]string{
		"config.json":                            fmt.Sprintf(`{"currentContext":%q}`, name),
		"contexts/meta/" + folder + "/meta.json": fmt.Sprintf(`{"Name":%q,"Endpoints":{"docker":{"Host":%q}}}`, name, host),
	})
	return folder
}

func (m testMachine) listen(socket string, handler http.HandlerFunc) string {
	path := filepath.Join(m.home, socket)
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	listener, err := new(net.ListenConfig).Listen(m.t.Context(), "unix", path)
	m.must(err)
	site := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	site.Start()
	m.t.Cleanup(site.Close)
	return m.host(socket)
}

// unchosen is an engine that must be left alone.
func (m testMachine) unchosen(socket string) string {
	return m.listen(socket, func(http.ResponseWriter, *http.Request) { m.t.Errorf("%s was connected to", socket) })
}

func engineFor(system, arch string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Api-Version", "1.47")
		switch {
		case strings.HasPrefix(r.URL.Path, "/v1.24/"):
			http.Error(w, "client version 1.24 is too old", http.StatusBadRequest)
		case strings.HasSuffix(r.URL.Path, "/images/app/json"):
			fmt.Fprint(w, `{"RepoDigests":["example.com/app@sha256:abc"]}`)
		case strings.Contains(r.URL.Path, "/images/"):
			http.NotFound(w, r)
		default:
			fmt.Fprintf(w, `{"Version":"27.0.1","Os":%q,"Arch":%q,"KernelVersion":"6.1.0"}`, system, arch)
		}
	}
}

func (m testMachine) engine() *Engine {
	m.t.Helper()
	engine, err := m.connect(m.t.Context())
	m.must(err)
	return engine
}

func TestTheEngineIsChosenAsDockerChoosesIt(t *testing.T) {
	m := newMachine(t)
	want := func(socket, via string) {
		t.Helper()
		host := m.listen(socket, engineFor("linux", "arm64"))
		if engine := m.engine(); engine.Host != host || engine.Via != via || engine.Arch != "arm64" {
			t.Errorf("got %+v, want %s", engine, via)
		}
	}
	want("default.sock", "the default socket")
	m.useContext("two", m.host("two.sock"))
	m.useContext("one", m.host("one.sock"))
	want("one.sock", "context one")
	t.Setenv("DOCKER_CONTEXT", "two")
	want("two.sock", "context two")
	t.Setenv("DOCKER_HOST", m.host("three.sock"))
	want("three.sock", "DOCKER_HOST")
}

func TestAContextsCertificatesAreUsed(t *testing.T) {
	m := newMachine(t)
	site := httptest.NewUnstartedServer(engineFor("linux", "amd64"))
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.StartTLS()
	defer site.Close()
	folder := m.useContext("far", "tcp://"+site.Listener.Addr().String())
	_, err := m.connect(t.Context())
	if failure, ok := errors.AsType[*ConnectError](err); !ok || !strings.Contains(failure.Fix, "certificates") {
		t.Errorf("without them: %#v", err)
	}
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})
	write(t, m.configDir, map[string]string{"contexts/tls/" + folder + "/docker/ca.pem": string(authority)})
	if engine := m.engine(); engine.Version != "27.0.1" {
		t.Errorf("got %+v", engine)
	}
}

func TestTheFixSuitsTheMachine(t *testing.T) {
	stopped := func(context, socket string) func(testMachine) {
		return func(m testMachine) { m.useContext(context, m.host(socket)) }
	}
	for want, arrange := range map[string]func(testMachine){
		"`systemctl --user start docker-desktop`": stopped("desktop-linux", ".docker/desktop/docker.sock"),
		"`colima start`":                         stopped("colima", ".colima/default/docker.sock"),
		"`colima start work`":                    stopped("colima-work", ".colima/work/docker.sock"),
		"`systemctl --user start docker`":        stopped("mine", "run/docker.sock"),
		"`rdctl start`":                          stopped("rancher-desktop", ".rd/docker.sock"),
		"`systemctl --user start podman.socket`": stopped("mine", "run/podman/podman.sock"),
		"`docker context use NAME`":              stopped("mine", "odd.sock"),
		"`sudo systemctl start docker`":          func(m testMachine) { m.install("dockerd", "") },
		"Docker is not installed":                func(m testMachine) { m.must(os.Remove(m.home + "/bin/docker")) },
		`context "gone" does not exist`:          func(m testMachine) { m.t.Setenv("DOCKER_CONTEXT", "gone") },
		"over ssh (context far)":                 func(m testMachine) { m.useContext("far", "ssh://me@127.0.0.1") },
		"settings from DOCKER_HOST":              func(m testMachine) { m.t.Setenv("DOCKER_HOST", m.home+"/no-scheme.sock") },
		"Switch to Linux containers":             func(m testMachine) { m.listen("default.sock", engineFor("windows", "amd64")) },
		"`orb start`": func(m testMachine) {
			m.must(os.Symlink(m.home+"/.orbstack/run/docker.sock", m.home+"/default.sock"))
		},
		"`unset DOCKER_HOST; docker context use colima`": func(m testMachine) {
			m.useContext("colima", m.unchosen(".colima/default/docker.sock"))
			m.useContext("stopped", m.host("stopped.sock"))
			m.t.Setenv("DOCKER_HOST", m.host("dead.sock"))
		},
		"`export DOCKER_HOST=unix://~/run/docker.sock`": func(m testMachine) {
			m.unchosen("run/docker.sock")
			m.t.Setenv("DOCKER_HOST", m.host("dead.sock"))
		},
		"`export DOCKER_CONTEXT=default`": func(m testMachine) {
			m.unchosen("default.sock")
			m.t.Setenv("DOCKER_CONTEXT", "gone")
		},
		"`unset DOCKER_API_VERSION`": func(m testMachine) {
			m.listen("default.sock", engineFor("linux", "amd64"))
			m.t.Setenv("DOCKER_API_VERSION", "1.24")
		},
	} {
		t.Run(want, func(t *testing.T) {
			m := newMachine(t)
			arrange(m)
			_, err := m.connect(t.Context())
			failure, ok := errors.AsType[*ConnectError](err)
			if !ok || failure.Denied || !strings.Contains(strings.ReplaceAll(failure.Summary+failure.Fix, m.home, "~"), want) {
				t.Errorf("got %#v", err)
			}
		})
	}
}

func TestAClosedSocket(t *testing.T) {
	m := newMachine(t)
	var err error = m.noAnswer(endpoint{host: m.defaultHost}, &net.OpError{Op: "dial", Err: syscall.EACCES})
	if os.Getuid() != 0 { // no socket is closed to root
		m.unchosen("default.sock")
		m.must(os.Chmod(m.home+"/default.sock", 0))
		_, err = m.connect(t.Context())
	}
	if failure, ok := errors.AsType[*ConnectError](err); !ok || !failure.Denied || !strings.Contains(failure.Fix, "usermod -aG docker") {
		t.Errorf("got %#v", err)
	}
}
