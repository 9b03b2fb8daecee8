package schedule

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/runner"
)

// root has the steps infra@NAME and apply@NAME, and comes after the earlier ones.
func root(name string, waits Waits, earlier ...*Root) *Root {
	r := &Root{InfraID: "infra@" + name, ApplyID: "apply@" + name, IsSplit: true, After: earlier, Upstream: earlier}
	r.Note(waits)
	return r
}

func unit(name string, waits Waits, earlier ...*Root) *Root {
	r := root(name, waits, earlier...)
	r.IsSplit = false
	return r
}

// wantNeeds holds that a condition is met once the steps have ended, and not while one of them has not.
func wantNeeds(t *testing.T, name string, condition func(Ended) bool, steps string) {
	t.Helper()
	ids := strings.Fields(steps)
	if !condition(func(id string) bool { return slices.Contains(ids, id) }) {
		t.Errorf("%s: it needs more than %q", name, ids)
	}
	for _, pending := range ids {
		if condition(func(id string) bool { return id != pending && slices.Contains(ids, id) }) {
			t.Errorf("%s: it does not wait for %s", name, pending)
		}
	}
}

func TestMayApply(t *testing.T) {
	maker, seeker, waiting := unit("maker", Waits{}), unit("app", Waits{Seeks: true}), unit("waiting", Waits{Steps: []string{"push"}})
	otherSeeker, unread := unit("seeker", Waits{Seeks: true}), Waits{IsUnread: true}
	for name, c := range map[string]struct {
		graph Graph
		needs string
	}{
		"nothing is noted":                {Graph{{ApplyID: "apply@app"}}, ""},
		"its pushes and external steps":   {Graph{root("app", Waits{Steps: []string{"push", "command"}})}, "push command"},
		"the maker of a service":          {Graph{unit("app", Waits{Follows: []*Root{maker}}), maker}, "apply@maker"},
		"a unit that may be the maker":    {Graph{seeker, maker, unit("remote", unread)}, "infra@remote"},
		"not where it seeks none":         {Graph{unit("app", Waits{}), unit("remote", unread)}, ""},
		"not one that comes after it":     {Graph{seeker, unit("remote", unread, seeker)}, ""},
		"not one that is behind a push":   {Graph{seeker, waiting, unit("remote", unread, waiting)}, ""},
		"not one that is behind a seeker": {Graph{seeker, otherSeeker, unit("remote", unread, otherSeeker)}, ""},
	} {
		wantNeeds(t, name, func(hasEnded Ended) bool { return c.graph.MayApply("apply@app", hasEnded) }, c.needs)
	}
}

func TestMayPush(t *testing.T) {
	waits := Waits{Steps: []string{"push"}, Stores: true}
	registry, app, appUnit := root("registry", Waits{Stores: true}), root("app", waits), unit("app", waits)
	graph := Graph{registry, root("network", Waits{}), app, root("follower", Waits{Stores: true}, app)}
	for name, c := range map[string]struct {
		push  Push
		needs string
	}{
		"its root waits for nothing":         {Push{Store: registry}, "apply@registry"},
		"its root waits for the push":        {Push{Store: app}, "infra@app"},
		"its unit waits for the push":        {Push{Store: appUnit}, ""},
		"the repository is held back":        {Push{Store: app, IsHeld: true}, "apply@app"},
		"the repository's root is not known": {Push{}, "apply@registry infra@app"},
	} {
		wantNeeds(t, name, graph.MayPush(c.push), c.needs)
	}
}

func TestMayPass(t *testing.T) {
	waiting, free := root("app", Waits{Steps: []string{"migrate"}}), root("network", Waits{})
	follower := root("follower", Waits{Pushes: []Push{{ID: "push:late"}}}, waiting)
	pushing := func(p Push) *Root { return root("jobs", Waits{Steps: []string{p.ID}, Pushes: []Push{p}}) }
	for name, c := range map[string]struct {
		graph Graph
		needs string
	}{
		"a root that does not wait for it":             {Graph{free}, "apply@network"},
		"a root that does":                             {Graph{waiting}, "infra@app"},
		"one that waits for a later step":              {Graph{root("app", Waits{Steps: []string{"seed"}})}, "infra@app"},
		"a root behind that":                           {Graph{waiting, follower}, "infra@app"},
		"a unit that follows such a root":              {Graph{waiting, unit("scaling", Waits{Follows: []*Root{waiting}})}, "infra@app"},
		"a push":                                       {Graph{pushing(Push{ID: "push"})}, "push apply@jobs"},
		"a push to a repository that is there by then": {Graph{waiting, pushing(Push{ID: "push", Store: waiting})}, "infra@app push apply@jobs"},
		"not to one that waits for it":                 {Graph{waiting, pushing(Push{ID: "push", Store: waiting, IsHeld: true})}, "infra@app apply@jobs"},
		"not to one of a root behind it":               {Graph{waiting, follower, pushing(Push{ID: "push", Store: follower})}, "infra@app apply@jobs"},
	} {
		wantNeeds(t, name, c.graph.MayPass([]string{"migrate", "seed"}), c.needs)
	}
}

func TestInOrder(t *testing.T) {
	step := func(id string, needs ...string) runner.Step {
		return runner.Step{ID: id, Title: "Do " + id, Needs: needs}
	}
	when := func(id, other string) runner.Step {
		return runner.Step{ID: id, Title: "Do " + id, When: func(hasEnded Ended) bool { return hasEnded(other) }}
	}
	for name, c := range map[string]struct {
		steps         []runner.Step
		order, circle string
	}{
		"as given":               {steps: []runner.Step{step("a", "first"), step("b")}, order: "a b"},
		"by needs":               {steps: []runner.Step{step("a", "c"), step("b", "a"), step("c", "first")}, order: "c a b"},
		"by a condition":         {steps: []runner.Step{when("a", "b"), step("b")}, order: "b a"},
		"one that goes before":   {steps: []runner.Step{step("a"), {ID: "b", Before: []string{"a"}}}, order: "b a"},
		"a circle":               {steps: []runner.Step{step("a", "b"), when("b", "a"), step("c")}, order: "c a b", circle: "Do a\nDo b"},
		"a step that is missing": {steps: []runner.Step{step("a", "b")}, order: "a", circle: "Do a"},
	} {
		needs := len(c.steps[0].Needs)
		ordered, err := InOrder("first", c.steps)
		if got := strings.Join(lists.Map(ordered, func(step runner.Step) string { return step.ID }), " "); got != c.order {
			t.Errorf("%s: the order is %q", name, got)
		}
		failure, failed := errors.AsType[*runner.Failure](err)
		if failed != (c.circle != "") || (failed && (failure.ID != "steps-in-a-circle" || failure.Detail != c.circle)) {
			t.Errorf("%s: got %+v", name, failure)
		}
		if len(c.steps[0].Needs) != needs {
			t.Errorf("%s: the caller's steps have changed", name)
		}
	}
}
