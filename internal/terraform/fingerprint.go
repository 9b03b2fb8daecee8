package terraform

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
)

// providerDepth is that of a provider's files in the data folder: HOST/NAMESPACE/TYPE/VERSION/PLATFORM/FILE.
const providerDepth = 6

// InitFingerprint sums up what an init of a plain root goes by, and what it leaves behind.
// While it is as after a successful init, another would change nothing in the checkout.
func (c *Client) InitFingerprint() string {
	sum, dataDir := sha256.New(), c.dataDir()
	_, _ = fmt.Fprintf(sum, "%q\n", []string{c.binary.Path, c.Version, dataDir, c.config.Workspace, string(c.config.BackendConfig)})
	manifest := filepath.Join(dataDir, "modules", "modules.json")
	for _, path := range []string{filepath.Join(c.dir, ".terraform.lock.hcl"), filepath.Join(dataDir, stateFile), filepath.Join(dataDir, selectionFile), manifest} {
		addContents(sum, path)
	}
	for _, dir := range moduleDirs(c.dir, manifest) {
		entries, _ := os.ReadDir(dir) // one that is gone changes the sum
		for _, entry := range entries {
			if extension := filepath.Ext(strings.TrimSuffix(entry.Name(), ".json")); extension == ".tf" || extension == ".tofu" {
				addContents(sum, filepath.Join(dir, entry.Name()))
			}
		}
	}
	addSizes(sum, filepath.Join(dataDir, "providers"), providerDepth)
	return hex.EncodeToString(sum.Sum(nil))
}

// moduleDirs lists the root and, from init's record, its local and downloaded modules.
func moduleDirs(root, manifest string) []string {
	var recorded struct{ Modules []struct{ Dir string } }
	data, _ := os.ReadFile(manifest) // a root without modules has none
	_ = json.Unmarshal(data, &recorded)
	dirs := []string{root}
	for _, module := range recorded.Modules {
		dirs = append(dirs, checkout.Resolve(root, module.Dir))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

func addContents(sum io.Writer, path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	if contents, err := os.ReadFile(path); err == nil {
		_, _ = fmt.Fprintf(sum, "%q %x\n", path, sha256.Sum256(contents))
	}
}

// addSizes follows links, as into a plugin cache. The contents are large, and Terraform checks them for every command.
func addSizes(sum io.Writer, path string, depth int) {
	switch info, err := os.Stat(path); {
	case err != nil:
	case !info.IsDir():
		_, _ = fmt.Fprintf(sum, "%q %d\n", path, info.Size())
	case depth > 0:
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			addSizes(sum, filepath.Join(path, entry.Name()), depth-1)
		}
	}
}

var initNeeded = regexp.MustCompile(`(terraform|tofu) init\b|nitialization required|Required plugins are not installed|Failed to load plugin schemas|Inconsistent dependency lock file`)

// NeedsInit reports whether a command has failed for want of something that init sees to.
func NeedsInit(err error) bool {
	fault, ok := errors.AsType[*Error](err)
	return ok && initNeeded.MatchString(unwrapped(fault.Error()))
}
