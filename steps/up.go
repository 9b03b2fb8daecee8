// Package steps holds the steps of a first deploy, one to a file:
//
//	read ── check ─┬─ bucket ── init ── infrastructure ─┬─────────┬─ apply ── verify
//	               └─ build ────────────────────────────┴─ push ──┘
//
// Each step first looks whether it is already done, so a first run, a resume
// and a fresh clone take the same path.
package steps

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// The IDs of the steps. A build or push has its image's name after a colon.
const (
	readID   = "read"
	checkID  = "check"
	bucketID = "bucket"
	initID   = "init"
	infraID  = "infrastructure"
	applyID  = "apply"
	verifyID = "verify"
)

// Options is what the user chose. Only Dir is required.
type Options struct {
	Dir  string // absolute
	Root string // relative to Dir

	Vars          []Setting
	BackendConfig []Setting
	Workspace     string
	TerraformBin  string
	LockTimeout   time.Duration

	Project        string // for a provider that names none
	BucketProject  string
	BucketLocation string

	// Dockerfiles and Contexts are paths relative to Dir, each for all images or as NAME=PATH.
	Dockerfiles []string
	Contexts    []string
	Rebuild     bool
}

// Setting is a file of values when File is set, and else one name and its value.
type Setting struct {
	File        string
	Name, Value string
}

// up is what the steps of one run share. A field is written by the step named
// beside it and read only by steps that wait for that one.
type up struct {
	opts Options

	inputs    project.Inputs // read
	root      *project.Root  // read; check to infrastructure may read it again
	rootDir   string         // read
	provider  project.Provider
	backend   project.Backend
	binary    terraform.Binary
	binaryErr error

	tf         *terraform.Client // check
	engine     *docker.Engine
	store      stateStore // nil when tfhatch does not make this backend's store
	cloud      cloud
	checkpoint *runner.Checkpoint
	dataDir    string // "" when init uses Terraform's own
	bucket     bucketSpec
	images     []*image // init and infrastructure add those that show late

	approved    map[string]*terraform.Plan // the Terraform steps, by ID
	state       terraform.State            // apply
	mayRedeploy []string                   // apply: the services whose new revision is approved

	// What the run has created that Google takes minutes to spread.
	newAccounts, newGrants atomic.Bool
}

// Up returns the first step of a deploy. It adds the others as it reads the project.
func Up(opts Options) runner.Step {
	u := &up{opts: opts, approved: map[string]*terraform.Plan{}}
	return u.step(readID, "Read the project", u.read)
}

func (u *up) laterSteps() []runner.Step {
	return []runner.Step{
		u.step(checkID, "Check tools and access", u.rereading(u.check), readID),
		u.step(bucketID, "State bucket", u.rereading(u.createBucket), checkID),
		u.step(initID, "Initialise", u.rereading(u.initialise), bucketID),
		u.step(infraID, "Infrastructure", u.rereading(u.applyInfrastructure), initID),
		u.step(applyID, "Full apply", u.applyAll, infraID),
		u.step(verifyID, "Verify", u.verify, applyID),
	}
}

type stepFunc func(context.Context, *runner.Task) (runner.Outcome, error)

// step makes a step whose errors come out explained.
func (u *up) step(id, title string, run stepFunc, needs ...string) runner.Step {
	return runner.Step{ID: id, Title: title, Needs: needs, Run: func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		outcome, err := run(ctx, t)
		if err != nil && ctx.Err() == nil {
			err = u.explain(ctx, title, err)
		}
		return outcome, err
	}}
}

func done(detail string) (runner.Outcome, error) {
	return runner.Outcome{Status: runner.Done, Detail: detail}, nil
}

func alreadyDone(detail string) (runner.Outcome, error) {
	return runner.Outcome{Status: runner.AlreadyDone, Detail: detail}, nil
}

func skipped(detail string) (runner.Outcome, error) {
	return runner.Outcome{Status: runner.Skipped, Detail: detail}, nil
}

func failed(err error) (runner.Outcome, error) { return runner.Outcome{}, err }

// shown is a path as the user sees it: relative to DIR, with forward slashes.
func (u *up) shown(path string) string {
	if relative, err := filepath.Rel(u.opts.Dir, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// resolve is the opposite of shown.
func (u *up) resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(u.opts.Dir, path)
}

func (u *up) shownAll(paths []string) []string {
	var shown []string
	for _, path := range paths {
		shown = append(shown, u.shown(path))
	}
	return shown
}
