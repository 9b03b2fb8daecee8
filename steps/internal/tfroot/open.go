package tfroot

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/internal/terragrunt"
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

// lastCommand is what a root's last Terraform commands have left, which saves asking for it again.
type lastCommand struct {
	Command string             // the sort of the last one that took the lock
	Stored  terraform.Snapshot // the store's state just after it, if that was read
	Applied *terraform.Plan    // the last, if it succeeded and only plans have followed
}

// commandObserver journals each command, and notes the state that it leaves.
type commandObserver struct {
	*journal.Journal
	of *Session
}

func (w commandObserver) Starting(command string) error {
	now := lastCommand{Command: command}
	if command == terraform.Planning {
		now.Applied = w.of.Last.Applied
	}
	w.of.Last = now
	return w.Journal.Starting(command)
}

func (w commandObserver) Ended(mayBeLocked bool) {
	w.Journal.Ended(mayBeLocked) // first, so that it does not seem to live on
	s := w.of
	s.Account.Forget()
	if s.Checkpoint.Unfinished() && s.Last.Command != terraform.Planning {
		ctx, cancel := context.WithTimeout(context.Background(), LookBackTimeout)
		defer cancel()
		s.Last.Stored, _ = s.noteState(ctx) // an outdated note errs on the side of asking
	}
}

// unitsAtOnce bounds the memory in use, of which each provider may take most of a gigabyte.
const unitsAtOnce = 4

// unitCommands runs a unit's commands through Terragrunt, within its two limits.
type unitCommands struct {
	terragrunt.Unit
	session *Session
}

func (c unitCommands) Run(ctx context.Context, env, args []string, stdout, stderr io.Writer) error {
	run := c.session.Run
	run.Sync()
	defer run.Sync()
	// A shared plugin cache is not safe for two inits at once.
	if len(args) > 0 && args[0] == "init" {
		run.initialising <- struct{}{}
		defer func() { <-run.initialising }()
	}
	run.busyUnits <- struct{}{}
	defer func() { <-run.busyUnits }()
	return c.Unit.Run(ctx, env, args, stdout, stderr)
}
