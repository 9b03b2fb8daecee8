package project

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
)

// Place is a file and, where there is one, a line in it.
type Place struct {
	File string
	Line int
}

func placeOf(r hcl.Range) Place { return Place{File: r.Filename, Line: r.Start.Line} }

func (p Place) before(other Place) bool {
	return p.File < other.File || (p.File == other.File && p.Line < other.Line)
}

// Error is a fault in the user's project or in the values given for it.
type Error struct {
	Place   Place
	Summary string
	Detail  string
	Fix     string
}

func (e *Error) Error() string {
	switch {
	case e.Place.File == "":
		return e.Summary
	case e.Place.Line == 0:
		return e.Place.File + ": " + e.Summary
	}
	return fmt.Sprintf("%s:%d: %s", e.Place.File, e.Place.Line, e.Summary)
}

// firstError keeps only the first diagnostic: after a syntax error the others are its echoes.
func firstError(diags hcl.Diagnostics) error {
	for _, diag := range diags {
		if diag.Severity != hcl.DiagError {
			continue
		}
		err := &Error{Summary: diag.Summary + ".", Detail: diag.Detail, Fix: "Correct that line, then run again."}
		if diag.Subject != nil {
			err.Place = placeOf(*diag.Subject)
		}
		return err
	}
	return nil
}
