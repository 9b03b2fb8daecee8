package preflight

import (
	"errors"
	"testing"
	"time"

	"github.com/tfhatch/tfhatch/runner"
)

func TestObstaclesAreReportedTogetherInAFixedOrder(t *testing.T) {
	all := &Findings{}
	Reporter{Explain: asItIs, Findings: all, Check: CredentialsCheck}.Pass("dev@example.com")
	Reporter{Explain: asItIs, Findings: all, Check: BucketsCheck}.Stop(&runner.Failure{ID: "passing", Summary: "a", RetryFor: time.Minute})
	Reporter{Explain: asItIs, Findings: all, Check: DockerCheck}.Warn(&runner.Failure{ID: "no obstacle"})
	if alone, _ := errors.AsType[*runner.Failure](Obstacle(all.Sorted())); alone.RetryFor != time.Minute || alone.Also != nil {
		t.Errorf("alone it is %+v", alone)
	}
	for _, check := range []string{APIsCheck, BillingCheck} {
		Reporter{Explain: asItIs, Findings: all, Check: check}.Stop(&runner.Failure{ID: "gcp-token-rejected", Summary: "b", NeedsInput: true})
	}
	Reporter{Explain: asItIs, Findings: all, Check: TerraformCheck}.Stop(&runner.Failure{ID: "first", Summary: "c", RetryFor: time.Hour})

	f, _ := errors.AsType[*runner.Failure](Obstacle(all.Sorted()))

	if f.ID != "first" || f.Also.ID != "gcp-token-rejected" || f.Also.Also.ID != "passing" || f.Also.Also.Also != nil || !f.NeedsInput || f.RetryFor != 0 {
		t.Errorf("together they are %+v", f)
	}
	if len(all.Sorted()) != 4 {
		t.Errorf("credentials that were refused still pass: %+v", all.Sorted())
	}
}

func asItIs(_ string, err error) *runner.Failure {
	failure, _ := errors.AsType[*runner.Failure](err)
	return failure
}
