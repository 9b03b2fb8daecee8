package project

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/diag"
)

const (
	includeRoot = "include \"root\" { path = find_in_parent_folders(\"root.hcl\") }\n"
	appSource   = "terraform { source = \"../../modules//app\" }\n"
	// s3Root is a root.hcl that gives each unit a backend.
	s3Root = `
-- root.hcl --
remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { bucket = "states", key = "${path_relative_to_include()}/state", region = "eu-west-1" }
}
`
)

// unit is a unit with a file of its own, which depends on those at the paths.
func unit(dir string, paths ...string) string {
	text := "-- " + dir + "/main.tf --\n-- " + dir + "/terragrunt.hcl --\n"
	for i, path := range paths {
		text += fmt.Sprintf("dependency \"d%d\" { config_path = %q }\n", i, path)
	}
	return text
}

// app is the unit dev/app with its module. Its terragrunt.hcl has config from line 3.
func app(module, config string) string {
	return s3Root + "-- modules/app/main.tf --\n" + module + "\n-- dev/app/terragrunt.hcl --\n" + includeRoot + appSource + config + "\n"
}

func readApp(t *testing.T, files string, in Inputs) (*Root, string) {
	t.Helper()
	dir := write(t, files)
	return mustRead(t, filepath.Join(dir, "dev/app"), in), dir
}

func variableOf(t *testing.T, r *Root, name string) Variable {
	t.Helper()
	i := slices.IndexFunc(r.Variables, func(v Variable) bool { return v.Name == name })
	if i < 0 {
		t.Fatalf("there is no variable %s", name)
	}
	return r.Variables[i]
}

func lineOf(dir string, place diag.Place) string {
	return fmt.Sprintf("%s:%d", relative(dir, place.File), place.Line)
}

func expectFaultAt(t *testing.T, dir string, fault *diag.Error, place string, words ...string) {
	t.Helper()
	expect(t, "place of "+fault.Summary, lineOf(dir, fault.Place), place)
	for _, word := range words {
		if text := fault.Summary + "\n" + fault.Fix; !strings.Contains(text, word) {
			t.Errorf("%q is not in:\n%s", word, text)
		}
	}
}
