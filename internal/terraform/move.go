package terraform

import (
	"context"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// MoveState copies every workspace's local state to the backend that the root
// now declares. It overwrites what is there, so look first.
func (c *Client) MoveState(ctx context.Context, log Log) error {
	return c.initialise(ctx, log, tfexec.ForceCopy(true))
}
