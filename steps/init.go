package steps

import (
	"cmp"
	"context"

	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// initialise runs init, which itself keeps what is already there, and then
// reads the modules that init has downloaded.
func (u *up) initialise(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	if err := u.tf.Init(ctx, t.Log); err != nil {
		return failed(err)
	}
	if len(u.root.UnreadModules) > 0 || u.inputs.DataDir != "" {
		u.inputs.DataDir = cmp.Or(u.dataDir, terraform.DefaultDataDir(u.rootDir))
		if err := u.readRoot(t); err != nil {
			return failed(err)
		}
		if err := u.addLateImages(ctx, t, u.root.Images); err != nil {
			return failed(err)
		}
	}
	return done("workspace " + u.inputs.Workspace)
}
