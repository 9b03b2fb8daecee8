package terraform

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// MirrorProviders installs the providers that one file requires into a new
// folder, dir. It returns a CLI configuration that takes providers from there alone.
func MirrorProviders(ctx context.Context, binary Binary, requirements, dir string) (string, error) {
	contents, err := os.ReadFile(requirements)
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(filepath.Join(dir, "versions.tf"), contents, 0o600); err != nil {
		return "", err
	}
	client, err := New(ctx, binary, dir)
	if err != nil {
		return "", err
	}
	if err := client.Init(ctx, silent); err != nil {
		return "", err
	}

	// What init installs has the layout of an unpacked mirror.
	mirror := filepath.ToSlash(filepath.Join(DefaultDataDir(dir), "providers"))
	config := filepath.Join(dir, "mirror.tfrc")
	return config, os.WriteFile(config, fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror), 0o600)
}
