// Command tfhatch takes a Terraform project through its first deploy.
package main

import (
	"os"
	"runtime/debug"
)

func main() {
	os.Exit(run(os.Args[1:], streams{in: os.Stdin, out: os.Stdout, err: os.Stderr}))
}

// releaseVersion is set by the linker, as .goreleaser.yaml says.
var releaseVersion string

// version is otherwise what the go command has recorded: the module's version, or a clone's tag or commit.
func version() string {
	if releaseVersion != "" {
		return releaseVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
