package terraform

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-exec/tfexec"
)

const stateFile = "terraform.tfstate"

// MoveState copies every workspace's local state to the backend that the root
// now declares, and leaves each local file as NAME.backup. It overwrites what
// the backend holds, so look first. Init must have run before the backend was
// changed: only from that does Terraform know the path of a local backend.
func (c *Client) MoveState(ctx context.Context, log Log) error {
	leftBehind, err := c.declaredLocalStates()
	if err != nil {
		return err
	}

	// A workspace with an empty state is not copied, and init fails if it is the selected one.
	workspace, selection := selectedIn(c.dataDir()), filepath.Join(c.dataDir(), selectionFile)
	if err := os.Remove(selection); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	err = c.initialise(ctx, log, tfexec.ForceCopy(true))
	if err == nil && c.config.DataDir == "" {
		err = c.run(log, log, func() error { return c.enterWorkspace(ctx, workspace) })
	}
	if err != nil {
		if workspace != "default" {
			err = errors.Join(err, os.WriteFile(selection, []byte(workspace), 0o600))
		}
		return err
	}

	// A later init would offer to copy these again, over newer state.
	for _, path := range leftBehind {
		if err := os.Rename(path, path+".backup"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// declaredLocalStates returns where the backend "local" of the last init keeps
// state. Terraform retires the files itself only when no backend was declared.
func (c *Client) declaredLocalStates() ([]string, error) {
	data, err := os.ReadFile(filepath.Join(c.dataDir(), stateFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var saved struct {
		Backend struct {
			Type   string
			Config struct {
				Path         string
				WorkspaceDir string `json:"workspace_dir"`
			}
		}
	}
	if err := json.Unmarshal(data, &saved); err != nil || saved.Backend.Type != "local" {
		return nil, err
	}

	paths := []string{c.inRoot(cmp.Or(saved.Backend.Config.Path, stateFile))}
	workspaceDir := c.inRoot(cmp.Or(saved.Backend.Config.WorkspaceDir, "terraform.tfstate.d"))
	workspaces, err := os.ReadDir(workspaceDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, workspace := range workspaces {
		if workspace.IsDir() {
			paths = append(paths, filepath.Join(workspaceDir, workspace.Name(), stateFile))
		}
	}
	return paths, nil
}
