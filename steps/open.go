package steps

import (
	"context"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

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

func (s *stack) openCheckpoint(ctx context.Context, t *runner.Task) error {
	var err error
	if s.checkpoint, err = t.OpenCheckpoint(s.scope()); err != nil {
		return err
	}
	for _, img := range s.images {
		if s.owns(img) {
			img.checkpoint = s.checkpoint
		}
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
		config.Wrapper, config.BackendConfig, config.StateInPlace = unitCommands{s.unit(), s.run}, nil, false
	}
	if err := s.tf.Configure(config); err != nil {
		return err
	}
	return s.passVariables()
}

// rememberCommands comes after the start's approval, which has shown them.
func (u *up) rememberCommands() error {
	if u.runCheckpoint == nil {
		return nil
	}
	var note shownNote
	for _, command := range u.projectCommands() {
		note.Commands = append(note.Commands, hashOf(command))
	}
	return runner.Remember(u.runCheckpoint, shownID, note)
}

// terraformsLockTimeout leaves the waiting to Terraform where a refusal does not describe the lock.
func (s *stack) terraformsLockTimeout() time.Duration {
	if s.backend.Type == "remote" || s.backend.Type == "cloud" {
		return s.run.opts.LockTimeout
	}
	return 0
}
