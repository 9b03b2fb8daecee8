// Package builds works out which Dockerfile and which context build each image.
// It reads files only, and runs no command.
package builds

import "fmt"

// Wanted is an image that has to be built.
type Wanted struct {
	// Image is the last part of the image's path, or "" when that is unknown.
	Image string
	// Hints are weaker names, best first: of the image's variable, its workloads, their blocks and keys.
	Hints []string
	// Dockerfile is an absolute path, set when the user chose it.
	Dockerfile string
	// Sidecar is set for an image that shares its workload with another. It may
	// well come from elsewhere, so a Dockerfile is not its for being left over.
	Sidecar bool
	// Environment is a name such as prod or dev, or "".
	Environment string
}

// Origin says why a value was chosen.
type Origin struct {
	// File and Line are set when a compose, Make or CI file said so.
	File string
	Line int
	// Reason is a short phrase, such as "the only Dockerfile".
	Reason string
}

// Recipe is how to build an image. Its paths are absolute.
type Recipe struct {
	Dockerfile, Context, Target             string
	DockerfileFrom, ContextFrom, TargetFrom Origin
	// Candidates are the Dockerfiles to choose from, likeliest first, when Dockerfile is "".
	Candidates []string
	// ContextCandidates are the folders to choose from when the evidence conflicts and Context is "".
	ContextCandidates []string
	// Absent lists what the Dockerfile copies and the context lacks, such as a dist/ not yet built.
	Absent []string
	// Args names the build arguments that have no default, other than the automatic ones.
	Args []string
	// ArgValues has the build arguments that make it this image and no other, when a file
	// builds several from the one Dockerfile. Without them the build would be of another program.
	ArgValues     map[string]string
	ArgValuesFrom Origin
	// Secrets lists the IDs of the secrets that the build mounts.
	Secrets []string
	// Stages lists the stages that have a name.
	Stages []string
}

// Error is a chosen Dockerfile that cannot be read.
type Error struct {
	File                 string
	Line                 int
	Summary, Detail, Fix string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Summary
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Summary)
}
