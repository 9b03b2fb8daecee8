// Package preflight gathers the findings of checks that run side by side.
package preflight

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/runner"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts. A check that could not be made is a Warning.
const (
	Passed  Verdict = "ok"
	Warning Verdict = "warning"
	Problem Verdict = "failed"
)

// The names of the checks, in the order in which they are reported.
const (
	FilesCheck       = "files"
	TerraformCheck   = "terraform"
	TerragruntCheck  = "terragrunt"
	EcspressoCheck   = "ecspresso"
	DockerCheck      = "docker"
	CredentialsCheck = "credentials"
	ProjectCheck     = "project"
	AccountCheck     = "account"
	BillingCheck     = "billing"
	BucketsCheck     = "buckets"
	StateCheck       = "state"
	APIsCheck        = "apis"
	PermissionsCheck = "permissions"
	SecretsCheck     = "secrets"
	ImagesCheck      = "images"
	SharedTagsCheck  = "shared-tags"
)

func checkOrder() []string {
	return []string{
		FilesCheck, TerraformCheck, TerragruntCheck, EcspressoCheck, DockerCheck, CredentialsCheck, ProjectCheck, AccountCheck, BillingCheck,
		BucketsCheck, StateCheck, APIsCheck, PermissionsCheck, SecretsCheck, ImagesCheck, SharedTagsCheck,
	}
}

// Check is one that can run beside the others.
type Check struct {
	Name string
	Run  func(context.Context, Reporter)
}

// Finding is one result of a check. One that has passed has only a summary.
type Finding struct {
	Check  string  `json:"check" mask:"no"`
	Root   string  `json:"root,omitempty"`
	Status Verdict `json:"status"`
	runner.Failure

	Stops   bool `json:"-"` // a deploy cannot start
	Offered bool `json:"-"` // a deploy offers the remedy itself, and so need not warn
}

// Findings are gathered by checks that run side by side.
type Findings struct {
	mu   sync.Mutex
	List []Finding
}

func (f *Findings) Sorted() []Finding {
	f.mu.Lock()
	defer f.mu.Unlock()
	failedLogin := slices.ContainsFunc(f.List, func(x Finding) bool { return x.Check == CredentialsCheck && x.Stops })
	sorted := slices.DeleteFunc(slices.Clone(f.List), func(x Finding) bool { return failedLogin && x.Check == CredentialsCheck && x.Status == Passed })
	slices.SortStableFunc(sorted, func(a, b Finding) int {
		return cmp.Or(slices.Index(checkOrder(), a.Check)-slices.Index(checkOrder(), b.Check), cmp.Compare(a.Root, b.Root))
	})
	return sorted
}

// Reporter reports for one check of one root.
type Reporter struct {
	Findings    *Findings
	Check, Root string
	// Explain turns an error into a failure of the root, whose commands act as the root does. It leaves a failure as it is but for that.
	Explain func(step string, err error) *runner.Failure
}

func (r Reporter) Add(finding Finding) {
	finding.Check, finding.Root = r.Check, r.Root
	finding.Failure = *r.Explain("", &finding.Failure)
	if diagnose.IsAboutCredentials(finding.ID) {
		finding.Check = CredentialsCheck // whichever request met it first
	}
	r.Findings.mu.Lock()
	defer r.Findings.mu.Unlock()
	if !slices.ContainsFunc(r.Findings.List, func(f Finding) bool {
		return f.Check == finding.Check && f.Summary == finding.Summary && f.Fix == finding.Fix && (f.Root == finding.Root || f.Check != StateCheck)
	}) {
		r.Findings.List = append(r.Findings.List, finding)
	}
}

// Count is how many findings this check has so far.
func (r Reporter) Count() int {
	return len(lists.Filter(r.Findings.Sorted(), func(f Finding) bool { return f.Check == r.Check && f.Root == r.Root }))
}

func (r Reporter) Pass(summary string) {
	r.Add(Finding{Status: Passed, Failure: runner.Failure{Summary: summary}})
}
func (r Reporter) Warn(f *runner.Failure) { r.Add(Finding{Status: Warning, Failure: *f}) }
func (r Reporter) Stop(f *runner.Failure) { r.Add(Finding{Status: Problem, Failure: *f, Stops: true}) }
func (r Reporter) Offer(v Verdict, f *runner.Failure) {
	r.Add(Finding{Status: v, Failure: *f, Offered: true})
}

// Unknown reports a check that could not be made. If the cause is the credentials, nothing else can be done either.
func (r Reporter) Unknown(what string, err error) {
	cause := r.Explain("The check", err)
	if diagnose.IsAboutCredentials(cause.ID) {
		r.Stop(cause)
		return
	}
	warning := &runner.Failure{ID: "not-checked", Summary: what + " could not be checked.", Detail: err.Error()}
	if cause.ID != "" {
		warning.Summary, warning.Detail, warning.Fix = warning.Summary+" "+cause.Summary, "", cause.Fix
	}
	r.Add(Finding{Status: Warning, Failure: *warning, Offered: diagnose.IsAboutDisabledAPI(cause.ID)})
}

// ForCheck reports for another check of the same root.
func (r Reporter) ForCheck(name string) Reporter {
	r.Check = name
	return r
}

// Obstacle joins all that keeps a deploy from starting, or is nil. It is retried only if all of it may pass.
func Obstacle(findings []Finding) error {
	var first *runner.Failure
	for _, finding := range slices.Backward(findings) {
		if !finding.Stops {
			continue
		}
		failure := finding.Failure
		if failure.Also = first; first != nil {
			failure.NeedsInput, failure.RetryFor = failure.NeedsInput || first.NeedsInput, min(failure.RetryFor, first.RetryFor)
		}
		first = &failure
	}
	if first == nil {
		return nil
	}
	return first
}

func WarnOf(t *runner.Task, warning runner.Failure) {
	t.Warn("%s", strings.TrimSpace(strings.TrimPrefix(warning.Where+": ", ": ")+warning.Summary+" "+warning.Fix))
}
