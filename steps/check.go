package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// check makes sure that the run can succeed, shows what tfhatch itself is
// about to do, and has that approved. Nothing is created before it ends.
func (u *up) check(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	// Before a retry, the user may have followed a fix.
	for again := t.IsRetry(); ; again = true {
		if again {
			if t.CanAsk() {
				t.StartOver()
			}
			if err := u.settle(ctx, t); err != nil {
				return failed(err)
			}
		}
		identity, err := u.lookAround(ctx, t)
		decision := runner.Edit
		if err == nil {
			decision, err = u.approveStart(ctx, t)
		} else {
			err = u.offerToCorrect(ctx, t, err)
		}
		switch {
		case err != nil:
			return failed(err)
		case decision == runner.Edit:
			if err := u.editSettings(ctx, t); err != nil {
				return failed(err)
			}
			continue
		}
		if err := u.offerToSave(ctx, t, u.answers.unsaved); err != nil {
			return failed(err)
		}
		u.main.stateReader = u.main.findStateReader()
		t.Add(u.laterSteps(u.main.offersMove(t.CanAsk()))...)
		return done(identity + " on " + u.main.provider.Project)
	}
}

// lookAround makes every check, and returns who the chosen root acts as.
func (u *up) lookAround(ctx context.Context, t *runner.Task) (string, error) {
	accounts, err := u.checkMachine(ctx, t)
	if err != nil {
		return "", err
	}
	var identity string
	var facts []runner.Fact
	for i, s := range u.stacks {
		s.cloud = accounts[i]
		if s.backend.Type == "gcs" {
			s.store = accounts[i].at(s.backend)
		}
		identities, err := s.identities(ctx, accounts[i])
		if err != nil {
			return "", err
		} else if s.isMain {
			identity = identities[0].Value
		}
		for _, fact := range append(identities, s.projectFact()) {
			if !slices.Contains(facts, fact) {
				facts = append(facts, fact)
			}
		}
	}
	t.Found(facts...)

	u.artifacts = nil
	for _, s := range u.stacks {
		if err := s.adoptImages(ctx, t, s.root.Images); err != nil {
			return "", err
		}
	}
	if err := u.chooseSources(ctx, t); err != nil {
		return "", err
	}
	for i, s := range u.stacks {
		err := s.lookAtBucket(ctx, t)
		if err == nil {
			err = cmp.Or(s.checkProject(ctx, t, accounts[i]), s.checkRepositories(ctx))
		}
		if err != nil {
			return "", s.explain(ctx, "The check", err)
		}
	}
	// The chosen root's comes first, to hold the logs.
	for _, s := range append([]*stack{u.main}, u.stacks...) {
		if err := s.openCheckpoint(t); err != nil {
			return "", err
		}
	}
	if slices.ContainsFunc(u.stacks, func(s *stack) bool { return s.checkpoint.Unfinished() }) {
		t.Found(runner.Fact{Label: "Resuming", Value: "an earlier run here did not finish"})
	}
	return identity, nil
}

// checkProject stops only when the project is needed for the bucket: an account
// may deploy without the right to read the project itself.
func (s *stack) checkProject(ctx context.Context, t *runner.Task, g *google) error {
	switch err := g.provider.CheckProject(ctx, s.provider.Project); {
	case errors.Is(err, gcp.ErrNoProject) && s.bucket.missing && s.bucket.project.value == s.provider.Project:
		return &runner.Failure{
			ID: "gcp-project-wrong", Where: s.where(s.provider.Place), Detail: err.Error(), NeedsInput: true,
			Summary: fmt.Sprintf("The project %s does not exist, or this account may not use it.", s.provider.Project),
			Fix:     "Check that this is the project's ID and not its name, or create it at https://console.cloud.google.com/projectcreate",
		}
	case gcp.IsAPIDisabled(err):
		t.Log("The project was not checked, because the Resource Manager API is off.")
	case err != nil && ctx.Err() == nil:
		t.Warn("The project %s could not be checked: %s", s.provider.Project, firstLine(err.Error()))
	}
	return ctx.Err()
}

// checkRepositories catches an image whose repository neither exists nor will.
func (s *stack) checkRepositories(ctx context.Context) error {
	for _, img := range s.images {
		if !img.Undeclared || img.digests != nil {
			continue
		}
		if absent, _ := s.cloud.lacksRepository(ctx, img.Repository); absent {
			return s.noRepository(img.Image, "which is not there and which this project does not create")
		}
	}
	return nil
}

func (s *stack) noRepository(spec project.Image, which string) *runner.Failure {
	failure := &runner.Failure{
		ID: "ar-repo-missing", Where: s.where(spec.Place), NeedsInput: true,
		Summary: fmt.Sprintf("The image is to go into %s, %s.", spec.RepositoryPattern(), which),
		Fix:     "Make the image's region, project and repository match a google_artifact_registry_repository, or create that repository first.",
	}
	if declared := s.root.RepositoryURIs(); len(declared) > 0 {
		failure.Detail = "This project creates: " + strings.Join(declared, ", ")
	}
	return failure
}

func (s *stack) openCheckpoint(t *runner.Task) error {
	var err error
	if s.checkpoint, err = t.OpenCheckpoint(s.scope()); err != nil {
		return err
	}
	// An environment chosen by flags gets an init of its own, so that it never
	// meets another's backend or moves the user's selected workspace. So does each
	// further root where TF_DATA_DIR would give them all the same.
	sharesDataDir := !s.isMain && terraform.DefaultDataDir(s.dir) == terraform.DefaultDataDir(s.main.dir)
	if s.backend.ExtraConfig != nil || s.workspace.value != terraform.SelectedWorkspace(s.dir) || sharesDataDir {
		s.dataDir = filepath.Join(s.checkpoint.Dir(), "terraform")
	}
	if err := s.tf.Configure(terraform.Config{
		Scratch: s.checkpoint.Scratch(), DataDir: s.dataDir, Workspace: s.workspace.value, Project: s.inputs.Project,
		VarFiles: s.varFiles(), HasEphemeral: s.root.HasEphemeral, BackendConfig: s.backend.ExtraConfig, LockTimeout: s.opts.LockTimeout,
		StateInPlace: s.root.KeepsStateInPlace(),
	}); err != nil {
		return err
	}
	return s.passVariables()
}

// approveStart covers what tfhatch does outside Terraform. Plans have approvals of their own.
func (u *up) approveStart(ctx context.Context, t *runner.Task) (runner.Decision, error) {
	proposal := runner.Proposal{Title: "Start? Each Terraform plan is shown before it is applied.", Editable: "settings"}
	for _, s := range u.stacks {
		if s.bucket.missing && s.bucket.madeBy == "" {
			proposal.Changes = append(proposal.Changes, s.bucketChange())
		}
	}
	for _, s := range u.stacks {
		proposal.Changes = append(proposal.Changes, s.imageChanges(s.images)...)
	}
	// A person is shown what was found, unless the project has evidently been through this before.
	hasImages := slices.ContainsFunc(u.stacks, func(s *stack) bool { return len(s.root.Images) > 0 && len(s.root.Unresolved) == 0 })
	if len(proposal.Changes) == 0 && (!t.CanAsk() || (hasImages && !u.answers.unsaved)) {
		return runner.Approve, nil
	}
	return t.Propose(ctx, proposal)
}
