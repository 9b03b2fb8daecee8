package project

import "github.com/tfhatch/tfhatch/internal/diag"

// Unit is what a Terragrunt unit has besides what any root has.
type Unit struct {
	Config       string // its terragrunt.hcl
	Source       string // as the terraform block has it, or ""
	SourceUnread bool   // the source is remote, and Terragrunt has yet to download it
	Binary       string // terraform_binary, or ""
	Dependencies []Dependency
	Commands     []UnitCommand
	// ApplyOrDestroyHook is the first hook that may run for either command, and DestroyExclusion an exclude block that may cover destroy.
	ApplyOrDestroyHook, DestroyExclusion diag.Place
	// Undetermined is set when the backend, the provider or the source is made of what only Terragrunt can evaluate.
	Undetermined bool
	// Role is iam_role with its settings: Terragrunt assumes it before it starts Terraform. Its ARN is "" when there is none.
	Role AWSRole
	// BucketProject and BucketLocation are those of a remote_state block for gcs.
	BucketProject, BucketLocation string
}

// Dependency is a dependency block, or a path of the dependencies block.
type Dependency struct {
	Name  string // "" for a path of the dependencies block
	Dir   string
	Place diag.Place
	// Mocked lists the outputs that the unit uses, or may use, and that mock_outputs has a value for.
	Mocked []string
	// AlwaysMocked is set by skip_outputs or enabled = false, with which the real outputs are never read.
	AlwaysMocked bool
	Disabled     bool // enabled = false: it need not be applied first
}

// UnitCommand is a hook or a run_cmd: a command of the project that Terragrunt runs.
type UnitCommand struct {
	Text  string // as a shell would show it, with ${…} for what is not known
	Place diag.Place
	// Deploy is the line with which a hook of apply runs ecspresso deploy, itself or through a script, or "".
	Deploy string
}
