package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// initialise runs init, unless the last one still holds, reads the modules
// that init has downloaded, and mends what an earlier run has left of the state.
func initialise(ctx context.Context, t *runner.Task, s *stack) (runner.Outcome, error) {
	s.initialised, s.skippedInit = false, false
	// init leaves an empty state behind, which a later run must not take for an applied root.
	if s.run.supplies[s.dir] == supplyMissing && stateIsNew(ctx, s) {
		if err := s.begin(ctx); err != nil {
			return runner.Fail(err)
		}
	}
	hasRemoteModules, err := initAndRead(ctx, t, s)
	if err != nil {
		return runner.Fail(err)
	}
	if err := refuseIfOvertaken(ctx, t, s); err != nil {
		return runner.Fail(err)
	}
	// The check could not read this state, or not all that the files name.
	if (s.seen.stateErr != nil || hasRemoteModules) && !s.isOutside {
		state, err := s.seen.state.State, error(nil)
		if s.seen.stateErr != nil || s.run.repaired.Load() {
			state, err = s.tf.State(ctx, t.Log)
		}
		if err == nil {
			err = unlessRenamed(ctx, t, s, checkOwnState(s, state, nil))
		}
		if err != nil {
			return runner.Fail(err)
		}
	}
	if hasRemoteModules {
		t.Add(importSteps(s)...)
		if err := readDeployersAgain(ctx, t, s); err != nil {
			return runner.Fail(err)
		}
	}
	if err := repairState(ctx, t, s); err != nil {
		return runner.Fail(err)
	}
	if slices.ContainsFunc(s.module.Images, func(spec project.Image) bool { return waitsForState(s, spec) }) {
		var err error
		if s.state, err = s.tf.State(ctx, t.Log); err != nil {
			return runner.Fail(err)
		}
		s.knowsState = true
	}
	if hasRemoteModules || s.knowsState {
		if err := addLateImages(ctx, t, s, s.module.Images); err != nil {
			return runner.Fail(err)
		}
	}
	if s.skippedInit && !s.run.repaired.Load() {
		return runner.FoundDone("workspace " + s.inputs.Workspace)
	}
	return runner.Did("workspace " + s.inputs.Workspace)
}

// initAndRead runs init, and reads the files again if that has downloaded any.
func initAndRead(ctx context.Context, t *runner.Task, s *stack) (hasRemoteModules bool, _ error) {
	s.initialised, s.skippedInit = false, false
	if err := setAsideTornState(t, s); err != nil {
		return false, err
	}
	if len(s.journal.Contents().Commands) > 0 && !s.isUnit() {
		if err := terraform.RemoveTornBackend(cmp.Or(s.dataDir, terraform.DefaultDataDir(s.dir))); err != nil {
			return false, err
		}
	}
	if err := initWithLocalState(ctx, t, s); err != nil {
		return false, err
	}
	s.initialised = true
	if err := noteInit(s); err != nil {
		return false, err
	}
	if s.isUnit() {
		if err := checkUnitsBackend(s); err != nil {
			return false, err
		}
		s.inputs.WorkDir = s.tf.WorkDir()
	}
	hasRemoteModules = s.module.HasUnreadParts() || s.inputs.DataDir != ""
	if hasRemoteModules {
		s.inputs.DataDir = cmp.Or(s.dataDir, terraform.DefaultDataDir(s.tf.WorkDir()))
		if err := s.readAgain(t); err != nil {
			return false, err
		}
		if err := completeSave(t, s); err != nil {
			return false, err
		}
	}
	return hasRemoteModules, nil
}

// initNote is what the checkpoint keeps of the last successful init.
type initNote struct {
	Fingerprint string `json:"fingerprint,omitempty"`
}

// isInitialised holds when init would change nothing. It also creates the workspace, so the check must have seen its state.
// Only Terragrunt can tell what a unit's init goes by.
func isInitialised(t *runner.Task, s *stack) bool {
	if s.isUnit() || t.IsRetry() || s.seen.state.Lineage == "" || len(s.journal.Contents().Commands) > 0 {
		return false
	}
	return runner.Recall[initNote](s.checkpoint, initID).Fingerprint == s.tf.InitFingerprint()
}

func noteInit(s *stack) error {
	if s.isUnit() || s.skippedInit {
		return nil
	}
	return runner.Remember(s.checkpoint, initID, initNote{s.tf.InitFingerprint()})
}

// initAfterAll makes up for a skipped init that a command has missed, as when the state has come to need another provider.
func initAfterAll(ctx context.Context, t *runner.Task, s *stack) error {
	t.Log("The last init no longer holds, so it is run again.")
	if err := runner.Remember(s.checkpoint, initID, initNote{}); err != nil {
		return err
	}
	if err := s.tf.Init(ctx, t.Log); err != nil {
		return err
	}
	s.skippedInit = false
	return cmp.Or(noteInit(s), runner.ErrRepaired)
}

func stateIsNew(ctx context.Context, s *stack) bool {
	if s.store == nil {
		return false
	}
	workspaces, err := s.store.Workspaces(ctx)
	return err == nil && !slices.Contains(workspaces, s.workspace.Text)
}

// findLateRunners holds back a provisioner that runs ecspresso from within a remote module, in place of the step that tfhatch has added.
func findLateRunners(t *runner.Task, s *stack) error {
	for _, d := range s.run.deployers() {
		late := deployer{Deployment: d.Deployment, home: d.home}
		if d.by+d.runsLate != "" {
			continue
		}
		if late.findRunner(); late.byRoot != s.root0 || late.byHook {
			continue
		}
		d.runsLate, d.byRoot, d.filled = late.by, s.root0, late.filled
		hold := &s.inputs.Gates[slices.IndexFunc(s.inputs.Gates, func(g project.Gate) bool { return g.ID == d.id() })]
		hold.Addresses = append(hold.Addresses, late.by)
		if err := s.readAgain(t); err != nil {
			return err
		}
	}
	return nil
}

// readDeployersAgain is for an ecspresso that Terraform runs, whose image may be named after what a remote module creates.
func readDeployersAgain(ctx context.Context, t *runner.Task, s *stack) error {
	if err := findLateRunners(t, s); err != nil {
		return err
	}
	for _, d := range s.run.services {
		if d.byRoot != s.root0 || d.isRead() {
			continue
		}
		if err := d.read(); err != nil {
			return err
		}
		if err := addLateImages(ctx, t, d.home, d.specs); err != nil {
			return err
		}
		s.noteWaits()
	}
	return nil
}

// initWithLocalState is init, which takes leftover local state along into an empty bucket.
func initWithLocalState(ctx context.Context, t *runner.Task, s *stack) error {
	leftovers, err := findLeftovers(ctx, s)
	if err != nil {
		return err
	}
	if len(leftovers) > 0 {
		// The bucket is looked at again: the question may have been open for long.
		if err = approveLeftovers(ctx, t, s, leftovers); err == nil {
			leftovers, err = findLeftovers(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	var moving []leftover
	for _, left := range leftovers {
		if left.isCopy {
			err = setAside(t, s, left.path)
		} else {
			moving, err = append(moving, left), backUp(t, s, left.path)
		}
		if s.run.repaired.Store(true); err != nil {
			return err
		}
	}

	switch last := lastBackend(s).Type; {
	case len(moving) > 0 && last != s.backend.Type:
		err = s.tf.MoveState(ctx, t.Log)
	case last == "local" && s.store != nil:
		err = s.tf.Reconfigure(ctx, t.Log) // no local state is left to lose
	case len(leftovers) == 0 && isInitialised(t, s):
		s.skippedInit = true
	default:
		err = s.tf.Init(ctx, t.Log)
	}
	if err != nil {
		return err
	}
	return finishMove(ctx, t, s, moving)
}
