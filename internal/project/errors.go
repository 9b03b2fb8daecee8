package project

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/tfhatch/tfhatch/internal/diag"
)

func placeOf(r hcl.Range) diag.Place { return diag.Place{File: r.Filename, Line: r.Start.Line} }

// firstError keeps only the first diagnostic: after a syntax error the others are its echoes.
func firstError(diags hcl.Diagnostics) error {
	for _, found := range diags {
		if found.Severity != hcl.DiagError {
			continue
		}
		err := &diag.Error{Summary: found.Summary + ".", Detail: found.Detail, Fix: "Correct that line, then run again."}
		if found.Subject != nil {
			err.Place = placeOf(*found.Subject)
		}
		return err
	}
	return nil
}
