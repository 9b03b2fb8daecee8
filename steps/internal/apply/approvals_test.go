package apply

import (
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

func TestWhatTakesMoreThanYes(t *testing.T) {
	const service, grant = "google_cloud_run_v2_service", "google_cloud_run_v2_service_iam_member"
	change := func(action terraform.Action, address, after string) terraform.Change {
		resourceType, _, _ := strings.Cut(address, ".")
		return terraform.Change{Action: action, Address: address, Type: resourceType, After: []byte(after)}
	}
	tainted := func(c terraform.Change) terraform.Change { c.Tainted = true; return c }
	provisioned := func(c terraform.Change) terraform.Change { c.Provisioned = true; return c }
	approved := change(terraform.Destroy, "google_storage_bucket.old", "null")
	partly := guard{
		approved: (&terraform.Plan{Changes: []terraform.Change{approved}}).Approval(),
		serving:  []string{service + ".api", service + ".web"}, created: []string{service + ".web", grant + ".web"},
		adopted: []string{"google_storage_bucket.orphan"}, imported: []string{"google_storage_bucket.by_hand", service + ".api"},
		there: []resources.Object{{Type: service, Values: []byte(`{"name":"api"}`)}},
		fresh: []resources.Object{{Type: service, Values: []byte(`{"name":"web"}`)}},
	}
	live := partly
	live.live = true
	for name, c := range map[string]struct {
		change       terraform.Change
		partly, live bool
	}{
		"what was approved":                     {approved, false, false},
		"a data source":                         {change(terraform.Read, "data.x.y", "{}"), false, false},
		"the labels of an orphan":               {change(terraform.Update, "google_storage_bucket.orphan", "{}"), false, false},
		"a new service":                         {change(terraform.Create, service+".new", `{"template":[{"args":["api"]}]}`), false, true},
		"a new bucket":                          {change(terraform.Create, "google_storage_bucket.new", `{"name":"new"}`), false, true},
		"a grant on the new service":            {change(terraform.Create, grant+".web", `{"name":"web"}`), false, true},
		"mending the deploy's own service":      {change(terraform.Update, service+".web", "{}"), false, true},
		"mending a service that never served":   {change(terraform.Update, service+".broken", "{}"), false, true},
		"what a failed apply has tainted":       {tainted(change(terraform.Replace, "google_storage_bucket.b", "{}")), false, true},
		"what the user has had imported":        {change(terraform.Update, "google_storage_bucket.by_hand", "{}"), false, true},
		"a grant on the live service":           {change(terraform.Create, grant+".api", `{"name":"api"}`), true, true},
		"its own grant, turned to that service": {change(terraform.Replace, grant+".web", `{"name":"api"}`), true, true},
		"a provisioner":                         {provisioned(change(terraform.Create, "terraform_data.migrate", "{}")), true, true},
		"the live service, although imported":   {change(terraform.Update, service+".api", "{}"), true, true},
		"the live service, although tainted":    {tainted(change(terraform.Replace, service+".api", "{}")), true, true},
		"anything else that is there":           {change(terraform.Update, "google_storage_bucket.b", "{}"), true, true},
		"letting go of something that is there": {change(terraform.Forget, "google_storage_bucket.b", "null"), true, true},
	} {
		if got := partly.stops(c.change); got != c.partly {
			t.Errorf("%s, where some workloads serve: stopped is %v", name, got)
		}
		if got := live.stops(c.change); got != c.live {
			t.Errorf("%s, on a live project: stopped is %v", name, got)
		}
	}
}
