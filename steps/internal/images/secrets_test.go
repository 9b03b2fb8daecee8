package images

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"

	"github.com/tfhatch/tfhatch/internal/config"
	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
	"github.com/tfhatch/tfhatch/steps/options"
)

var someArgs = []docker.Arg{{Name: "GH_PAT", Value: "abc"}, {Name: "DB", Value: "pg://a:b@db"}, {Name: "VITE_API_KEY", Value: "public"}}

func TestSecretArgumentsAreNotShownAndSurviveAnEdit(t *testing.T) {
	shown := SpellArgs(someArgs)
	if want := `'GH_PAT=(sensitive)' 'DB=(sensitive)' VITE_API_KEY=public`; shown != want {
		t.Errorf("shown as %s", shown)
	}
	words, err := shlex.Split(shown + " NEW=1")
	edited := lists.Map(words, func(word string) docker.Arg {
		arg, parseErr := ParseArg(word)
		err = errors.Join(err, parseErr)
		return arg
	})
	if got := WithSecretsOf(someArgs, edited); err != nil || !slices.Equal(got, append(slices.Clone(someArgs), docker.Arg{Name: "NEW", Value: "1"})) {
		t.Errorf("edited to %v, %v", got, err)
	}
}

func TestPrivateFilesAreThoseOfAnyRunAndNeverASecretItself(t *testing.T) {
	top := t.TempDir()
	at := func(name string) string { return filepath.Join(top, name) }
	for name := range strings.FieldsSeq("infra/.tfhatch/dev/checkpoint.json earlier infra/token infra/key infra/values prod-values aws main.go") {
		if err := errors.Join(os.MkdirAll(filepath.Dir(at(name)), 0o700), os.WriteFile(at(name), nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range slices.Concat(secret.CredentialVariables, []string{"TF_DATA_DIR", "TF_LOG_PATH", "TG_DOWNLOAD_DIR"}) {
		t.Setenv(name, "")
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", "key")
	t.Setenv("GOOGLE_OAUTH_ACCESS_TOKEN", "made-up")
	if err := RememberPrivateFiles(top, at("infra"), at("infra/.tfhatch/dev"), []string{at("earlier"), at("gone"), ""}); err != nil {
		t.Fatal(err)
	}

	p := discover.Unread(discover.NewInput(tools.Set{}, options.Options{Dir: top, SecretFiles: []string{"db=" + at("db")}}))
	p.Config = &config.File{Environments: []config.Environment{{Roots: []config.Root{{VarFiles: []config.Text{{Value: at("prod-values")}}}}}}}
	r := &discover.Root{Project: p, Dir: at("infra"), Backend: project.Backend{Type: "local", Path: at("infra/state.json")}}
	r.Workspace.Text, r.Vars = "default", []project.VarArg{{File: at("infra/values")}, {Name: "a", Value: "b"}}
	r.Provider.Login.AccessToken, r.Provider.AWS.KeyFiles = "token", []string{"../aws"}
	p.Roots = []*discover.Root{r}

	want := []string{"aws", "db", "earlier", "infra/key", "infra/state.json", "infra/token", "infra/values", "prod-values"}
	if got := p.ShownAll(privateFiles(p)); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
