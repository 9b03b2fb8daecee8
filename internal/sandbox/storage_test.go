package sandbox_test

import (
	"slices"
	"strings"
	"testing"

	storage "google.golang.org/api/storage/v1"
)

func upload(client *storage.Service, name, content string) *storage.ObjectsInsertCall {
	return client.Objects.Insert("state", &storage.Object{Name: name}).Media(strings.NewReader(content))
}

func TestStateLock(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	client := must(storage.NewService(t.Context(), f.asOwner()))
	must(client.Buckets.Insert(f.ID, &storage.Bucket{Name: "state"}).Do())

	lock := must(upload(client, "app/default.tflock", "first").IfGenerationMatch(0).Do())
	_, err := upload(client, lock.Name, "second").IfGenerationMatch(0).Do()
	expect(t, err, "Error 412", "conditionNotMet")
	expect(t, f.ok("GET", "https://storage.googleapis.com/state/app/default.tflock", ""), "first")
	expect(t, client.Objects.Delete("state", lock.Name).IfGenerationMatch(lock.Generation+1).Do(), "Error 412")
	if err := client.Objects.Delete("state", lock.Name).IfGenerationMatch(lock.Generation).Do(); err != nil {
		t.Fatal(err)
	}
	must(upload(client, lock.Name, "third").IfGenerationMatch(0).Do())

	if changes := f.Changes(); len(changes) != 1 {
		t.Errorf("want only the bucket as a change, got %v", changes)
	}
}

func TestVersionsAndListing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	client := must(storage.NewService(t.Context(), f.asOwner()))
	must(client.Buckets.Insert(f.ID, &storage.Bucket{Name: "state", Location: region, Labels: map[string]string{"a": "1", "b": "2"}}).Do())
	f.ok("PATCH", bucketsURL+"/state", `{"versioning":{"enabled":true},"labels":{"a":null}}`)
	bucket, _ := f.Bucket("state")
	expect(t, []any{bucket.Location, bucket.Labels, bucket.Versioning.Enabled}, "[US-CENTRAL1 map[b:2] true]")

	for _, name := range []string{"app/dev", "app/dev", "app/old/dev", "web/dev"} {
		must(upload(client, name, "{}").Do())
	}
	live := must(client.Objects.List("state").Prefix("app/").Delimiter("/").Do())
	if len(live.Items) != 1 || !slices.Equal(live.Prefixes, []string{"app/old/"}) {
		t.Errorf("got %d objects and prefixes %v", len(live.Items), live.Prefixes)
	}
	if all := must(client.Objects.List("state").Versions(true).Do()); len(all.Items) != 4 {
		t.Errorf("got %d versions, want 4", len(all.Items))
	}
	expect(t, f.Objects("state"), "[app/dev app/old/dev web/dev]")
	expect(t, f.ok("GET", live.Items[0].MediaLink, ""), "200 {}")
}
