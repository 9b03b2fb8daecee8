// Package ecspresso finds and reads the configs of ecspresso, which deploys ECS services, and runs it.
package ecspresso

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tfhatch/tfhatch/internal/subprocess"
)

// Deployment is what one config deploys. Its texts may hold what Values.State and Values.Unknown returned.
type Deployment struct {
	Path                     string // of the config, absolute
	Region, Cluster, Service string // Region is "" when it is left to the AWS profile
	HasService               bool   // false for a config that only runs tasks
	Images                   []string
	ImagesAt                 string // the task definition's file, or the config if that is not known
	Platform                 string // "" or "linux/arm64"
	States                   []State
	Commands                 [][]string // of external plugins, which Render and Deploy may both run
	PluginsUnknown           bool       // so that there may be more of those
	Unset                    []Variable // what must_env asks for in vain
	NeedsRender              bool       // only Program.Render can tell the rest
}

// State is where a tfstate plugin reads: an absolute path or a URL.
// Prefix starts the names of its functions.
type State struct{ Path, URL, Prefix string }

// Variable is an environment variable that ecspresso needs.
type Variable struct {
	Name string
	Role Role
}

// Role is the part of an image's name that a variable stands for.
type Role int

// The roles.
const (
	Other      Role = iota
	Tag             // exactly an image's tag
	Reference       // a whole image reference
	Repository      // an image reference without its tag
)

// Values answers the functions of ecspresso's templates. What State and Unknown
// return is never looked into: it reaches the Deployment as it is.
type Values struct {
	Env     func(name string) (string, bool)
	State   func(from State, address string) string
	Unknown func(label string) string
	Account string // the AWS account, if known, for an aws_caller_identity that State cannot tell
}

// AccountVariable is the usual one for the account in a config, and BucketScheme starts the URL of a state in a bucket.
const AccountVariable, BucketScheme = "AWS_ACCOUNT_ID", "s3://"

// IsRegionVariable holds for those that a config takes its region from.
func IsRegionVariable(name string) bool { return name == "AWS_REGION" || name == "AWS_DEFAULT_REGION" }

// ErrNotInstalled says that no ecspresso is on PATH.
var ErrNotInstalled = errors.New("ecspresso is not installed")

// Program is an installed ecspresso. Version is "" for one that was built without.
type Program struct{ Path, Version string }

var versionLine = regexp.MustCompile(`(?m)^ecspresso\b(?: v?(\d\S*))?`)

// Locate finds ecspresso on PATH, in version 2 or later.
func Locate(ctx context.Context) (Program, error) {
	path, err := exec.LookPath("ecspresso")
	if err != nil {
		return Program{}, ErrNotInstalled
	}
	cmd := subprocess.Command(ctx, path, "version")
	cmd.Env, cmd.WaitDelay = subprocess.WithEnv(cmd.Environ(), overruled), stopTimeout
	out, err := cmd.CombinedOutput()
	if err != nil {
		return Program{}, fmt.Errorf("%s version: %w: %.500s", path, err, bytes.TrimSpace(out))
	}
	match := versionLine.FindStringSubmatch(string(out))
	if match == nil {
		return Program{}, fmt.Errorf("%s does not tell its version as ecspresso does: %.200q", path, bytes.TrimSpace(out))
	}
	if strings.HasPrefix(match[1], "0.") || strings.HasPrefix(match[1], "1.") {
		return Program{}, fmt.Errorf("%s is ecspresso %s, whose deploy cannot create a service: install version 2 or later", path, match[1])
	}
	return Program{Path: path, Version: match[1]}, nil
}

// Render asks ecspresso what a config deploys. It reads the states, so they must have been applied.
// ecspresso changes nothing for it, but does run the commands of external plugins.
func (p Program) Render(ctx context.Context, c Call) (Deployment, error) {
	r := newReader(c.absolute(subprocess.Below(c.Dir, c.Config)), Values{})
	config, err := p.render(ctx, c, "config", parseYAML)
	if err != nil {
		return Deployment{}, err
	}
	r.takeNames(config)
	if err := r.addPlugins(config); err != nil {
		return Deployment{}, err
	}

	tasks, target := tasksFile(config)
	definition, err := p.render(ctx, c, target, parseJSON)
	if err != nil {
		return Deployment{}, err
	}
	r.takeImages(definition, c.absolute(filepath.FromSlash(tasks.text)))
	return r.result, nil
}

func (p Program) render(ctx context.Context, c Call, target string, parse func(path, text string) (node, error)) (node, error) {
	var out bytes.Buffer
	if err := p.run(ctx, c, &out, "render", target); err != nil {
		return node{}, err
	}
	content, err := parse("", out.String())
	if err != nil || content.fields == nil { // the parser's words may quote a secret
		return node{}, fmt.Errorf("what `ecspresso render %s` printed cannot be read", target)
	}
	return content, nil
}

// Deploy creates or updates the service, and returns without waiting for it to be stable.
func (p Program) Deploy(ctx context.Context, c Call) error {
	return p.run(ctx, c, nil, "deploy", "--no-wait")
}
