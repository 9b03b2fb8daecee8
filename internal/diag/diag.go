// Package diag says what is wrong in a user's file, and where.
package diag

import (
	"fmt"
	"strings"
)

// Place is a file and, where there is one, a line in it.
type Place struct {
	File string
	Line int
}

// Before orders places by file, then by line.
func (p Place) Before(other Place) bool {
	return p.File < other.File || (p.File == other.File && p.Line < other.Line)
}

// String is file:line, or as much of it as is known.
func (p Place) String() string {
	if p.File == "" || p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Error is a fault in one of the user's files, or in the values given for them.
type Error struct {
	Place                Place
	Summary, Detail, Fix string
}

func (e *Error) Error() string { return strings.TrimPrefix(e.Place.String()+": ", ": ") + e.Summary }
