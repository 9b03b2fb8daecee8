package repair

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

func TestWhichValuesAreLost(t *testing.T) {
	made := func(address string) journal.Creation {
		return journal.Creation{Address: address, Type: terraform.TypeOf(address), Complete: true}
	}
	importable, replacing := made("random_id.a"), made("random_password.a")
	importable.ImportID, replacing.Replaces = "abc", "none"
	for name, test := range map[string]struct {
		heir     string
		source   journal.Creation
		recorded []string
		want     bool
	}{
		"a password":             {"x.h", made("module.m.random_password.a"), nil, true},
		"a key":                  {"x.h", made("tls_private_key.a"), nil, true},
		"a key shown once":       {"x.h", made("aws_iam_access_key.a"), nil, true},
		"an ephemeral password":  {"x.h", journal.Creation{Address: "ephemeral.random_password.a"}, nil, true},
		"one that was saved":     {"x.h", made("random_password.a"), []string{"random_password.a"}, false},
		"one for an older one":   {"x.h", replacing, []string{"random_password.a"}, true},
		"imported by hand since": {"x.h", made("random_password.a"), []string{"x.h"}, true},
		"one that is imported":   {"x.h", importable, nil, false},
		"no random value":        {"x.h", made("terraform_data.a"), nil, false},
		"its own instance":       {`x.h["a"]`, made(`random_password.a["a"]`), []string{`random_password.a["b"]`}, true},
		"another's instance":     {`x.h["b"]`, made(`random_password.a["a"]`), []string{`random_password.a["b"]`}, false},
		"one for all instances":  {`x.h["b"]`, made("random_password.a"), nil, true},
	} {
		var state terraform.State
		for _, address := range test.recorded {
			state.Resources = append(state.Resources, terraform.Resource{Address: address})
		}
		uses := []project.Use{{Path: "a", Source: terraform.ConfigAddress(test.source.Address)}}
		if got := lostSources(made(test.heir), uses, []journal.Creation{test.source}, state); (len(got) > 0) != test.want {
			t.Errorf("%s: lost are %v", name, got)
		}
	}
}

func TestWhichHeirsWouldKeepALostValue(t *testing.T) {
	const values = `{"data":"old","size":1,"data_wo":null,"data_wo_version":0}`
	ignored, writeOnly := project.Use{Path: "data", Ignored: true}, project.Use{Path: "data_wo"}
	update := func(old, with, unknown string) inheritance {
		return inheritance{action: terraform.Update, after: resources.Planned{Values: json.RawMessage(strings.Replace(values, old, with, 1)), Unknown: json.RawMessage(unknown)}}
	}
	drawn := func(result string) inheritance {
		return inheritance{drawn: []json.RawMessage{json.RawMessage(`{"result":"` + result + `"}`)}}
	}
	for name, test := range map[string]struct {
		use  project.Use
		heir inheritance
		want bool
	}{
		"an ordinary argument":         {project.Use{Path: "data"}, inheritance{}, false},
		"ignored":                      {ignored, inheritance{}, true},
		"ignored, in a later plan":     {ignored, inheritance{waits: true}, true},
		"ignored, in another update":   {ignored, update(`"size":1`, `"size":2`, ""), true},
		"partly ignored, and written":  {ignored, update(`"data":"old",`, "", `{"data":true}`), false},
		"replaced":                     {ignored, inheritance{action: terraform.Replace}, false},
		"tainted, for a later plan":    {ignored, inheritance{object: terraform.Resource{Tainted: true}}, false},
		"known to the killed plan":     {ignored, inheritance{Heir: journal.Heir{Unknown: []string{"id"}}}, false},
		"unknown to the killed plan":   {ignored, inheritance{Heir: journal.Heir{Unknown: []string{"data", "id"}}}, true},
		"drawn by a plain apply":       {ignored, drawn("new"), true},
		"restored by hand":             {ignored, drawn("old"), false},
		"write-only":                   {writeOnly, update(`"size":1`, `"size":2`, ""), true},
		"write-only, in a new version": {writeOnly, update(`version":0`, `version":1`, ""), false},
		"write-only, in a later plan":  {writeOnly, inheritance{waits: true}, false},
		"a provisioner":                {project.Use{Path: "provisioner"}, inheritance{}, true},
	} {
		test.heir.uses, test.heir.object.Values = []project.Use{test.use}, json.RawMessage(values)
		if got := test.heir.stale(); (len(got) > 0) != test.want {
			t.Errorf("%s: stale are %v", name, got)
		}
	}
}
