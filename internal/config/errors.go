package config

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// accessError reports that the file cannot be "read" or "written".
func accessError(path, participle string, err error) *diag.Error {
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.Err // its path repeats ours, or is that of a temporary file
	}
	return &diag.Error{
		Place:   diag.Place{File: path},
		Summary: fmt.Sprintf("The file cannot be %s: %v.", participle, err),
		Fix:     "Check the path, and the permissions of the file and its folder.",
	}
}

// quote shows a name from the file with its invisible characters spelled out.
func quote(name string) string {
	return fmt.Sprintf("%.80q", name)
}
