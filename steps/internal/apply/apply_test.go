package apply

import (
	"testing"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

func TestTheStateBucketIsNeverDestroyed(t *testing.T) {
	other := &tfroot.Session{Root: &discover.Root{Backend: project.Backend{Bucket: "state"}}}
	s := &tfroot.Session{Root: &discover.Root{}, Run: &tfroot.Run{Sessions: []*tfroot.Session{other}}}
	for _, c := range []struct {
		name    string
		action  terraform.Action
		refused bool
	}{{"state", terraform.Destroy, true}, {"state", terraform.Replace, true}, {"state", terraform.Update, false}, {"assets", terraform.Destroy, false}} {
		plan := &terraform.Plan{Changes: []terraform.Change{{Type: "google_storage_bucket", Action: c.action, Before: []byte(`{"name":"` + c.name + `"}`)}}}
		if err := ProtectStateBucket(s, plan); (err != nil) != c.refused {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAChangeIsShownWithItsModuleAndWhatItOpens(t *testing.T) {
	change := terraform.Change{
		Address: `module.net["a"].module.web.aws_security_group_rule.ssh`, Type: "aws_security_group_rule", Action: terraform.Replace, Tainted: true, Diff: "the diff",
		After: []byte(`{"type":"ingress","protocol":"tcp","from_port":22,"to_port":22,"cidr_blocks":["0.0.0.0/0"]}`),
	}
	want := runner.Change{
		Action: "replace", Subject: change.Address, Module: `module.net["a"].module.web`, Public: true, Diff: "the diff",
		Note: "is open to the whole internet on tcp/22; an earlier apply failed on it",
	}
	if got := reviewed(change, false); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if change.Action = terraform.Read; reviewed(change, false).Public {
		t.Error("reading it is taken for opening it")
	}
}
