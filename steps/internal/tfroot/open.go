package tfroot

import (
	"context"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
)

// OpenCheckpoints begins with the one that is to hold the logs: the environment's, or the chosen root's.
func (run *Run) OpenCheckpoints(ctx context.Context, t *runner.Task) (err error) {
	if run.runCheckpoint = nil; run.HasUnits() {
		run.runCheckpoint, err = t.OpenCheckpoint(run.RunScope())
	}
	for _, s := range slices.Concat([]*Session{run.Main}, slices.DeleteFunc(slices.Clone(run.Sessions), func(s *Session) bool { return s == run.Main })) {
		if err == nil {
			err = s.openCheckpoint(ctx, t)
		}
	}
	if err == nil && !run.HasUnits() && len(run.ProjectCommands()) > 0 {
		run.runCheckpoint, err = t.OpenCheckpoint(run.RunScope())
	}
	return err
}

func (s *Session) openCheckpoint(ctx context.Context, t *runner.Task) error {
	var err error
	if s.Checkpoint, err = t.OpenCheckpoint(s.Scope()); err != nil {
		return err
	}
	for _, img := range s.Images {
		if s.Owns(img) {
			img.Checkpoint = s.Checkpoint
			s.Run.Images.Put(img.Artifact)
		}
	}
	if err := s.takeUp(ctx); err != nil {
		return err
	}
	if s.Journal, err = journal.Open(s.Checkpoint.Dir(), s.Checkpoint.Scratch(), runner.Who(), s.Dir); err != nil {
		return err
	}
	if s.Journal.Contents().Damaged {
		t.Warn("The journal in %s is damaged. What can be read of it is used; look whether a killed apply has left anything else.", s.Shown(s.Checkpoint.Dir()))
	}
	s.DataDir = s.OwnDataDir()
	config := terraform.Config{
		Scratch: s.Checkpoint.Scratch(), DataDir: s.DataDir, Workspace: s.Workspace.Text, Project: s.Inputs.Project, Env: s.TerraformEnv(),
		VarFiles: s.VarFiles(), HasEphemeral: s.Module.HasEphemeral, BackendConfig: s.Backend.ExtraConfig, Witness: commandObserver{s.Journal, s}, LockTimeout: s.terraformsLockTimeout(),
		StateInPlace: s.Module.KeepsStateInPlace(),
	}
	config.ImportEnv = s.Account.ImportEnv
	if s.IsUnit() {
		config.Wrapper, config.BackendConfig, config.StateInPlace = unitCommands{s.Unit(), s}, nil, false
	}
	if err := s.TF.Configure(config); err != nil {
		return err
	}
	return s.PassVariables()
}

// RememberCommands comes after the start's approval, which has shown them.
func (run *Run) RememberCommands() error {
	if run.runCheckpoint == nil {
		return nil
	}
	var note discover.ShownNote
	for _, command := range run.ProjectCommands() {
		note.Commands = append(note.Commands, discover.HashOf(command))
	}
	return runner.Remember(run.runCheckpoint, discover.ShownID, note)
}

// terraformsLockTimeout leaves the waiting to Terraform where a refusal does not describe the lock.
func (s *Session) terraformsLockTimeout() time.Duration {
	if s.Backend.Type == "remote" || s.Backend.Type == "cloud" {
		return s.Run.Opts.LockTimeout
	}
	return 0
}
