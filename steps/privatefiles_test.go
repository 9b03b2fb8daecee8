package steps

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/secret"
)

func TestPrivateFilesAreThoseOfAnyRunAndNeverASecretItself(t *testing.T) {
	top := t.TempDir()
	at := func(name string) string { return filepath.Join(top, name) }
	writeFiles(t, top, map[string]string{
		"infra/.tfhatch/dev/checkpoint.json": "", "earlier": "", "infra/token": "", "infra/key": "", "infra/values": "", "prod-values": "", "aws": "", "main.go": "",
	})
	for _, name := range slices.Concat(secret.CredentialVariables, []string{"TF_DATA_DIR", "TF_LOG_PATH", "TG_DOWNLOAD_DIR"}) {
		t.Setenv(name, "")
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "key")
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "made-up")
	if err := rememberPrivateFiles(top, at("infra"), at("infra/.tfhatch/dev"), []string{at("earlier"), at("gone"), ""}); err != nil {
		t.Fatal(err)
	}

	u := newUp(Options{Dir: top, SecretFiles: []string{"db=" + at("db")}})
	u.config = &config.File{Environments: []config.Environment{{Roots: []config.Root{{VarFiles: []config.Text{{Value: at("prod-values")}}}}}}}
	s := &stack{up: u, dir: at("infra"), backend: project.Backend{Type: "local", Path: at("infra/state.json")}}
	s.workspace.value, s.vars = "default", []project.VarArg{{File: at("infra/values")}, {Name: "a", Value: "b"}}
	s.provider.Login.AccessToken, s.provider.AWS.KeyFiles = "token", []string{"../aws"}
	u.stacks = []*stack{s}

	want := []string{"aws", "db", "earlier", "infra/key", "infra/state.json", "infra/token", "infra/values", "prod-values"}
	if got := u.shownAll(u.privateFiles()); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
