package steps

// environmentChoice is where a run stands among the environments of tfhatch.yaml.
type environmentChoice struct {
	name choice   // zero while it has none
	open []string // those to choose from, while that is open
}
