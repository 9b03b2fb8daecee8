package steps

// choice is a value and where it came from. It is zero when nothing was chosen.
type choice struct{ value, source string }

func chosenBy(source, value string) choice {
	if value == "" {
		return choice{}
	}
	return choice{value, source}
}
