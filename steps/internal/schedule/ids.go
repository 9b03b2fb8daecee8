package schedule

// The IDs of the steps. A build or push has its image's name after a colon, and
// a step of a root other than the chosen one has that root's path after an @.
const (
	ReadID      = "read"
	CheckID     = "check"
	APIsID      = "apis"
	BucketID    = "bucket"
	InitID      = "init"
	ImportID    = "import"
	InfraID     = "infrastructure"
	PlanID      = "plan"
	ApplyID     = "apply"
	RolloutID   = "rollout"
	VerifyID    = "verify"
	MoveStateID = "move-state"
)
