package images

import (
	"slices"
	"testing"

	"github.com/tfhatch/tfhatch/internal/imageref"
	"github.com/tfhatch/tfhatch/internal/project"
)

func artifactFor(ref string) *Artifact {
	destination := imageref.Split(ref)
	return &Artifact{Spec: project.Image{Name: destination.Name()}, Destination: destination}
}

func TestAStoreKeepsItsChangesUntilPut(t *testing.T) {
	var shelf Shelf
	added := shelf.Open(nil).Add(artifactFor("example.com/apps/web:1"))
	pusher, beside := shelf.Open(nil), shelf.Open(nil)

	own := pusher.Get(added)
	own.LocalID, own.Digests, own.Recipe.Platform = "id", []string{"sha256:a"}, "linux/arm64"
	for name, a := range map[string]*Artifact{"an earlier step": added, "a step beside it": beside.Get(added), "a later step": shelf.Open(nil).Get(added)} {
		if a.LocalID != "" || a.Digests != nil || a.Recipe.Platform != "" {
			t.Errorf("before Put, %s sees %+v", name, a)
		}
	}

	pusher.Put(own)
	own.LocalID = "after Put"
	if got := shelf.Open(nil).Get(added); got.LocalID != "id" || len(got.Digests) != 1 {
		t.Errorf("a later step sees %+v", got)
	}
	if got := beside.Get(added); got.LocalID != "" {
		t.Errorf("a step that had begun sees %+v", got)
	}
}

func TestStoresAgreeOnKeys(t *testing.T) {
	var shelf Shelf
	one, another := shelf.Open(nil), shelf.Open(nil)
	one.Add(artifactFor("example.com/apps/web:1"))

	same, namesake := another.Add(artifactFor("example.com/apps/web:1")), another.Add(artifactFor("example.com/tools/web:1"))

	if same.Key != "web" || namesake.Key != "web-2" {
		t.Errorf("the keys are %s and %s", same.Key, namesake.Key)
	}
	one.Drop(func(a *Artifact) bool { return a.Key == "web" })
	if got := shelf.Open(nil).ImageKeys(); !slices.Equal(got, []string{"web-2"}) {
		t.Errorf("after a drop, the keys are %q", got)
	}
}
