package steps

import (
	"errors"
	"testing"
	"time"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

func TestObstaclesAreReportedTogetherInAFixedOrder(t *testing.T) {
	all := &findings{}
	reporter{explain: asItIs, all: all, check: credentialsCheck}.pass("dev@example.com")
	reporter{explain: asItIs, all: all, check: bucketsCheck}.stop(&runner.Failure{ID: "passing", Summary: "a", Patience: time.Minute})
	reporter{explain: asItIs, all: all, check: dockerCheck}.warn(&runner.Failure{ID: "no obstacle"})
	if alone, _ := errors.AsType[*runner.Failure](obstacle(all.sorted())); alone.Patience != time.Minute || alone.Also != nil {
		t.Errorf("alone it is %+v", alone)
	}
	for _, check := range []string{apisCheck, billingCheck} {
		reporter{explain: asItIs, all: all, check: check}.stop(&runner.Failure{ID: "gcp-token-rejected", Summary: "b", NeedsInput: true})
	}
	reporter{explain: asItIs, all: all, check: terraformCheck}.stop(&runner.Failure{ID: "first", Summary: "c", Patience: time.Hour})

	f, _ := errors.AsType[*runner.Failure](obstacle(all.sorted()))

	if f.ID != "first" || f.Also.ID != "gcp-token-rejected" || f.Also.Also.ID != "passing" || f.Also.Also.Also != nil || !f.NeedsInput || f.Patience != 0 {
		t.Errorf("together they are %+v", f)
	}
	if len(all.sorted()) != 4 {
		t.Errorf("credentials that were refused still pass: %+v", all.sorted())
	}
}

func TestALockIsOursOnlyOnProof(t *testing.T) {
	s := &stack{dir: t.TempDir()}
	j, err := journal.Open(s.dir, s.dir, "dev@laptop", s.dir)
	if err = errors.Join(err, j.Starting(terraform.Applying)); err != nil {
		t.Fatal(err)
	}
	ours := terraform.Lock{Who: "dev@laptop", Operation: "OperationTypeApply", Created: time.Now()}
	j.Holding()
	j.Ended(true)

	if !s.isDeadRuns(t.Context(), ours, j.Contents()) {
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
		if change(&other); s.isDeadRuns(t.Context(), other, j.Contents()) {
			t.Errorf("%s is taken for ours", name)
		}
	}
	if copied := (&stack{dir: t.TempDir()}); copied.isDeadRuns(t.Context(), ours, j.Contents()) {
		t.Error("a copy of the checkout takes it for its own")
	}
}

func asItIs(_ string, err error) *runner.Failure {
	failure, _ := errors.AsType[*runner.Failure](err)
	return failure
}
