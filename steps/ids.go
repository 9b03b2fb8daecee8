package steps

// The IDs of the steps. A build or push has its image's name after a colon, and
// a step of a root other than the chosen one has that root's path after an @.
const (
	readID      = "read"
	checkID     = "check"
	apisID      = "apis"
	bucketID    = "bucket"
	initID      = "init"
	importID    = "import"
	infraID     = "infrastructure"
	planID      = "plan"
	applyID     = "apply"
	rolloutID   = "rollout"
	verifyID    = "verify"
	moveStateID = "move-state"
)
