package steps

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// explain turns any error of a step into a failure with a cause and a fix.
func (u *up) explain(ctx context.Context, step string, err error) error {
	if _, ok := errors.AsType[*runner.Failure](err); ok {
		return err
	}
	if fault, ok := errors.AsType[*project.Error](err); ok {
		return &runner.Failure{
			ID: "bad-project", Summary: fault.Summary, Where: u.where(fault.Place), Detail: fault.Detail, Fix: fault.Fix, NeedsInput: true,
		}
	}
	if fault, ok := errors.AsType[*terraform.Error](err); ok {
		return u.explainTerraform(ctx, fault)
	}
	failure := u.diagnose(ctx, err.Error(), false)
	if failure.ID == "" {
		failure.Summary = step + " failed."
	}
	return failure
}

// explainTerraform leads with the error that waiting will not cure, if there is
// one: a run is only retried when all of its errors are transient.
func (u *up) explainTerraform(ctx context.Context, fault *terraform.Error) *runner.Failure {
	var failures []*runner.Failure
	for _, diagnostic := range fault.Diagnostics {
		failure := u.diagnose(ctx, diagnostic.Text, false)
		if failure.ID == "" {
			failure.Summary = u.binary.Product() + " stopped: " + firstLine(diagnostic.Text)
		}
		if diagnostic.File != "" {
			failure.Where = u.where(project.Place{File: filepath.Join(u.rootDir, diagnostic.File), Line: diagnostic.Line})
		}
		failures = append(failures, failure)
	}
	lead := slices.MaxFunc(failures, func(a, b *runner.Failure) int { return int(a.Patience.Seconds() - b.Patience.Seconds()) })
	if i := slices.IndexFunc(failures, func(f *runner.Failure) bool { return f.Patience == 0 }); i >= 0 {
		lead = failures[i]
	}
	lead.Detail = fault.Error()
	return lead
}

// diagnose looks a text up in the catalogue. An unknown one has no ID and no
// summary, and is permanent.
func (u *up) diagnose(ctx context.Context, text string, building bool) *runner.Failure {
	situation := diagnose.Situation{
		Building: building, Project: u.provider.Project, Bucket: u.backend.Bucket,
		Terraform: u.terraformCommand(), NewAccounts: u.newAccounts.Load(), NewGrants: u.newGrants.Load(),
	}
	if u.cloud != nil {
		situation.APIEnabled = func(project, api string) bool { return u.cloud.apiEnabled(ctx, project, api) }
	}
	failure := &runner.Failure{Detail: text, Fix: "Mend the cause above, then run again: finished steps are not repeated."}
	if found, ok := diagnose.Diagnose(text, situation); ok {
		failure.ID, failure.Summary, failure.Patience, failure.NeedsInput = found.ID, found.Summary, found.Patience, found.NeedsInput
		if failure.Fix = found.Fix; found.Fix == "" {
			failure.Fix = "Wait a little, then run again."
		}
	}
	return failure
}

// together makes one message of several things that are missing.
func together(problems []error) error {
	var failures []*runner.Failure
	for _, problem := range problems {
		failure, ok := errors.AsType[*runner.Failure](problem)
		if !ok {
			return problem
		}
		failures = append(failures, failure)
	}
	first := *failures[0]
	for _, failure := range failures[1:] {
		first.Summary += " " + failure.Summary
		first.Detail = strings.TrimSpace(first.Detail + "\n" + failure.Detail)
		first.Fix += "\n" + failure.Fix
	}
	return &first
}
