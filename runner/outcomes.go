package runner

// What a step's function returns.

// Did is for a step that has done its work.
func Did(detail string) (Outcome, error) { return Outcome{Status: Done, Detail: detail}, nil }

// FoundDone is for a step whose work was there already.
func FoundDone(detail string) (Outcome, error) {
	return Outcome{Status: AlreadyDone, Detail: detail}, nil
}

// Skip is for a step that has nothing to do.
func Skip(detail string) (Outcome, error) { return Outcome{Status: Skipped, Detail: detail}, nil }

// Fail is for a step that has failed.
func Fail(err error) (Outcome, error) { return Outcome{}, err }
