package terraform

import (
	"encoding/json"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
)

// planOf makes a plan of changes written as "address actions after after_unknown [before]".
func planOf(t *testing.T, changes ...string) *Plan {
	t.Helper()
	var saved tfjson.Plan
	for _, change := range changes {
		parts := append(strings.Fields(change), "null")
		resource := &tfjson.ResourceChange{Address: parts[0]}
		text := `{"actions":["` + strings.ReplaceAll(parts[1], ",", `","`) + `"],"after":` + parts[2] + `,"after_unknown":` + parts[3] + `,"before":` + parts[4] + `}`
		if err := json.Unmarshal([]byte(text), &resource.Change); err != nil {
			t.Fatal(err)
		}
		saved.ResourceChanges = append(saved.ResourceChanges, resource)
	}
	return &Plan{Changes: changesOf(&saved)}
}

func TestAnApprovalCoversOnlyWhatWasShown(t *testing.T) {
	stored, err := json.Marshal(planOf(t,
		`a create {"n":1} {}`,
		`b create {"env":[{"name":"x"}]} {"id":true,"env":[{"value":true}]}`,
		`u update {"mode":"hunter2","image":"v1","etag":"1"} {} {"mode":"old","image":"v1","etag":"1"}`,
		`r delete,create {"n":2} {"id":true} {"n":1,"id":"7"}`,
		`d delete null {} {"id":"7"}`,
	).Approval())
	var approval Approval
	if err != nil || json.Unmarshal(stored, &approval) != nil || strings.Contains(string(stored), "hunter2") {
		t.Fatalf("stored as %s: %v", stored, err)
	}
	for change, want := range map[string]bool{
		`a create {"n":1} {}`: true,
		`c no-op {} {}`:       true,
		`data.d read {} {}`:   true,
		`b create {"id":"7","env":[{"name":"x","value":"now-known"}]} {}`:                               true,
		`u update {"mode":"hunter2","image":"v1","etag":"2"} {} {"mode":"old","image":"v1","etag":"2"}`: true,
		`r create {"n":2} {"id":true}`:           true,
		`d delete null {} {"id":"7","etag":"2"}`: true,

		`a create {"n":2} {}`:                                                        false,
		`a create {"n":1,"public":true} {}`:                                          false,
		`a create {"n":1,"block":[{}]} {}`:                                           false,
		`a create {} {"n":true}`:                                                     false,
		`a delete,create {"n":1} {}`:                                                 false,
		`c create {} {}`:                                                             false,
		`b create {"env":[{"name":"y"}]} {}`:                                         false,
		`b create {"env":[{"name":"x"},{"name":"more"}]} {}`:                         false,
		`d delete null {} {"id":"8"}`:                                                false,
		`u update {"mode":"other","image":"v1"} {} {"mode":"old","image":"v1"}`:      false,
		`u update {"mode":"hunter2","image":"v1"} {} {"mode":"theirs","image":"v1"}`: false,
		`u update {"mode":"hunter2","image":"v1"} {} {"mode":"old","image":"by-ci"}`: false,
	} {
		if got := planOf(t, change).Within(approval); got != want {
			t.Errorf("%s: within is %v, want %v", change, got, want)
		}
	}
}
