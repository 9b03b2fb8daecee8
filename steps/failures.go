package steps

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// explain turns any error of a step into a failure with a cause and a fix.
func (s *stack) explain(ctx context.Context, step string, err error) *runner.Failure {
	failure := s.classify(ctx, step, err)
	s.address(failure)
	return failure
}

// addressed is for a failure of this root's within a step of the whole run, which would explain it as the chosen root's.
func (s *stack) addressed(err error) error {
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		s.address(failure)
	}
	return err
}

func (s *stack) classify(ctx context.Context, step string, err error) *runner.Failure {
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		return failure
	}
	if fault, ok := errors.AsType[*diag.Error](err); ok {
		return s.run.badProject(fault)
	}

	if newer, ok := errors.AsType[*journal.NewerError](err); ok {
		return &runner.Failure{
			ID: "journal-newer", Summary: newer.Error(), Where: s.Shown(newer.Path), Fix: "Upgrade tfhatch. The file was left as it is.", NeedsInput: true,
		}
	}
	if fault, ok := errors.AsType[*terraform.Error](err); ok {
		return s.explainTerraform(ctx, fault)
	}
	failure := s.diagnose(ctx, err.Error(), false)
	if failure.ID == "" {
		failure.Summary = step + " failed."
	}
	return failure
}

// explainTerraform leads with the error that waiting will not cure, if there is
// one: a run is only retried when all of its errors are transient.
func (s *stack) explainTerraform(ctx context.Context, fault *terraform.Error) *runner.Failure {
	var failures []*runner.Failure
	var logs string
	for _, diagnostic := range fault.Diagnostics {
		failure := s.diagnose(ctx, diagnostic.Text, false)
		if failure.ID == "" {
			failure.Summary = s.binary.Product() + " stopped: " + prose.FirstLine(diagnostic.Text)
		}
		if w, ok := s.plannedWorkloadAt(diagnostic.Address); ok {
			logs += s.containerLog(ctx, failure, w)
		}
		if diagnostic.File != "" {
			failure.Where = s.Where(diag.Place{File: s.sourceFile(diagnostic.File), Line: diagnostic.Line})
		}
		failures = append(failures, failure)
	}
	lead := slices.MaxFunc(failures, func(a, b *runner.Failure) int { return int(a.Patience.Seconds() - b.Patience.Seconds()) })
	if i := slices.IndexFunc(failures, func(f *runner.Failure) bool { return f.Patience == 0 }); i >= 0 {
		lead = failures[i]
	}
	lead.Detail = logs + fault.Error()
	return lead
}

// sourceFile is the user's own file for one that Terraform names. Terragrunt runs it on a copy.
func (s *stack) sourceFile(name string) string {
	if !s.isUnit() || checkout.IsFile(filepath.Join(s.dir, name)) {
		return filepath.Join(s.dir, name)
	}
	source := strings.Replace(s.module.Unit.Source, "//", "/", 1)
	if !filepath.IsAbs(source) {
		source = filepath.Join(s.dir, source)
	}
	if checkout.IsFile(filepath.Join(source, name)) || s.tf == nil {
		return filepath.Join(source, name)
	}
	return filepath.Join(s.tf.WorkDir(), name)
}

// diagnose looks a text up in the catalogue. An unknown one has no ID and no
// summary, and is permanent.
func (s *stack) diagnose(ctx context.Context, text string, building bool) *runner.Failure {
	situation := diagnose.Situation{
		Verbatim: true, Building: building, Project: s.provider.Project, Region: s.provider.Region, Bucket: s.backend.Bucket, Terraform: s.terraformCommand(),
		NewGrants: s.run.recent.HasGrants(), EnablesAPI: s.run.recent.HasAPI, NewAccount: s.createsAccount, RoleFor: resources.RoleFor,
		Terragrunt: s.isUnit(), Backend: s.backend.Type, Table: s.backend.LockTable, NewBucket: s.bucket.Missing,
	}
	if s.cloud().Situate(s.forCloud(), &situation); s.account != nil {
		s.account.Situate(ctx, &situation)
	}
	failure := &runner.Failure{Detail: text, Fix: "Mend what the error names, then run again: finished steps are not repeated."}
	if found, ok := diagnose.Diagnose(text, situation); ok {
		failure.ID, failure.Summary, failure.Cause, failure.Patience, failure.NeedsInput = found.ID, found.Summary, found.Cause, found.Patience, found.NeedsInput
		failure.Fix = cmp.Or(found.Fix, "Wait a little, then run again.")
	}
	if s.account != nil && diagnose.IsExpiredToken(failure.ID) {
		s.account.Renew()
	} else if store, ok := s.store.(cloud.LockExplainer); ok && s.initialised { // it has been read, so it is no stranger's
		store.ExplainLock(failure)
	}
	return failure
}

func (s *stack) createsAccount(email string) bool {
	return s.run.recent.HasAccount(email) || (s.module != nil && slices.Contains(s.module.ServiceAccounts(), email))
}
