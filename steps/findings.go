package steps

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/tfhatch/tfhatch/internal/diagnose"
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
	filesCheck       = "files"
	terraformCheck   = "terraform"
	terragruntCheck  = "terragrunt"
	ecspressoCheck   = "ecspresso"
	dockerCheck      = "docker"
	credentialsCheck = "credentials"
	projectCheck     = "project"
	accountCheck     = "account"
	billingCheck     = "billing"
	bucketsCheck     = "buckets"
	stateCheck       = "state"
	apisCheck        = "apis"
	permissionsCheck = "permissions"
	secretsCheck     = "secrets"
	imagesCheck      = "images"
	sharedTagsCheck  = "shared-tags"
)

func checkOrder() []string {
	return []string{
		filesCheck, terraformCheck, terragruntCheck, ecspressoCheck, dockerCheck, credentialsCheck, projectCheck, accountCheck, billingCheck,
		bucketsCheck, stateCheck, apisCheck, permissionsCheck, secretsCheck, imagesCheck, sharedTagsCheck,
	}
}

// Finding is one result of a check. One that has passed has only a summary.
type Finding struct {
	Check  string  `json:"check" mask:"no"`
	Root   string  `json:"root,omitempty"`
	Status Verdict `json:"status"`
	runner.Failure

	stops   bool // a deploy cannot start
	offered bool // a deploy offers the remedy itself, and so need not warn
}

// findings are gathered by checks that run side by side.
type findings struct {
	mu   sync.Mutex
	list []Finding
}

// reporter reports for one check of one root.
type reporter struct {
	all         *findings
	check, root string
	// explain turns an error into a failure of the root, whose commands act as the root does. It leaves a failure as it is but for that.
	explain func(step string, err error) *runner.Failure
}

func (r reporter) add(finding Finding) {
	finding.Check, finding.Root = r.check, r.root
	finding.Failure = *r.explain("", &finding.Failure)
	if diagnose.IsAboutCredentials(finding.ID) {
		finding.Check = credentialsCheck // whichever request met it first
	}
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	if !slices.ContainsFunc(r.all.list, func(f Finding) bool {
		return f.Check == finding.Check && f.Summary == finding.Summary && f.Fix == finding.Fix && (f.Root == finding.Root || f.Check != stateCheck)
	}) {
		r.all.list = append(r.all.list, finding)
	}
}

// count is how many findings this check has so far.
func (r reporter) count() int {
	return len(slices.DeleteFunc(r.all.sorted(), func(f Finding) bool { return f.Check != r.check || f.Root != r.root }))
}

func (r reporter) pass(summary string) {
	r.add(Finding{Status: Passed, Failure: runner.Failure{Summary: summary}})
}
func (r reporter) warn(f *runner.Failure) { r.add(Finding{Status: Warning, Failure: *f}) }
func (r reporter) stop(f *runner.Failure) { r.add(Finding{Status: Problem, Failure: *f, stops: true}) }
func (r reporter) offer(v Verdict, f *runner.Failure) {
	r.add(Finding{Status: v, Failure: *f, offered: true})
}

func (f *findings) sorted() []Finding {
	f.mu.Lock()
	defer f.mu.Unlock()
	failedLogin := slices.ContainsFunc(f.list, func(x Finding) bool { return x.Check == credentialsCheck && x.stops })
	list := slices.DeleteFunc(slices.Clone(f.list), func(x Finding) bool { return failedLogin && x.Check == credentialsCheck && x.Status == Passed })
	slices.SortStableFunc(list, func(a, b Finding) int {
		return cmp.Or(slices.Index(checkOrder(), a.Check)-slices.Index(checkOrder(), b.Check), cmp.Compare(a.Root, b.Root))
	})
	return list
}

// obstacle joins all that keeps a deploy from starting, or is nil. It is retried only if all of it may pass.
func obstacle(list []Finding) error {
	var first *runner.Failure
	for _, finding := range slices.Backward(list) {
		if !finding.stops {
			continue
		}
		failure := finding.Failure
		if failure.Also = first; first != nil {
			failure.NeedsInput, failure.Patience = failure.NeedsInput || first.NeedsInput, min(failure.Patience, first.Patience)
		}
		first = &failure
	}
	if first == nil {
		return nil
	}
	return first
}

func warnOf(t *runner.Task, caution runner.Failure) {
	t.Warn("%s", strings.TrimSpace(strings.TrimPrefix(caution.Where+": ", ": ")+caution.Summary+" "+caution.Fix))
}

// unknown reports a check that could not be made. If the cause is the credentials, nothing else can be done either.
func (r reporter) unknown(what string, err error) {
	cause := r.explain("The check", err)
	if diagnose.IsAboutCredentials(cause.ID) {
		r.stop(cause)
		return
	}
	warning := &runner.Failure{ID: "not-checked", Summary: what + " could not be checked.", Detail: err.Error()}
	if cause.ID != "" {
		warning.Summary, warning.Detail, warning.Fix = warning.Summary+" "+cause.Summary, "", cause.Fix
	}
	r.add(Finding{Status: Warning, Failure: *warning, offered: diagnose.IsAboutDisabledAPI(cause.ID)})
}

// forCheck reports for another check of the same root.
func (r reporter) forCheck(name string) reporter {
	r.check = name
	return r
}
