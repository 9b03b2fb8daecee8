package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// check makes sure that the run can succeed, shows what tfhatch itself is
// about to do, and has that approved. Nothing is created before it ends.
func (u *up) check(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	g, err := u.checkMachine(ctx, t)
	if err != nil {
		return failed(err)
	}
	u.cloud = g
	if g.backend != nil {
		u.store = g
	}

	identities, err := u.identities(ctx, g)
	if err != nil {
		return failed(err)
	}
	t.Found(append(identities, runner.Fact{Label: "Project", Value: u.provider.Project, Source: u.provider.ProjectSource})...)

	u.images = nil
	images, err := u.adoptImages(ctx, t, u.root.Images)
	if err != nil {
		return failed(err)
	}
	if err := u.lookAtBucket(ctx); err != nil {
		return failed(err)
	}
	if err := u.checkProject(ctx, t, g); err != nil {
		return failed(err)
	}
	if err := u.checkRepositories(ctx, images); err != nil {
		return failed(err)
	}
	if err := u.openCheckpoint(t); err != nil {
		return failed(err)
	}
	if err := u.approveStart(ctx, t, images); err != nil {
		return failed(err)
	}
	u.addImageSteps(t, images)
	return done(identities[0].Value + " on " + u.provider.Project)
}

// checkMachine looks for everything side by side, so that a newcomer learns at once all that is missing.
func (u *up) checkMachine(ctx context.Context, t *runner.Task) (*google, error) {
	var g *google
	problems := make([]error, 3)
	var checks sync.WaitGroup
	checks.Go(func() { problems[0] = u.checkTerraform(ctx) })
	checks.Go(func() { g, problems[1] = u.signInToGoogle(ctx, t) })
	if len(u.root.Images) > 0 || len(u.root.Unresolved) > 0 {
		checks.Go(func() { problems[2] = u.connectEngine(ctx) })
	}
	checks.Wait()

	if problems = slices.DeleteFunc(problems, func(err error) bool { return err == nil }); len(problems) > 0 {
		// The registry cannot be asked now, so an image must be taken to need building.
		if len(u.root.Images) > 0 && len(u.dockerfileCandidates()) == 0 && len(u.opts.Dockerfiles) == 0 {
			problems = append(problems, u.noDockerfile(u.root.Images[0]))
		}
		return nil, together(problems)
	}

	tools := u.binary.Product() + " " + u.tf.Version
	if u.engine != nil {
		tools += ", Docker " + u.engine.Version
	}
	t.Found(runner.Fact{Label: "Tools", Value: tools})
	if ignored := terraform.IgnoredEnv(); len(ignored) > 0 {
		t.Warn("%s is not passed on to Terraform. Use --var, --var-file or --backend-config.", strings.Join(ignored, ", "))
	}
	return g, nil
}

func (u *up) checkTerraform(ctx context.Context) error {
	const install = "Install Terraform (https://developer.hashicorp.com/terraform/install) or OpenTofu " +
		"(https://opentofu.org/docs/intro/install/), or name the program with --tf-bin."
	failure := &runner.Failure{ID: "no-terraform", Summary: "Neither terraform nor tofu was found on PATH.", Fix: install, NeedsInput: true}
	err := u.binaryErr
	if err == nil {
		u.tf, err = terraform.New(ctx, u.binary, u.rootDir)
	}
	switch {
	case err == nil:
		return nil
	case u.binaryErr == nil || u.opts.TerraformBin != "":
		failure.Summary, failure.Detail = cmp.Or(u.opts.TerraformBin, u.binary.Command())+" cannot be run.", err.Error()
	}
	return failure
}

func (u *up) connectEngine(ctx context.Context) error {
	if u.engine != nil {
		return nil
	}
	engine, err := docker.Connect(ctx)
	if err == nil {
		u.engine = engine
		return nil
	}
	failure := u.diagnose(ctx, err.Error(), false)
	if !failure.NeedsInput {
		failure = &runner.Failure{
			ID: "docker-not-running", Summary: "The Docker engine does not answer.", Detail: err.Error(), NeedsInput: true,
			Fix: "Start it, and check with: docker info",
		}
	}
	return failure
}

// checkProject stops only when the project is needed for the bucket: an account
// may deploy without the right to read the project itself.
func (u *up) checkProject(ctx context.Context, t *runner.Task, g *google) error {
	switch err := g.provider.CheckProject(ctx, u.provider.Project); {
	case errors.Is(err, gcp.ErrNoProject) && u.bucket.missing && u.bucket.project == u.provider.Project:
		return &runner.Failure{
			ID: "gcp-project-wrong", Where: u.where(u.provider.Place), Detail: err.Error(), NeedsInput: true,
			Summary: fmt.Sprintf("The project %s does not exist, or this account may not use it.", u.provider.Project),
			Fix:     "Check that this is the project's ID and not its name, or create it at https://console.cloud.google.com/projectcreate",
		}
	case gcp.IsAPIDisabled(err):
		t.Log("The project was not checked, because the Resource Manager API is off.")
	case err != nil && ctx.Err() == nil:
		t.Warn("The project %s could not be checked: %s", u.provider.Project, firstLine(err.Error()))
	}
	return ctx.Err()
}

// checkRepositories catches an image whose repository neither exists nor will.
func (u *up) checkRepositories(ctx context.Context, images []*image) error {
	for _, img := range images {
		if !img.Undeclared || img.digests != nil {
			continue
		}
		if _, exists, err := u.cloud.locate(ctx, img.Image); !exists && (err == nil || gcp.IsAPIDisabled(err)) {
			failure := &runner.Failure{
				ID: "ar-repo-missing", Where: u.where(img.Place), NeedsInput: true,
				Summary: fmt.Sprintf("The image is to go into %s, which is not there and which this root does not create.", img.Repository.URI()),
				Fix:     "Make the image's region, project and repository match a google_artifact_registry_repository, or create that repository first.",
			}
			if declared := u.root.RepositoryURIs(); len(declared) > 0 {
				failure.Detail = "This root creates: " + strings.Join(declared, ", ")
			}
			return failure
		}
	}
	return nil
}

func (u *up) openCheckpoint(t *runner.Task) error {
	var err error
	u.checkpoint, err = t.OpenCheckpoint(runner.Scope{
		Root: u.rootDir, Backend: u.backend.Identity, Workspace: u.inputs.Workspace, Shown: u.shown,
	})
	if err != nil {
		return err
	}
	if u.checkpoint.Unfinished() {
		t.Found(runner.Fact{Label: "Resuming", Value: "an earlier run here did not finish"})
	}

	// An environment chosen by flags gets an init of its own, so that it never
	// meets another's backend or moves the user's selected workspace.
	if u.backend.ExtraConfig != nil || u.inputs.Workspace != terraform.SelectedWorkspace(u.rootDir) {
		u.dataDir = filepath.Join(u.checkpoint.Dir(), "terraform")
	}
	config := terraform.Config{
		Scratch: u.checkpoint.Scratch(), DataDir: u.dataDir, Workspace: u.inputs.Workspace, Project: u.inputs.Project,
		ArgVars: u.root.ArgVars, HasEphemeral: u.root.HasEphemeral, BackendConfig: u.backend.ExtraConfig, LockTimeout: u.opts.LockTimeout,
	}
	for _, arg := range u.inputs.Vars {
		if arg.File != "" {
			config.VarFiles = append(config.VarFiles, arg.File)
		}
	}
	return u.tf.Configure(config)
}

// approveStart covers what tfhatch does outside Terraform. Plans have approvals of their own.
func (u *up) approveStart(ctx context.Context, t *runner.Task, images []*image) error {
	for mustAsk := u.bucket.missing && u.bucket.location == ""; ; {
		if mustAsk {
			if err := u.askBucketPlace(ctx, t); err != nil {
				return err
			}
		}
		proposal := runner.Proposal{Title: "Start? Each Terraform plan is shown before it is applied."}
		if u.bucket.missing {
			proposal.Changes, proposal.Editable = append(proposal.Changes, u.bucketChange()), "bucket"
		}
		proposal.Changes = append(proposal.Changes, u.imageChanges(images)...)
		if len(proposal.Changes) == 0 {
			return nil
		}
		decision, err := t.Propose(ctx, proposal)
		if mustAsk = decision == runner.Edit; err != nil || !mustAsk {
			return err
		}
	}
}
