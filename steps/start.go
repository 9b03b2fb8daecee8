package steps

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// What tfhatch itself is about to do, and the checkpoints that it takes for that.

// openCheckpoints begins with the one that is to hold the logs: the environment's, or the chosen root's.
func (u *up) openCheckpoints(ctx context.Context, t *runner.Task) (err error) {
	if u.runCheckpoint = nil; u.hasUnits() {
		u.runCheckpoint, err = t.OpenCheckpoint(u.runScope())
	}
	for _, s := range slices.Concat([]*stack{u.main}, slices.DeleteFunc(slices.Clone(u.stacks), func(s *stack) bool { return s == u.main })) {
		if err == nil {
			err = s.openCheckpoint(ctx, t)
		}
	}
	if err == nil && !u.hasUnits() && len(u.projectCommands()) > 0 {
		u.runCheckpoint, err = t.OpenCheckpoint(u.runScope())
	}
	return err
}

// ownDataDir is "" where init uses Terraform's own folder. An environment chosen by flags gets an
// init of its own, so that it never meets another's backend or moves the user's selected workspace.
// So does each further root where TF_DATA_DIR would give them all the same.
func (s *stack) ownDataDir() string {
	if s.isUnit() {
		return "" // Terragrunt gives each a folder of its own
	}
	sharesDataDir := !s.isMain && terraform.DefaultDataDir(s.dir) == terraform.DefaultDataDir(s.main.dir)
	if (s.backend.ExtraConfig != nil && !s.sharesInit()) || s.workspace.Text != terraform.SelectedWorkspace(s.dir) || sharesDataDir {
		return filepath.Join(s.scope().Dir(), "terraform")
	}
	return ""
}

func (s *stack) openCheckpoint(ctx context.Context, t *runner.Task) error {
	var err error
	if s.checkpoint, err = t.OpenCheckpoint(s.scope()); err != nil {
		return err
	}
	if err := s.takeUp(ctx); err != nil {
		return err
	}
	if s.journal, err = journal.Open(s.checkpoint.Dir(), s.checkpoint.Scratch(), runner.Who(), s.dir); err != nil {
		return err
	}
	if s.journal.Contents().Damaged {
		t.Warn("The journal in %s is damaged. What can be read of it is used; look whether a killed apply has left anything else.", s.Shown(s.checkpoint.Dir()))
	}
	s.dataDir = s.ownDataDir()
	config := terraform.Config{
		Scratch: s.checkpoint.Scratch(), DataDir: s.dataDir, Workspace: s.workspace.Text, Project: s.inputs.Project, Env: s.terraformEnv(),
		VarFiles: s.varFiles(), HasEphemeral: s.module.HasEphemeral, BackendConfig: s.backend.ExtraConfig, Witness: witness{s.journal, s}, LockTimeout: s.terraformsLockTimeout(),
		StateInPlace: s.module.KeepsStateInPlace(),
	}
	config.ImportEnv = s.account.ImportEnv
	if s.isUnit() {
		config.Wrapper, config.BackendConfig, config.StateInPlace = unitCommands{s.unit(), s.up}, nil, false
	}
	if err := s.tf.Configure(config); err != nil {
		return err
	}
	return s.passVariables()
}

// approveStart covers what tfhatch does outside Terraform. Plans have approvals of their own.
func (u *up) approveStart(ctx context.Context, t *runner.Task) (runner.Decision, error) {
	proposal := runner.Proposal{Title: "Start? Each Terraform plan is shown before it is applied.", Editable: "settings"}
	if account := u.main.account.Home().Account; account != "" {
		proposal.Title = strings.Replace(proposal.Title, "?", " in account "+account+"?", 1)
	}
	add := func(changes ...runner.Change) {
		for _, change := range changes {
			if !slices.Contains(proposal.Changes, change) {
				proposal.Changes = append(proposal.Changes, change)
			}
		}
	}
	for _, s := range u.stacks {
		if s.bucket.Missing && s.bucket.MadeBy == "" {
			// A live project has its state somewhere, and a new bucket is hardly the place.
			add(s.bucketChange())
			proposal.Live = proposal.Live || (s.seen.live && !s.hasLocalState())
		}
		if s.bucket.TableMissing && !s.tableIsMadeEarlier() {
			add(runner.Change{Action: "create", Subject: "lock table " + s.backend.LockTable, Note: "in " + s.terms().Tables + ", " + s.bucket.Location.Text + "; paid per request"})
			proposal.Live = proposal.Live || (s.seen.live && !s.hasLocalState())
		}
		if !s.seen.live {
			add(s.apiChanges()...)
		}
	}
	for _, s := range u.stacks {
		if err := s.approveReplacementsAhead(ctx, t); err != nil {
			return runner.Decline, err
		}
		add(s.imageChanges(s.images)...)
	}
	add(u.unshownCommands()...)
	// A person is shown what was found, unless the project has evidently been through this before.
	hasImages := slices.ContainsFunc(u.stacks, func(s *stack) bool { return len(s.wantedImages()) > 0 && len(s.module.Unresolved) == 0 })
	if len(proposal.Changes) == 0 && (!t.CanAsk() || (hasImages && !u.answers.unsaved)) {
		return runner.Approve, nil
	}
	return t.Propose(ctx, proposal)
}
