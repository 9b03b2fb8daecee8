package live

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

func TestWhichServingWorkloadEndsAnUnfinishedDeploy(t *testing.T) {
	const begun = `"at": "2026-12-25T12:00:41Z", "lineage": "l", "serial": 3`
	for name, c := range map[string]struct {
		run, approvals    string
		runsOwnPush, want bool
	}{
		"one that it has made":                            {run: begun, approvals: `"created": ["a.b"]`},
		"one that a colleague has made":                   {run: begun, approvals: `"created": ["a.c"]`, want: true},
		"one that it has found":                           {run: begun + `, "guarded": true`},
		"one of a live project":                           {run: begun, approvals: `"live": true`},
		"in a root that it has not begun":                 {},
		"in a root that has finished":                     {run: begun + `, "finished": true`},
		"the first release's first deploy":                {run: begun, runsOwnPush: true},
		"the first release's change, approved and failed": {run: begun, want: true},
	} {
		var notes struct {
			Run       tfroot.RunNote
			Approvals tfroot.ApprovalsNote
		}
		if err := json.Unmarshal([]byte(`{"run": {`+c.run+`}, "approvals": {`+c.approvals+`}}`), &notes); err != nil {
			t.Fatal(err)
		}
		if got := isUnclaimed("a.b", notes.Run, notes.Approvals, c.runsOwnPush); got != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestALockIsOursOnlyOnProof(t *testing.T) {
	s := &tfroot.Session{Root: &discover.Root{Dir: t.TempDir(), Module: &project.Root{}}}
	j, err := journal.Open(s.Dir, s.Dir, "dev@laptop", s.Dir)
	if err = errors.Join(err, j.Starting(terraform.Applying)); err != nil {
		t.Fatal(err)
	}
	ours := terraform.Lock{Who: "dev@laptop", Operation: "OperationTypeApply", Created: time.Now()}
	j.Holding()
	j.Ended(true)

	if !IsLeftByDeadRun(t.Context(), s, ours, j.Contents()) {
		t.Error("it is not recognised")
	}
	for name, change := range map[string]func(*terraform.Lock){
		"another machine's": func(l *terraform.Lock) { l.Who = "dev@desktop" },
		"a plan's":          func(l *terraform.Lock) { l.Operation = "OperationTypePlan" },
		"an earlier one":    func(l *terraform.Lock) { l.Created = l.Created.Add(-time.Hour) },
		"a later one":       func(l *terraform.Lock) { l.Created = time.Now().Add(time.Millisecond) },
		"an unreadable one": func(l *terraform.Lock) { *l = terraform.Lock{} },
	} {
		other := ours
		if change(&other); IsLeftByDeadRun(t.Context(), s, other, j.Contents()) {
			t.Errorf("%s is taken for ours", name)
		}
	}
	if copied := (&tfroot.Session{Root: &discover.Root{Dir: t.TempDir(), Module: &project.Root{}}}); IsLeftByDeadRun(t.Context(), copied, ours, j.Contents()) {
		t.Error("a copy of the checkout takes it for its own")
	}
}
