package save

import (
	"testing"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
)

var someArgs = []docker.Arg{{Name: "GH_PAT", Value: "abc"}, {Name: "DB", Value: "pg://a:b@db"}, {Name: "VITE_API_KEY", Value: "public"}}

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
