package terraform

import (
	"archive/zip"
	"context"
	"io/fs"
	"strings"
)

// readPlan fills in a plan from its file. show starts every provider, which an empty plan is spared.
func (c *Client) readPlan(ctx context.Context, log Log, plan *Plan) error {
	if plan.Empty {
		if prior, err := stateInPlan(plan.path); err == nil {
			plan.Prior = prior
			return nil
		}
	}
	return c.run(log, silent, func() error {
		saved, err := c.commands.showPlan(ctx, plan.path)
		if err != nil {
			return err
		}
		plan.Changes, plan.Prior, plan.variables = changesOf(saved), stateOf(saved.PriorState), saved.Variables
		plan.outputsObjects, plan.ReadsFleetingData = outputsObjects(saved), saved.Config == nil || readsFleetingData(saved.Config.RootModule)
		if c.config.Wrapper != nil {
			plan.Empty = len(plan.Changes) == 0 && !changesOutputs(saved)
		}
		return nil
	})
}

// stateInPlan reads the refreshed state in a saved plan. It fails for one that is encrypted, or that HCP Terraform keeps.
func stateInPlan(path string) (State, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return State{}, err
	}
	defer archive.Close()
	stored, err := fs.ReadFile(archive, "tfstate")
	if err != nil {
		return State{}, err
	}
	snapshot, err := ParseSnapshot(stored)
	return snapshot.State, err
}

// Identity is the place of the state, or "" for a backend that is in no bucket.
func (b SavedBackend) Identity() string {
	switch b.Type {
	case "gcs":
		return strings.TrimSuffix("gs://"+b.Config.Bucket+"/"+strings.Trim(b.Config.Prefix, "/"), "/")
	case "s3":
		return "s3://" + b.Config.Bucket + "/" + b.Config.Key
	}
	return ""
}
