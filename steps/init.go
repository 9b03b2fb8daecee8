package steps

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// unsavedState is where Terraform puts the state that it could not write to the backend.
const unsavedState = "errored.tfstate"

// initialise runs init, which itself keeps what is already there, and then
// reads the modules that init has downloaded.
func (u *up) initialise(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	if err := u.tf.Init(ctx, t.Log); err != nil {
		return failed(err)
	}
	// A plan made without that file would fork the state.
	if _, err := os.Stat(filepath.Join(u.rootDir, unsavedState)); err == nil {
		return failed(u.diagnose(ctx, "An earlier apply left "+u.shown(filepath.Join(u.rootDir, unsavedState))+".", false))
	}
	if len(u.root.UnreadModules) > 0 || u.inputs.DataDir != "" {
		u.inputs.DataDir = cmp.Or(u.dataDir, terraform.DefaultDataDir(u.rootDir))
		if err := u.readAgain(t); err != nil {
			return failed(err)
		}
		if err := u.addLateImages(ctx, t, u.root.Images); err != nil {
			return failed(err)
		}
	}
	return done("workspace " + u.inputs.Workspace)
}
