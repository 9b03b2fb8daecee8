package steps

import (
	"slices"
	"testing"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
)

var someArgs = []docker.Arg{{Name: "GH_PAT", Value: "abc"}, {Name: "DB", Value: "pg://a:b@db"}, {Name: "VITE_API_KEY", Value: "public"}}

func TestSecretArgumentsAreNotShownAndSurviveAnEdit(t *testing.T) {
	shown := spellArgs(withoutSecrets(someArgs))
	if want := `'GH_PAT=(sensitive)' 'DB=(sensitive)' VITE_API_KEY=public`; shown != want {
		t.Errorf("shown as %s", shown)
	}
	edited, err := parseEach(shown+" NEW=1", parseArg)
	if got := withSecretsOf(someArgs, edited); err != nil || !slices.Equal(got, append(slices.Clone(someArgs), docker.Arg{Name: "NEW", Value: "1"})) {
		t.Errorf("edited to %v, %v", got, err)
	}
}

func TestASaveNamesTheSecretsThatItLeavesOut(t *testing.T) {
	variables := []project.Variable{{Name: "pin", Secret: true, FromArg: true}, {Name: "from_file", Secret: true}, {Name: "size", FromArg: true}}
	const want = "Secret variables are not saved: pin. Give them to each later run, as TF_VAR_pin for example. " +
		"Secret build arguments are not saved: DB, GH_PAT. Give them to each later build with --build-arg."
	if got := notSaved(variables, someArgs); got != want {
		t.Errorf("got %q", got)
	}
	if got := notSaved(variables[1:], someArgs[2:]); got != "" {
		t.Errorf("with nothing left out: %q", got)
	}
}
