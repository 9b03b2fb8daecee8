package project

// Withheld is a file of values that a run has to do without.
type Withheld struct {
	// Automatic is a file that Terraform loads by itself. What it sets is overridden by what would hold without it.
	Automatic string
	// Lost names the variables of a file that is not there. They have no value, not even their default, until something later sets them.
	Lost []string
}
