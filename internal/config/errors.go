package config

import (
	"errors"
	"fmt"
	"io/fs"
)

// Error is the type of every error that Load and Save return.
type Error struct {
	File    string
	Line    int // 0 when the fault is not on one line
	Summary string
	Fix     string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Summary
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Summary)
}

// accessError reports that the file cannot be "read" or "written".
func accessError(path, participle string, err error) *Error {
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.Err // its path repeats ours, or is that of a temporary file
	}
	return &Error{
		File:    path,
		Summary: fmt.Sprintf("The file cannot be %s: %v.", participle, err),
		Fix:     "Check the path, and the permissions of the file and its folder.",
	}
}

// quote shows a name from the file with its invisible characters spelled out.
func quote(name string) string {
	return fmt.Sprintf("%.80q", name)
}
