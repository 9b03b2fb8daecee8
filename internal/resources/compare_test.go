package resources

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func plannedAs(values, unknown, sensitive string) Planned {
	return Planned{json.RawMessage(values), json.RawMessage(unknown), json.RawMessage(sensitive)}
}

func isHunter2(text string) bool { return strings.Contains(text, "hunter2") }

func TestDifferences(t *testing.T) {
	for name, test := range map[string]struct {
		kind, planned, unknown, sensitive, found string
		scrutiny                                 Scrutiny
		want                                     string
	}{
		"another display name": {planned: `{"display_name":"dev runner"}`, found: `{"display_name":"Dev Runner"}`, want: "display_name"},
		"none where planned":   {planned: `{"display_name":"a","description":"b"}`, found: `{"display_name":"","description":null}`, want: "description display_name"},
		"one where none is planned": {
			planned: `{"account_id":"a","display_name":null,"disabled":false,"kms_key":null}`,
			found:   `{"account_id":"a","display_name":"a","disabled":true,"kms_key":"k"}`, want: "disabled display_name kms_key",
		},
		"a number":           {planned: `{"port":80,"retention":0}`, found: `{"port":8080,"retention":30}`, want: "port retention"},
		"empty in every way": {planned: `{"a":null,"b":"","c":[],"d":{},"e":false,"f":[{"g":0}]}`, found: `{"a":"","b":null,"c":null,"d":null,"e":null,"f":[],"h":0}`},
		"computed":           {planned: `{"a":[{}]}`, unknown: `{"email":true,"a":[{"uid":true}],"b":true}`, found: `{"email":"e","a":[{"uid":"u"}],"b":[{"c":"d"}]}`},
		"not read back": {
			planned: `{"deletion_protection":false,"force_destroy":true,"ttl":"60s","timeouts":{"create":"5m"},"data_wo_version":2,"a":[{"token":"t"}],"tags":{"k":"v"}}`,
			found:   `{"deletion_protection":true,"force_destroy":false,"ttl":null,"timeouts":null,"data_wo_version":0,"a":[{"token":""}],"tags":null}`,
		},
		"spelt otherwise": {
			planned: `{"location":"eu","network":"main","zone":"example.com","a":[{"limits":{"cpu":"1"},"protocol":"6"}],"task_definition":"arn:aws:ecs:r:1:task-definition/app:3"}`,
			found:   `{"location":"EU","network":"https://www.googleapis.com/compute/v1/projects/p/global/networks/main","zone":"example.com.","a":[{"limits":{"cpu":"1000m","memory":"512Mi"},"protocol":"tcp"}],"task_definition":"app:2"}`,
		},
		"another network": {planned: `{"network":"main"}`, found: `{"network":"projects/p/global/networks/other"}`, want: "network"},
		"a policy spelt otherwise": {
			planned: `{"policy":"{\"Statement\":[{\"Action\":[\"a\"],\"Sid\":\"\",\"Principal\":{\"AWS\":\"123\"}}],\"Version\":\"1\"}"}`,
			found:   `{"policy":"{\"Version\": \"1\", \"Statement\": {\"Principal\": {\"AWS\": \"arn:aws:iam::123:root\"}, \"Action\": \"a\"}}"}`,
		},
		"another policy": {planned: `{"policy":"{\"Action\":\"a\"}"}`, found: `{"policy":"{\"Action\":[\"a\",\"b\"]}"}`, want: "policy"},
		"another order":  {planned: `{"env":[{"name":"A","value":"x"},{"name":"B","value":"y"}]}`, found: `{"env":[{"name":"B","value":"y"},{"name":"A","value":"x"}]}`},
		"a block more":   {planned: `{"env":[]}`, found: `{"env":[{"name":"MODE","value":"live"}]}`, want: "env.value"},
		"a block less":   {planned: `{"env":[{"name":"MODE"}]}`, found: `{"env":[]}`, want: "env.name"},
		"switched on":    {planned: `{"docker":[{"immutable":false}]}`, found: `{"docker":[{"immutable":true}]}`, want: "docker.immutable"},
		"a cloud's defaults": {
			planned: `{"scaling":[],"propagate_tags":null,"action":[{"group":"arn:aws:x:::g/1","forward":[]}]}`,
			found:   `{"scaling":[{"mode":"AUTOMATIC","max":100}],"propagate_tags":"NONE","action":[{"group":"arn:aws:x:::g/1","forward":[{"arn":"arn:aws:x:::g/1"}]}]}`,
		},
		"labels, as an import has them": {
			planned: `{"labels":{"env":"dev"},"terraform_labels":{"env":"dev","team":"a"},"effective_labels":{"env":"dev","team":"a"}}`,
			found:   `{"labels":{},"terraform_labels":{},"effective_labels":{"env":"dev","team":"a","goog-own":"x"}}`,
		},
		"other labels":        {planned: `{"labels":{"env":"dev"}}`, found: `{"labels":{},"effective_labels":{"env":"prod"}}`, want: "labels"},
		"tags and none":       {kind: "aws_sqs_queue", planned: `{"tags":null}`, unknown: `{"tags_all":true}`, found: `{"tags_all":{"env":"prod"}}`, want: "tags"},
		"an unknown tag":      {kind: "aws_sqs_queue", planned: `{"tags":{"a":"b"}}`, unknown: `{"tags_all":true}`, found: `{"tags_all":{"a":"b","at":"noon"}}`},
		"secrets":             {planned: `{"a":"s","display_name":"hunter2"}`, sensitive: `{"a":true}`, found: `{"a":"t","display_name":"u"}`},
		"beside a secret":     {planned: `{"env":[{"value":"s"},{"value":"x"}]}`, sensitive: `{"env":[{"value":true},{}]}`, found: `{"env":[{"value":"s"},{"value":"y"}]}`, want: "env.value"},
		"half made":           {kind: "aws_subnet", scrutiny: Begun, planned: `{"map_public_ip_on_launch":true}`, found: `{"map_public_ip_on_launch":false}`},
		"half made, or not":   {kind: "aws_subnet", planned: `{"map_public_ip_on_launch":true}`, found: `{"map_public_ip_on_launch":false}`, want: "map_public_ip_on_launch"},
		"begun otherwise":     {kind: "aws_alb_target_group", scrutiny: Begun, planned: `{"port":80,"slow_start":30}`, found: `{"port":81,"slow_start":0}`, want: "port"},
		"finished, and since": {scrutiny: Finished, planned: `{"size":1,"labels":{"a":"b"}}`, found: `{"size":2,"labels":{"a":"b","c":"d"}}`},
		"finished, and taken": {scrutiny: Finished, planned: `{"display_name":"a"}`, found: `{"display_name":"b"}`, want: "display_name"},
	} {
		if test.kind == "" {
			test.kind = "google_thing"
		}
		planned := FingerprintOf(plannedAs(test.planned, test.unknown, test.sensitive), isHunter2)
		if got := strings.Join(Differences(test.kind, planned, json.RawMessage(test.found), test.scrutiny), " "); got != test.want {
			t.Errorf("%s: the differences are %q, want %q", name, got, test.want)
		}
	}
}

func TestAFingerprintTellsNothingOfSecrets(t *testing.T) {
	of := func(secret string) string {
		values := `{"a":"` + secret + `","b":"hunter2` + secret + `","c":{"` + secret + `":"v"},"d":[{"e":"` + secret + `"}],"plain":"words"}`
		data, err := json.Marshal(FingerprintOf(plannedAs(values, "", `{"a":true,"c":true,"d":true}`), isHunter2))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	if of("one") != of("two") || strings.Contains(of("one"), "words") {
		t.Errorf("the fingerprints are %s and %s", of("one"), of("two"))
	}
}

func TestALaterPlanFillsOnlyWhatTheFirstLacked(t *testing.T) {
	first := FingerprintOf(plannedAs(`{"description":"as it was","title":"s"}`, `{"vpc_id":true}`, `{"title":true}`), isHunter2)
	later := plannedAs(`{"description":"edited","title":"s","vpc_id":"vpc-1"}`, "", `{"title":true}`)
	for found, want := range map[string][]string{
		`{"description":"as it was","title":"s","vpc_id":"vpc-1"}`: nil,
		`{"description":"edited","title":"t","vpc_id":"vpc-2"}`:    {"description", "title", "vpc_id"},
	} {
		if got := Differences("aws_thing", first.FilledFrom(later), json.RawMessage(found), Whole); !slices.Equal(got, want) {
			t.Errorf("%s differs in %v, want %v", found, got, want)
		}
	}
	if got := Differences("aws_thing", Fingerprint(nil).FilledFrom(later), json.RawMessage(`{"description":"other","title":"s","vpc_id":"vpc-1"}`), Whole); !slices.Equal(got, []string{"description"}) {
		t.Errorf("without a first plan, it differs in %v", got)
	}
}
