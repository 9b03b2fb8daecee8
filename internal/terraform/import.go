package terraform

import (
	"context"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// Import records an object that already exists as the resource at address.
func (c *Client) Import(ctx context.Context, log Log, address, id string) error {
	options := []tfexec.ImportOption{tfexec.LockTimeout(c.config.LockTimeout.String())}
	files, cleanUp, err := c.varFiles()
	if err != nil {
		return err
	}
	defer cleanUp()
	for _, file := range files {
		options = append(options, file)
	}
	return c.run(log, log, func() error { return c.tf.Import(ctx, address, id, options...) })
}
