package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/tfhatch/tfhatch/internal/diag"
)

// FuzzFile checks that any input loads or is explained, and that what loads
// survives Save: with any text edited into it, and as a new file.
func FuzzFile(f *testing.F) {
	for _, text := range []string{"1.10", "null", "~", "<<", " a\n\tb \r\n", "a: b # c", "\ufeff\u2028\x00", "- 日本語"} {
		f.Add(sample(f), text)
		f.Add(awsSample(f), text)
		f.Add(contents(f, "testdata/tfhatch-v2.yaml"), text)
	}
	for _, c := range spellings {
		f.Add(c.typed, "x")
	}
	f.Add("images:\n  a: &a # one\n    args: &b\n      A: >\n        x\n         y\n  # two\n  b: *a\n  c: {args: {<<: *b, B: }}\n", "A")

	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, input, text string) {
		file, err := Load(write(t, dir, input))
		if err != nil {
			if fault, ok := errors.AsType[*diag.Error](err); !ok || fault.Place.File == "" || fault.Summary == "" || fault.Fix == "" {
				t.Fatalf("unexplained: %#v", err)
			}
			return
		}
		if text != "" && utf8.ValidString(text) {
			editEverywhere(file, text)
		}
		save(t, file)
		if err := os.Remove(file.Path); err != nil {
			t.Fatal(err)
		}
		save(t, file)
	})
}

// editEverywhere adds, changes, moves and removes values. The length of text
// picks the entries that stay as they are.
func editEverywhere(f *File, text string) {
	slices.Reverse(f.Environments)
	for i := len(text) % 2; i < len(f.Environments); i += 2 {
		root := &f.Environments[i].Roots[0]
		root.Prefix.Value, root.Project, root.ImageRefs = text, Text{}, map[string]Text{text: {Value: text}}
		root.VarFiles = append(root.VarFiles, Text{Value: filepath.Join(filepath.Dir(f.Path), "x")})
	}
	if f.Images == nil {
		f.Images = map[string]Image{}
	}
	for name, image := range f.Images {
		if (len(name)+len(text))%2 == 0 {
			image.Args = slices.DeleteFunc(image.Args, func(a Arg) bool { return a.Name == text })
			image.Args = slices.Insert(image.Args, 0, Arg{text, text})
			image.Target = Text{}
			slices.Reverse(image.Secrets)
			f.Images[name] = image
		}
	}
	f.Images[text] = Image{Target: Text{Value: text}}
}
