package config

import (
	"path/filepath"
	"reflect"
	"slices"
	"testing"
)

func TestFormat2OpensWhole(t *testing.T) {
	dir := t.TempDir()
	in := func(path string) string { return filepath.Join(dir, path) }
	want := &File{
		Path: in(Name),
		Environments: []Environment{{
			Name: "dev", Line: 4,
			Roots:  []Root{{Path: Text{in("infra"), 5}, VarFiles: []Text{{in("infra/dev.tfvars"), 6}}, BackendFiles: []Text{{in("infra/dev.tfbackend"), 7}}}},
			Images: map[string]Image{"web": {Line: 9, Args: []Arg{{"API_URL", "https://dev.example.com"}}}},
		}, {
			Name: "prod", Line: 11,
			Roots: []Root{{
				Path: Text{in("infra"), 12}, Workspace: Text{"prod", 13}, Project: Text{"acme-prod", 14}, Region: Text{"europe-west1", 15},
				VarFiles: []Text{{in("infra/prod.tfvars"), 16}}, VariablesIn: map[string][]string{in("infra/prod.tfvars"): {"env", "size"}},
				Bucket: Text{"acme-tfstate", 18}, Prefix: Text{"prod", 18},
				Backend:       []Setting{{"impersonate_service_account", Text{"deployer@acme-admin.iam.gserviceaccount.com", 18}}},
				BucketProject: Text{"acme-admin", 19}, BucketLocation: Text{"EU", 20},
				ImageRefs: map[string]Text{"web": {"europe-docker.pkg.dev/acme/apps/web:stable", 21}},
			}, {Path: Text{in("network"), 28}, Prefix: Text{"network/prod", 29}}},
			Images: map[string]Image{"web": {
				Line: 23, Target: Text{"release", 24}, Args: []Arg{{"API_URL", "https://example.com"}, {"VERSION", "1.10"}},
				IncludeFiles: []Text{{in("web/.env.production"), 26}},
			}},
		}},
		Images: map[string]Image{"web": {Line: 31, Dockerfile: Text{in("web/Dockerfile"), 32}, Context: Text{in("web"), 33}}},
	}
	if got := load(t, write(t, dir, contents(t, "testdata/tfhatch-v2.yaml"))); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestEntriesOfFormat1GetNames(t *testing.T) {
	for text, want := range map[string][]string{
		"roots: [{path: a, workspace: default}, {path: a, workspace: blue}]":                     {"default", "blue"},
		"roots: [{path: a, var_files: a/tfhatch.x.tfvars, backend_files: envs/eu.s3.tfbackend}]": {"eu"},
		"roots: [{path: a, var_files: envs/本番/terraform.tfvars}]":                                {"本番"},
		"roots: [{path: a, backend: {key: eu/terraform.tfstate}}]":                               {"eu"},
		"roots: [{path: live/app}, {path: ../net}, {path: .}]":                                   {"live-app", "net", "default"},
		"roots: [{path: a, workspace: w}, {path: b, workspace: w}]":                              {"w", "w-2"},
		"roots: [{path: a, workspace: w}]\nenvironments: {w: {root: b}}":                         {"w-2", "w"},
	} {
		var got []string
		for _, e := range load(t, write(t, t.TempDir(), text)).Environments {
			got = append(got, e.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestSavingAnEnvironmentKeepsTheOthersAndTheComments(t *testing.T) {
	const before = `# Ours.
roots: # by hand
  # Ask Kim first.
  - path: a # the app
    workspace: w
    # In this order.
    var_files:
      - x # shared
`
	name := func(f *File) {
		named := f.Environments[0]
		named.Name, named.Unnamed = "prod", false
		f.Environments = append(f.Environments[1:], named)
	}
	const named = `  # Ask Kim first.
  prod:
    root: a # the app
    workspace: w
    # In this order.
    var_files:
      - x # shared
`
	for title, c := range map[string]struct {
		before string
		change func(*File)
		after  string
	}{
		"another is added": {before, func(f *File) {
			f.Environments = append(f.Environments, Environment{Name: "dev", Roots: []Root{{Path: f.Environments[0].Roots[0].Path}}})
		}, "# Ours.\n\nversion: 2\n" + before[len("# Ours.\n"):] + "environments:\n  dev:\n    root: a\n"},
		"the only entry is named": {before, name, "# Ours.\n\nversion: 2\nenvironments: # by hand\n" + named},
		"one of two is named": {
			before + "  - path: b # stays\n", name, "# Ours.\n\nversion: 2\nroots: # by hand\n  - path: b # stays\nenvironments:\n" + named,
		},
		"one is renamed": {
			"version: 2\nenvironments:\n  # The first.\n  default:\n    root: a # the app\n", name,
			"version: 2\nenvironments:\n  # The first.\n  prod:\n    root: a # the app\n",
		},
		"one is changed": {
			"version: 2 # since May\nroot: a\nenvironments:\n  dev: # small\n  prod: {project: p} # large\n",
			func(f *File) { f.Environments[0].Roots[0].Project.Value = "d" },
			"version: 2 # since May\nroot: a\nenvironments:\n  dev: # small\n    project: d\n  prod: {project: p} # large\n",
		},
	} {
		f := load(t, write(t, t.TempDir(), c.before))
		c.change(f)
		if got := save(t, f); got != c.after {
			t.Errorf("%s: got\n%s\nwant\n%s", title, got, c.after)
		}
	}
}
