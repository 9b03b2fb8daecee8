package docker

import (
	"os"
	"path/filepath"
	"testing"
)

func TestADigestIsTheSameInEveryClone(t *testing.T) {
	digestOf := func(app string, args ...Arg) string {
		dir := t.TempDir()
		for name, text := range map[string]string{"Dockerfile": "FROM scratch\nCOPY . .", "app": app, "terraform.tfstate": dir} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		contents, err := Source{Dockerfile: filepath.Join(dir, "Dockerfile"), Context: dir, Args: args}.Scan()
		if err != nil {
			t.Fatal(err)
		}
		return contents.Digest()
	}
	first := digestOf("one")
	if digestOf("one") != first || digestOf("one", Arg{"NPM_TOKEN", "made-up-token"}) != first {
		t.Error("it differs between clones, or tells of a secret")
	}
	if digestOf("two") == first || digestOf("one", Arg{"MODE", "debug"}) == first {
		t.Error("it does not follow the source")
	}
}
