package builds

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// write makes a checkout from an archive. The archive's comment lists more files: a
// Dockerfile among them copies nothing, and the others are empty.
func write(t testing.TB, files string, save func(string) string) string {
	t.Helper()
	dir, archive := filepath.Join(t.TempDir(), "Mes dépôts [1]", "shop"), txtar.Parse([]byte(files))
	for name := range strings.FieldsSeq(string(archive.Comment) + " .git/HEAD") {
		file := txtar.File{Name: name}
		if isDockerfileName(filepath.Base(name)) {
			file.Data = []byte("FROM scratch\n")
		}
		archive.Files = append(archive.Files, file)
	}
	for _, file := range archive.Files {
		path := filepath.Join(dir, file.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(save(string(file.Data))), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func asItIs(text string) string { return text }

func asOnWindows(text string) string {
	return "\uFEFF" + strings.ReplaceAll("# 本番用の設定\n"+strings.TrimSuffix(text, "\n"), "\n", "\r\n")
}

func relative(dir string, paths ...string) string {
	var names []string
	for _, path := range paths {
		name, _ := filepath.Rel(dir, path)
		names = append(names, filepath.ToSlash(name))
	}
	return strings.Join(names, " ")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func match(t testing.TB, dir string, wanted ...Wanted) []Recipe {
	t.Helper()
	recipes, err := Scan(dir).Match(wanted)
	if err != nil {
		t.Fatal(err)
	}
	return recipes
}

// trap is a project and what should be made of it.
type trap struct {
	name, files, from, environment string
	// images has a word for each: its name and its hints, with commas between.
	images string
	// want has "DOCKERFILE in CONTEXT as TARGET" for each, with | between. The context is left
	// out when it is the Dockerfile's folder, and ? comes before a list of candidates.
	want string
}

func check(t *testing.T, traps []trap) {
	for _, test := range traps {
		t.Run(test.name, func(t *testing.T) {
			var wanted []Wanted
			for image := range strings.FieldsSeq(test.images) {
				names := strings.Split(image, ",")
				wanted = append(wanted, Wanted{Image: names[0], Hints: names[1:], Environment: test.environment})
			}
			for how, save := range map[string]func(string) string{"as it is": asItIs, "saved on Windows": asOnWindows} {
				dir := write(t, test.files, save)
				var got []string
				for _, recipe := range match(t, filepath.Join(dir, test.from), wanted...) {
					got = append(got, summary(dir, recipe))
				}
				expect(t, how, strings.Join(got, " | "), test.want)
			}
		})
	}
}

func summary(dir string, recipe Recipe) string {
	if recipe.Dockerfile == "" {
		return "? " + relative(dir, recipe.Candidates...)
	}
	text := relative(dir, recipe.Dockerfile)
	if recipe.Context == "" {
		text += " in ? " + relative(dir, recipe.ContextCandidates...)
	} else if recipe.Context != filepath.Dir(recipe.Dockerfile) {
		text += " in " + relative(dir, recipe.Context)
	}
	if recipe.Target != "" {
		text += " as " + recipe.Target
	}
	return text
}
