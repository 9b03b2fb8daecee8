package repair

import (
	"errors"
	"testing"
	"time"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
)

func TestOnlyACertainCandidateIsImported(t *testing.T) {
	table := func(address string, candidates ...cloud.Candidate) unnamed {
		return unnamed{Creation: journal.Creation{Address: address, Type: "aws_route_table"}, candidates: candidates}
	}
	own := claims{ownParents: []string{"vpc-own"}}
	inOwn, exclusive := cloud.Candidate{ID: "a", Parent: "vpc-own"}, cloud.Candidate{ID: "a", Exclusive: true}
	refused, unseen := table("x", exclusive), table("y")
	refused.Failed, unseen.unknown = true, errors.New("denied")
	for name, test := range map[string]struct {
		known  claims
		sought []unnamed
		want   bool
	}{
		"the only one that AWS allows": {claims{}, []unnamed{table("x", exclusive)}, true},
		"in this deploy's parent":      {own, []unnamed{table("x", inOwn), table("y")}, true},
		"in an older parent":           {own, []unnamed{table("x", cloud.Candidate{ID: "a", Parent: "vpc-shared"})}, false},
		"without a parent":             {claims{ownParents: []string{""}}, []unnamed{table("x", cloud.Candidate{ID: "a"})}, false},
		"one of two":                   {own, []unnamed{table("x", inOwn, cloud.Candidate{ID: "b", Parent: "vpc-own"})}, false},
		"that of a twin too":           {own, []unnamed{table("x", inOwn), table("y", inOwn)}, false},
		"beside a failed look":         {own, []unnamed{table("x", inOwn), unseen}, false},
		"beside another unit's":        {claims{ownParents: own.ownParents, inFlight: []string{"aws_route_table"}}, []unnamed{table("x", inOwn)}, false},
		"with a state unread":          {claims{incomplete: true}, []unnamed{table("x", exclusive)}, false},
		"with a caveat":                {own, []unnamed{table("x", cloud.Candidate{ID: "a", Exclusive: true, Caveat: "has other tags"})}, false},
		"of a create that failed":      {own, []unnamed{refused}, false},
	} {
		if got := test.known.isCertain(test.sought[0], test.sought); got != test.want {
			t.Errorf("%s: certain is %t", name, got)
		}
	}
}

func TestRecordedAndOlderObjectsAreNoCandidates(t *testing.T) {
	since := time.Now()
	known, u := claims{recorded: []string{"recorded"}}, unnamed{Creation: journal.Creation{Since: since}}
	for candidate, want := range map[cloud.Candidate]bool{
		{ID: "recorded"}: true, {ID: "older", Created: since.Add(-time.Minute)}: true,
		{ID: "undated"}: false, {ID: "new", Created: since.Add(time.Second)}: false,
	} {
		if got := known.rulesOut(u, candidate); got != want {
			t.Errorf("%s: ruled out is %t", candidate.ID, got)
		}
	}
}

func TestChangedSettingsAreNotLookedFor(t *testing.T) {
	const now = `name "a, b", cidr_block "10.0.1.0/24", vpc_id "vpc-1"`
	for then, want := range map[string]bool{
		"": true, now: true, `name "a, b", cidr_block "10.0.1.0/24"`: true, `cidr_block "10.0.9.0/24"`: false, `name "a", vpc_id "vpc-1"`: false,
	} {
		if got := isStillPlanned(then, now); got != want {
			t.Errorf("%s: still planned is %t", then, got)
		}
	}
}
