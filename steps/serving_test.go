package steps

import (
	"encoding/json"
	"testing"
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
			Run       runNote
			Approvals approvalsNote
		}
		if err := json.Unmarshal([]byte(`{"run": {`+c.run+`}, "approvals": {`+c.approvals+`}}`), &notes); err != nil {
			t.Fatal(err)
		}
		if got := isUnclaimed("a.b", notes.Run, notes.Approvals, c.runsOwnPush); got != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
