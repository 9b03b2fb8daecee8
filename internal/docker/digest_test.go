package docker

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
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

func TestADigestCoversWhatIsCopied(t *testing.T) {
	for instruction, follows := range map[string]bool{
		"COPY app /": false, "COPY . /": false, "COPY infra /": true, "COPY in*/ /": true, "COPY --parents **/*.tf /": true, "COPY $UNSET /": false, "": true,
		"RUN --mount=type=bind,source=infra,target=/i true": true, "COPY . /\nENTRYPOINT terraform apply": true, "# no terraform\nCOPY . /": false,
	} {
		digestOf := func(settings string) string {
			dir := t.TempDir()
			err := os.CopyFS(dir, fstest.MapFS{"Dockerfile": {Data: []byte("FROM base\n" + instruction)}, "app": {}, "infra/a/main.tf": {Data: []byte(settings)}})
			contents, scanErr := Source{Dockerfile: filepath.Join(dir, "Dockerfile"), Context: dir}.Scan()
			if err != nil || scanErr != nil {
				t.Fatal(err, scanErr)
			}
			return contents.Digest()
		}
		if got := digestOf("one") != digestOf("two"); got != follows {
			t.Errorf("with %q, the digest follows main.tf: %v", instruction, got)
		}
	}
}
