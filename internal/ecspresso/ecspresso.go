// Package ecspresso finds and reads the configs of ecspresso, which deploys ECS services, and runs it.
package ecspresso

// Deployment is what one config deploys. Its texts may hold what Values.State and Values.Unknown returned.
type Deployment struct {
	Path                     string // of the config, absolute
	Region, Cluster, Service string // Region is "" when it is left to the AWS profile
	HasService               bool   // false for a config that only runs tasks
	Images                   []string
	ImagesAt                 string // the task definition's file, or the config if that is not known
	Platform                 string // "" or "linux/arm64"
	States                   []State
	Commands                 [][]string // of external plugins, which Render and Deploy may both run
	PluginsUnknown           bool       // so that there may be more of those
	Unset                    []Variable // what must_env asks for in vain
	NeedsRender              bool       // only Program.Render can tell the rest
}

// State is where a tfstate plugin reads: an absolute path or a URL.
// Prefix starts the names of its functions.
type State struct{ Path, URL, Prefix string }

// Variable is an environment variable that ecspresso needs.
type Variable struct {
	Name string
	Role Role
}

// Role is the part of an image's name that a variable stands for.
type Role int

// The roles.
const (
	Other      Role = iota
	Tag             // exactly an image's tag
	Reference       // a whole image reference
	Repository      // an image reference without its tag
)

// Values answers the functions of ecspresso's templates. What State and Unknown
// return is never looked into: it reaches the Deployment as it is.
type Values struct {
	Env     func(name string) (string, bool)
	State   func(from State, address string) string
	Unknown func(label string) string
	Account string // the AWS account, if known, for an aws_caller_identity that State cannot tell
}

// AccountVariable is the usual one for the account in a config, and BucketScheme starts the URL of a state in a bucket.
const AccountVariable, BucketScheme = "AWS_ACCOUNT_ID", "s3://"

// IsRegionVariable holds for those that a config takes its region from.
func IsRegionVariable(name string) bool { return name == "AWS_REGION" || name == "AWS_DEFAULT_REGION" }
