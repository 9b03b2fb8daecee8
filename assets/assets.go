// Package assets holds the data that is built into tfhatch.
package assets

import (
	"embed"
	"io/fs"
)

//go:embed failures.yaml all:demo
var files embed.FS

// Files holds failures.yaml, the failure catalogue, and demo/, the demo project.
func Files() fs.FS { return files }
