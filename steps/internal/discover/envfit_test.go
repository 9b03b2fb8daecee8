package discover

import (
	"slices"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/config"
)

func TestBestFit(t *testing.T) {
	for name, c := range map[string]struct {
		fits         []fit
		chosen, open string
	}{
		"none is saved":           {},
		"the only one":            {fits: []fit{{name: "a"}}, chosen: "a"},
		"several, and no flag":    {fits: []fit{{name: "a"}, {name: "b"}}, open: "a b"},
		"its backend":             {fits: []fit{{name: "a", state: differs}, {name: "b", state: agrees}}, chosen: "b"},
		"its file of values":      {fits: []fit{{name: "a", values: agrees}, {name: "b"}}, chosen: "a"},
		"a shared workspace":      {fits: []fit{{name: "a", workspace: agrees}, {name: "b", workspace: agrees}, {name: "c"}}, open: "a b"},
		"the closer one":          {fits: []fit{{name: "a", workspace: agrees}, {name: "b", workspace: agrees, values: agrees}}, chosen: "b"},
		"another state":           {fits: []fit{{name: "a", state: differs}}},
		"half of each":            {fits: []fit{{name: "a", state: agrees, values: differs}, {name: "b", state: differs, values: agrees}}},
		"only not ruled out":      {fits: []fit{{name: "a", values: differs}, {name: "b"}}, open: "b"},
		"another one is selected": {fits: []fit{{name: "a", workspace: unclear, state: agrees}}, open: "a"},
		"but its file is given":   {fits: []fit{{name: "a", workspace: unclear, values: agrees}}, chosen: "a"},
	} {
		if chosen, open := bestFit(c.fits); chosen != c.chosen || strings.Join(open, " ") != c.open {
			t.Errorf("%s: got %q and %q", name, chosen, open)
		}
	}
}

func TestEntriesOfFormat1GoByWorkspace(t *testing.T) {
	for _, c := range []struct {
		saved           []string
		given, selected string
		want            []string
	}{
		{[]string{"default", "prod"}, "", "default", []string{"default"}},
		{[]string{"default", "prod"}, "", "prod", []string{"prod"}},
		{[]string{"", "prod"}, "qa", "prod", []string{""}},
		{[]string{"prod"}, "", "default", []string{"prod"}},
		{[]string{"prod"}, "", "qa", nil},
		{[]string{"dev", "prod"}, "", "default", []string{"dev", "prod"}},
	} {
		var entries []config.Environment
		for _, workspace := range c.saved {
			entries = append(entries, config.Environment{Name: workspace, Roots: []config.Root{{Workspace: config.Text{Value: workspace}}}})
		}
		var got []string
		for _, e := range entriesForWorkspace(entries, c.given, c.selected) {
			got = append(got, e.Name)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestWorkspaceFit(t *testing.T) {
	for _, c := range []struct {
		saved, given, selected string
		want                   agreement
	}{
		{"", "prod", "default", silent}, {"prod", "prod", "dev", agrees}, {"default", "prod", "default", differs},
		{"prod", "", "default", silent}, {"prod", "", "prod", silent}, {"default", "", "prod", unclear},
	} {
		if got := workspaceFit(c.saved, c.given, c.selected); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestAFileReplacesOrAdjustsAnother(t *testing.T) {
	for given, want := range map[string]bool{"a b c d": true, "a b x": true, "a": false, "password": false, "": false} {
		if got := replaces(strings.Fields(given), strings.Fields("a b c d")); got != want {
			t.Errorf("%q: got %v", given, got)
		}
	}
}

func TestWhoOwnsTheAutomaticAnswers(t *testing.T) {
	plain, lists := automaticClaim{isPlain: true}, automaticClaim{listsIt: true}
	for name, c := range map[string]struct {
		own    automaticClaim
		others []automaticClaim
		want   bool
	}{
		"the plain run":           {plain, []automaticClaim{{}}, true},
		"another workspace":       {automaticClaim{}, nil, false},
		"another bucket":          {plain, []automaticClaim{plain}, false},
		"another lists it":        {plain, []automaticClaim{lists}, false},
		"it lists it":             {lists, []automaticClaim{plain}, true},
		"it has always got those": {automaticClaim{isOld: true}, []automaticClaim{plain}, true},
	} {
		if got := ownsAutomaticAnswers(c.own, c.others); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
