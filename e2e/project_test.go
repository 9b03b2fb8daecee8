//go:build linux

package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tfhatch/tfhatch/internal/sandbox"
)

// project is a test's workplace.
type project struct {
	workplace
	t *testing.T
}

// workplace is one user's checkout and machine, and their project in the sandbox. Benchmarks have them too.
type workplace struct {
	t     testing.TB
	cloud *sandbox.Project // nil on AWS
	ids   *strings.Replacer
	dir   string
	home  string
	env   []string
	user  uint32
}

func parallel(t *testing.T) {
	t.Helper()
	if skipReason != "" {
		t.Skip(skipReason)
	}
	t.Parallel()
}

// newProject is the sample project, whole, in an empty cloud project.
func newProject(t *testing.T, activationDelay time.Duration) *project {
	t.Helper()
	parallel(t)
	return checkOut(t, shared.cloud.AddProject(sandbox.ProjectOptions{ActivationDelay: activationDelay}))
}

// newQuickProject is the sample project without its APIs and IAM member, on
// which the provider spends fixed waits. The APIs are on, and the service is private.
func newQuickProject(t *testing.T) *project {
	t.Helper()
	return newQuickProjectWith(t, sandbox.ProjectOptions{})
}

func newQuickProjectWith(t *testing.T, options sandbox.ProjectOptions) *project {
	t.Helper()
	parallel(t)
	p := checkOut(t, shared.cloud.AddProject(options))
	p.remove("infra/apis.tf", "infra/iam.tf")
	p.enable("run.googleapis.com", "artifactregistry.googleapis.com", "iam.googleapis.com")
	return p
}

// teammate is a fresh clone of a quick project, on another machine.
func (p *project) teammate() *project {
	other := checkOut(p.t, p.cloud)
	other.remove("infra/apis.tf", "infra/iam.tf")
	return other
}

// checkOut gives a new user the sample project. They have no gcloud, and have never run docker login.
func checkOut(t *testing.T, cloud *sandbox.Project) *project {
	t.Helper()
	p := newUser(t, "sample", strings.NewReplacer("PROJECT_ID", cloud.ID))
	p.cloud = cloud
	p.setenv("GOOGLE_OAUTH_ACCESS_TOKEN", cloud.Token)
	return p
}

// newUser has a home, the tools, a checkout of a folder of testdata, and no credentials.
func newUser(t *testing.T, fixture string, ids *strings.Replacer) *project {
	t.Helper()
	return &project{workplace: *newWorkplace(t, fixture, ids), t: t}
}

func newWorkplace(t testing.TB, fixture string, ids *strings.Replacer) *workplace {
	t.Helper()
	home, err := os.MkdirTemp("", "home-")
	must(t, err)
	p := &workplace{t: t, ids: ids, home: home, dir: filepath.Join(home, "my app")}
	p.env = []string{
		"HOME=" + home, "TMPDIR=" + home, "PATH=" + filepath.Join(home, "bin"), "DOCKER_HOST=" + shared.engineHost(nearEngine),
		"SSL_CERT_FILE=" + shared.path("ca.pem"), "TF_CLI_CONFIG_FILE=" + shared.path("mirror.tfrc"),
		"GCE_METADATA_HOST=127.0.0.1:1", "AWS_EC2_METADATA_DISABLED=true", "CHECKPOINT_DISABLE=1", "GIT_CONFIG_NOSYSTEM=1",
		"GOGC=400",                // Terraform and the providers spend a fifth of their time collecting garbage
		"TF_DISABLE_PLUGIN_TLS=1", // and a tenth on new keys for each start of a provider
	}
	for _, link := range []string{"bin/terraform", "bin/docker", "bin/git", ".docker/cli-plugins/docker-buildx"} {
		p.install(link)
	}

	files := os.DirFS("testdata/" + fixture)
	must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := fs.ReadFile(files, name)
		p.write(name, string(contents))
		return err
	}))
	app, err := os.ReadFile(filepath.Join(shared.found, "app"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(p.dir, "app"), app, 0o755))
	return p
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *workplace) install(link string) {
	path := filepath.Join(p.home, link)
	must(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(p.t, os.Symlink(shared.path("bin/"+filepath.Base(link)), path))
}

func (p *workplace) uninstall(link string) { must(p.t, os.Remove(filepath.Join(p.home, link))) }

// own puts the project's ID in place of PROJECT_ID, or on AWS the account's in place of ACCOUNT_ID.
func (p *workplace) own(text string) string { return p.ids.Replace(text) }

func (p *workplace) bucket() string { return p.own("PROJECT_ID-tfstate") }

func (p *workplace) setenv(name, value string) {
	p.env = slices.DeleteFunc(p.env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	if value != "" {
		p.env = append(p.env, name+"="+p.own(value))
	}
}

func (p *workplace) write(name, contents string) {
	path := filepath.Join(p.dir, name)
	must(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(p.t, os.WriteFile(path, []byte(p.own(contents)), 0o644))
}

func (p *workplace) read(name string) string {
	contents, err := os.ReadFile(filepath.Join(p.dir, name))
	must(p.t, err)
	return string(contents)
}

func (p *workplace) replace(name, old, with string) {
	p.t.Helper()
	contents := p.read(name)
	if !strings.Contains(contents, p.own(old)) {
		p.t.Fatalf("%s does not contain %q", name, old)
	}
	p.write(name, strings.Replace(contents, p.own(old), with, 1))
}

func (p *workplace) remove(names ...string) {
	for _, name := range names {
		must(p.t, os.RemoveAll(filepath.Join(p.dir, name)))
	}
}

// tool runs one of the user's tools in the checkout.
func (p *workplace) tool(name string, args ...string) (string, error) {
	cmd := exec.CommandContext(p.t.Context(), shared.path("bin/"+name), args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (p *workplace) mustRun(name string, args ...string) string {
	p.t.Helper()
	out, err := p.tool(name, args...)
	if err != nil {
		p.t.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
	return out
}

func (p *project) commit() {
	p.mustRun("git", "init", "--quiet")
	p.mustRun("git", "add", ".")
	p.mustRun("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Start")
}

func (p *project) wantEmptyPlan(program string) {
	p.t.Helper()
	p.mustRun(program, "-chdir=infra", "plan", "-no-color", "-input=false", "-detailed-exitcode")
}

// request calls the sandbox, or a service in it, and returns the status and body.
func (p *workplace) request(method, url, token, body string) (int, string) {
	p.t.Helper()
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(shared.cloud.CACert())
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(addr)
			return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
		},
	}}
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.own(url), strings.NewReader(p.own(body)))
	must(p.t, err)
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	must(p.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(p.t, err)
	return response.StatusCode, string(answer)
}

func (p *project) post(url, body string) {
	p.t.Helper()
	if status, answer := p.request(http.MethodPost, url, p.cloud.Token, body); status != http.StatusOK {
		p.t.Fatalf("POST %s: %d %s", url, status, answer)
	}
}

func (p *project) enable(apis ...string) {
	p.post("https://serviceusage.googleapis.com/v1/projects/PROJECT_ID/services:batchEnable", `{"serviceIds":["`+strings.Join(apis, `","`)+`"]}`)
}

// await waits for something in the cloud.
func (p *project) await(what string, happened func() bool) {
	p.t.Helper()
	(&process{t: p.t, shown: func() string { return "" }}).await(what, happened)
}

func (p *project) createBucket() {
	p.post("https://storage.googleapis.com/storage/v1/b?project=PROJECT_ID", `{"name":"PROJECT_ID-tfstate","location":"EU"}`)
}

func (p *project) createRepository() {
	p.post("https://artifactregistry.googleapis.com/v1/projects/PROJECT_ID/locations/us-central1/repositories?repositoryId=api", `{"format":"DOCKER"}`)
}

// served returns the status and body with which the sample service answers for a file.
func (p *project) served(file string) (int, string) {
	p.t.Helper()
	service, ok := p.cloud.Service(region, "sample-app")
	if !ok || service.TerminalCondition.State != "CONDITION_SUCCEEDED" {
		p.t.Fatalf("the service is not Ready: %+v", service)
	}
	return p.request(http.MethodGet, service.Uri+"/"+file, p.cloud.Token, "")
}

func (p *project) wantGreeting(want string) {
	p.t.Helper()
	if status, got := p.served("greeting.txt"); strings.TrimSpace(got) != p.own(want) {
		p.t.Errorf("the service answers %d %q, want %q", status, got, p.own(want))
	}
}

func (p *project) wantLive() {
	p.t.Helper()
	p.wantGreeting("hello from PROJECT_ID")
}

// unchanged fails the test if anything in the cloud changes while action runs.
func (p *project) unchanged(action func()) {
	p.t.Helper()
	before := len(p.cloud.Changes())
	action()
	if changes := p.cloud.Changes()[before:]; len(changes) > 0 {
		p.t.Errorf("the cloud was changed: %+v", changes)
	}
}

// changesTo counts the changes made with a method to paths that contain part.
func (p *project) changesTo(method, part string) (n int) {
	for _, change := range p.cloud.Changes() {
		if change.Method == method && strings.Contains(change.Path, part) {
			n++
		}
	}
	return n
}

// ownFiles returns the contents of everything that tfhatch keeps, by path below .tfhatch.
func (p *project) ownFiles() map[string]string {
	files, own := map[string]string{}, os.DirFS(filepath.Join(p.dir, "infra", ".tfhatch"))
	_ = fs.WalkDir(own, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			contents, _ := fs.ReadFile(own, name)
			files[name] = string(contents)
		}
		return nil
	})
	return files
}

// wantTidy checks that no lock and no file with secrets is left.
func (p *project) wantTidy() {
	p.t.Helper()
	for _, object := range p.cloud.Objects(p.bucket()) {
		if strings.HasSuffix(object, ".tflock") {
			p.t.Errorf("the lock %s is left", object)
		}
	}
	for name := range p.ownFiles() {
		if strings.Contains(name, "/tmp/") {
			p.t.Errorf("%s is left", name)
		}
	}
}
