package steps

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

func recordedAs(address, values string) terraform.Resource {
	kind, _, _ := strings.Cut(address, ".")
	return terraform.Resource{Address: address, Type: kind, Values: []byte(values)}
}

func TestWhatStateRestsOnIsKept(t *testing.T) {
	stays := []terraform.Resource{
		recordedAs("aws_dynamodb_table.locks", `{"name":"locks"}`),
		recordedAs("aws_dynamodb_table.others_locks", `{"name":"other","hash_key":"LockID"}`),
		recordedAs("aws_kms_alias.state", `{"id":"alias/state"}`),
		recordedAs("aws_kms_key.backend", `{"id":"key-1"}`),
		recordedAs("aws_kms_key.for_another_root", `{"id":"key-2"}`),
		recordedAs("aws_kms_key.state", `{"id":"key-3"}`),
		recordedAs(`aws_s3_bucket.all["state"]`, `{"bucket":"state"}`),
		recordedAs("aws_s3_bucket_server_side_encryption_configuration.state", `{"bucket":"state"}`),
		recordedAs("google_kms_crypto_key_iam_member.agent", `{"id":"rings/r/keys/k/role","crypto_key_id":"rings/r/keys/k"}`),
		recordedAs("google_kms_key_ring.state", `{"id":"rings/r"}`),
		recordedAs("google_project.this", `{}`),
		recordedAs("google_project_iam_member.storage_agent", `{"role":"roles/cloudkms.cryptoKeyEncrypterDecrypter"}`),
		recordedAs("google_storage_bucket_iam_member.ci", `{"bucket":"b/gcs-state"}`),
		recordedAs("random_id.suffix", `{}`),
	}
	stays = append(stays, recordedAs(`aws_s3_bucket.all["sibling"]`, `{"bucket":"sibling"}`), recordedAs(`aws_s3_bucket_public_access_block.sibling`, `{"bucket":"sibling"}`))
	goes := []terraform.Resource{
		recordedAs("aws_dynamodb_table.orders", `{"name":"orders","hash_key":"id"}`),
		recordedAs("aws_iam_policy.reads_state", `{"name":"state"}`),
		recordedAs("aws_kms_key.data", `{"id":"key-4"}`),
		recordedAs("aws_s3_bucket.assets", `{"bucket":"assets"}`),
		recordedAs("aws_s3_bucket_object.note", `{"bucket":"state"}`),
		recordedAs("aws_s3_bucket_versioning.assets", `{"bucket":"assets"}`),
		recordedAs("google_kms_crypto_key.data", `{"id":"rings/r/keys/data"}`),
		recordedAs("google_project_iam_member.viewer", `{"role":"roles/viewer"}`),
	}
	stored := terraform.Snapshot{State: terraform.State{Resources: slices.Concat(goes, stays)}, Dependencies: map[string][]string{
		`aws_s3_bucket.all["state"]`: {"random_id.suffix"}, "aws_iam_policy.reads_state": {"aws_s3_bucket.all", "aws_kms_key.state"},
		"aws_s3_bucket_server_side_encryption_configuration.state": {"aws_s3_bucket.all", "aws_kms_key.state"}, "aws_kms_alias.state": {"aws_kms_key.state"},
	}}
	backends := []project.Backend{{Type: "local"}, {Type: "s3", Bucket: "state", LockTable: "locks", KMSKey: "arn:key/key-1"}, {Type: "gcs", Bucket: "gcs-state", KMSKey: "rings/r/keys/k"}}
	elsewhere := []terraform.Resource{
		recordedAs("aws_s3_bucket_server_side_encryption_configuration.far", `{"bucket":"state","key":"key-2"}`), recordedAs("aws_s3_bucket.far", `{"bucket":"far","key":"key-4"}`),
	}
	var want []string
	for _, r := range stays {
		want = append(want, r.Address)
	}
	slices.Sort(want)
	if got := stateRestsOn(stored, backends, elsewhere); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func destroying(addresses ...string) *terraform.Plan {
	plan := &terraform.Plan{}
	for _, address := range addresses {
		plan.Changes = append(plan.Changes, lossOf(address, `{"name":"main"}`))
	}
	return plan
}

func TestAPlanThatDragsInWhatIsKeptIsRefused(t *testing.T) {
	r := &removal{stack: &stack{up: &up{}}, spared: []string{"aws_kms_key.state"}}
	if err := r.checkOnlyRemoves(destroying("aws_vpc.main")); err != nil {
		t.Error(err)
	}
	if err := r.checkOnlyRemoves(destroying("aws_vpc.main", "aws_kms_key.state")); err == nil {
		t.Error("the key would have gone")
	}
}

func TestDependentsGoBeforeTheServiceAndTheRestAfter(t *testing.T) {
	d := &down{up: newUp(Options{Dir: "/p"})}
	service := &deployer{key: "app", workload: project.Workload{Name: "app", Cluster: "main"}}
	d.gates, d.services = []*gate{service.gate()}, []*deployer{service}
	add := func(name string, plan *terraform.Plan, deferred ...string) *stack {
		s := &stack{up: d.up, dir: "/p/" + name, root: &project.Root{}}
		for _, address := range deferred {
			s.root.Deferred, s.root.Gates = append(s.root.Deferred, project.Deferred{Address: address}), []string{service.id()}
		}
		d.stacks, d.removals = append(d.stacks, s), append(d.removals, &removal{stack: s, plan: plan})
		return s
	}
	dns := add("dns", destroying("aws_route53_record.app"))
	network := add("network", destroying("aws_vpc.main"))
	platform := add("platform", destroying("aws_ecs_cluster.main", "aws_appautoscaling_target.app[0]"), "aws_appautoscaling_target.app")
	dns.after, platform.after, service.home = []*stack{platform}, []*stack{network}, platform
	wantStages := func(want ...string) {
		t.Helper()
		stages, err := d.stages()
		var got []string
		for _, stage := range stages {
			got = append(got, stage.step("").ID)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
	wantStages("destroy@dns", "dependents@platform", "ecspresso:app", "destroy@platform", "destroy@network")

	platform.root.Deferred = append(platform.root.Deferred, project.Deferred{Address: "aws_ecs_cluster.main"})
	_, err := d.stages()
	if failure, ok := errors.AsType[*runner.Failure](err); !ok || failure.ID != "down-unsupported" {
		t.Errorf("the cluster would go before its service: %v", err)
	}

	d.services = nil
	wantStages("destroy@dns", "destroy@platform", "destroy@network")
}

func TestAServiceAndItsDependentsGoBeforeWhatItNamesByAString(t *testing.T) {
	const service, grant, repository = "google_cloud_run_v2_service.app", "google_cloud_run_v2_service_iam_member.all", "google_artifact_registry_repository.apps"
	r := &removal{stack: &stack{root: &project.Root{}}, plan: destroying(repository, service, grant)}
	r.recorded.Resources, r.recorded.Dependencies = []terraform.Resource{recordedAs(service, "{}")}, map[string][]string{grant: {service}}
	if parts := r.parts(false); len(parts) != 2 || parts[0].part != serviceID || !slices.Equal(addressesOf(parts[0].changes), []string{service, grant}) {
		t.Errorf("got %+v", parts)
	}
}

func lossOf(address, values string) terraform.Change {
	r := recordedAs(address, values)
	return terraform.Change{Address: address, Type: r.Type, Action: terraform.Destroy, Before: r.Values}
}

func TestAnotherWorkspacesServiceRestsOnNothingThatGoes(t *testing.T) {
	staging := []terraform.Change{
		lossOf("aws_ecs_cluster.main", `{"id":"staging","arn":"arn:cluster/staging"}`), lossOf("aws_security_group.app", `{"id":"sg-staging"}`), lossOf("terraform_data.a", `{}`),
	}
	for ids, want := range map[string]bool{"arn:cluster/prod,sg-prod,": false, "arn:cluster/staging": true, "arn:cluster/shared,sg-staging": true} {
		if got := takesAnyOf(staging, strings.Split(ids, ",")); got != want {
			t.Errorf("%s: got %v", ids, got)
		}
	}
}

func TestWhatLiesOutOfReachIsNotTakenForGone(t *testing.T) {
	at := func(account, region, more string) string {
		return `{"arn":"arn:aws:ec2:` + region + ":" + account + `:vpc/1"` + more + "}"
	}
	for name, c := range map[string]struct {
		vanished, found string
		isRefused       bool
	}{
		"deleted by hand":               {at("1", "eu-west-1", ""), "{}", false},
		"of no region":                  {at("1", "", ""), "{}", false},
		"in another region":             {at("1", "us-east-1", ""), at("1", "", ""), true},
		"in another account":            {at("2", "eu-west-1", ""), at("1", "eu-west-1", ""), true},
		"in a region that is recorded":  {at("1", "us-east-1", `,"region":"us-east-1"`), "{}", false},
		"where an alias finds the rest": {at("2", "us-east-1", ""), at("2", "us-east-1", ""), false},
	} {
		found := recordedAs("aws_vpc.found", c.found)
		r := &removal{stack: &stack{up: newUp(Options{Dir: "/p"}), amazon: &amazon{region: "eu-west-1"}, root: &project.Root{}}, plan: destroying(found.Address)}
		r.provider.Project, r.plan.Prior.Resources, r.plan.Changes[0].Before = "1", []terraform.Resource{found}, found.Values
		r.recorded.Resources = []terraform.Resource{found, recordedAs("aws_vpc.vanished", c.vanished)}
		if err := r.checkReach(); (err != nil) != c.isRefused {
			t.Errorf("%s: got %v", name, err)
		}
	}

	far := recordedAs("aws_vpc.far", at("1", "us-east-1", ""))
	for name, c := range map[string]struct {
		planned                  string
		isUnrefreshed, isRefused bool
	}{
		"found through an alias":  {string(far.Values), false, false},
		"not looked for":          {string(far.Values), true, true},
		"mistaken for a namesake": {at("1", "eu-west-1", ""), false, true},
	} {
		r := &removal{stack: &stack{up: newUp(Options{Dir: "/p"}), amazon: &amazon{region: "eu-west-1"}, root: &project.Root{}}}
		r.plan = &terraform.Plan{Changes: []terraform.Change{lossOf(far.Address, c.planned)}, Unrefreshed: c.isUnrefreshed}
		r.recorded.Resources = []terraform.Resource{far}
		if err := r.checkReach(); (err != nil) != c.isRefused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAVersionedBucketKeepsWhatGooglesProviderDeletes(t *testing.T) {
	deleted := []terraform.Change{lossOf("google_storage_bucket_object.a", `{"bucket":"b","name":"a"}`), lossOf("aws_s3_object.a", `{"bucket":"s","key":"/a"}`)}
	for _, c := range []struct {
		bucket terraform.Change
		goes   bool
	}{
		{lossOf("google_storage_bucket.b", `{"name":"b","versioning":[{"enabled":false}]}`), true},
		{lossOf("google_storage_bucket.b", `{"name":"b","versioning":[{"enabled":true}]}`), false},
		{lossOf("google_storage_bucket.other", `{"name":"other"}`), false},
		{lossOf("aws_s3_bucket.s", `{"bucket":"s","versioning":[{"enabled":true}]}`), true},
	} {
		if got := objectsThatGo(c.bucket, deleted)["a"]; got != c.goes {
			t.Errorf("%s: got %v", c.bucket.Before, got)
		}
	}
}

func TestABucketThatWouldBeEmptiedUnseenIsInTheWay(t *testing.T) {
	d := &down{up: newUp(Options{Dir: t.TempDir()})}
	if err := os.WriteFile(filepath.Join(d.opts.Dir, "main.tf"), []byte(`resource "aws_s3_bucket" "b" {}`), 0o600); err != nil {
		t.Fatal(err)
	}
	root, err := project.Read(d.opts.Dir, project.Inputs{LookupEnv: func(string) (string, bool) { return "", false }})
	if err != nil {
		t.Fatal(err)
	}
	r := &removal{stack: &stack{up: d.up, root: root}}
	if failure := d.lookIntoBucket(t.Context(), nil, r, lossOf("aws_s3_bucket.b", `{"bucket":"b","force_destroy":true}`)); failure == nil || failure.ID != "down-unknown" || failure.Where != "main.tf:1" {
		t.Errorf("got %+v", failure)
	}
}

// keyedStore is a bucket of which only the key is asked.
type keyedStore struct {
	stateStore
	key string
	err error
}

func (s keyedStore) defaultKey(context.Context) (string, error) { return s.key, s.err }

func TestAKeyThatOnlyTheBucketNamesIsSpared(t *testing.T) {
	u := newUp(Options{Dir: "/p"})
	root, err := project.Read(t.TempDir(), project.Inputs{LookupEnv: func(string) (string, bool) { return "", false }})
	if err != nil {
		t.Fatal(err)
	}
	r := &removal{stack: &stack{up: u, dir: "/p", root: root, backend: project.Backend{Type: "s3", Bucket: "state", Prefix: "app"}, store: keyedStore{key: "arn:key/key-1"}}}
	u.main, u.stacks, u.config, u.valueFiles = r.stack, []*stack{r.stack}, &config.File{}, func() []string { return nil }
	var stored terraform.Snapshot
	stored.Resources = []terraform.Resource{recordedAs("aws_kms_key.state", `{"id":"key-1"}`), recordedAs("aws_kms_key.data", `{"id":"key-2"}`)}
	keys, err := r.bucketKeys(t.Context(), nil, stored)
	if going := r.divide(stored, keys); err != nil || !slices.Equal(going, []string{"aws_kms_key.data"}) {
		t.Errorf("got %q and %v", going, err)
	}
	r.store = keyedStore{err: errors.New("denied")}
	if _, err := r.bucketKeys(t.Context(), nil, stored); err == nil {
		t.Error("an unknown key was taken for none")
	}
	if going := r.divide(stored, withEachKey(r.backend, stored)); len(going) > 0 {
		t.Errorf("%q would go, although any key may encrypt the bucket", going)
	}
}
