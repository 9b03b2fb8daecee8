package project

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const filesForCalls = `
-- services.yaml --
api: {port: 8080, public: true}
worker:
  args: [run, "--fast"]
-- sql/one.sql --
select 'é';
-- sql/.hidden.sql --
-- sql/readme.md --
-- sql/old/two.sql --
-- sql/old/older/three.sql --
-- image.tftpl --
${upper(name)}:%{ for i, tag in tags ~}
${i}=${tag}%{ if i == 0 },%{ endif }
%{~ endfor } $${kept}
-- broken.tftpl --
%{ if true }
-- again.tftpl --
${templatefile("again.tftpl", {})}${templatefile("again.tftpl", {})}
-- windows.yaml --
` + "\uFEFFa: |\r\n  b\r\n" + `-- binary --
` + "\xff\x00\xfe\n"

// Each line of calls.txt has to give what Terraform gives, or to fail where Terraform does.
func TestFunctionsAgreeWithTerraform(t *testing.T) {
	needTerraform(t)
	text, err := os.ReadFile(filepath.Join("testdata", "calls.txt"))
	if err != nil {
		t.Fatal(err)
	}
	calls := strings.Split(strings.ReplaceAll(strings.TrimSpace(string(text)), "\r", ""), "\n")
	var locals, results []string
	for i, call := range calls {
		locals = append(locals, fmt.Sprintf(`call_%d = try(jsonencode(%s), "fails")`, i, call))
		results = append(results, fmt.Sprint("local.call_", i))
	}
	dir := write(t, "locals {\ntemplate = \"$${a}-$${upper(a)}\"\n"+strings.Join(locals, "\n")+"\n}"+filesForCalls)
	save(t, dir, "lone.tftpl", "${a}")

	var theirs []string
	if err := json.Unmarshal([]byte(console(t, dir, "jsonencode(["+strings.Join(results, ",")+"])")), &theirs); err != nil {
		t.Fatal(err)
	}
	r := mustRead(t, dir, noInputs())
	for i, call := range calls {
		expect(t, call, partialOf(r.scope.local(fmt.Sprint("call_", i))).String(), theirs[i])
	}
	for name := range r.scope.functions {
		if !strings.Contains(string(text), name+"(") {
			t.Errorf("calls.txt never calls %s", name)
		}
	}
}

func save(t *testing.T, dir, name, contents string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o644); err != nil {
		t.Fatal(err)
	}
}

// What a function cannot tell is unknown, and no error that try would pass over.
func TestFunctionsNeverGuess(t *testing.T) {
	calls := []string{
		`timestamp()`, `uuid()`, `bcrypt("a")`, `issensitive("a")`, `base64gzip("a")`, `cidrhost("10.0.0.0/8", 1)`,
		`sha1(var.x)`, `base64decode(var.x)`, `urlencode(var.x)`, `strrev(var.x)`, `yamldecode(var.x)`, `yamlencode([var.x])`,
		`abs(var.x)`, `sum([var.x])`, `alltrue([var.x])`, `index([var.x], "a")`, `transpose({ a = [var.x] })`, `matchkeys([1], [var.x], ["a"])`,
		`format("%d", var.x)`, `format("%.7s", var.x)`, `format("%9s", var.x)`, `format("%[1]s%[1]q", var.x)`, `format(var.x, 1)`,
		`format("%v", [var.x])`, `lookup(tomap({ a = 1 }), "b", var.x)`,
		`file(var.x)`, `filemd5(var.x)`, `fileset(var.x, "*")`, `templatefile(var.x, {})`, `templatestring(var.x, {})`,
		`templatefile("image.tftpl", data.x.y.z)`, `length(templatefile("image.tftpl", { name = var.x, tags = [] }))`,
		`trimspace(templatefile("again.tftpl", {}))`, `filesha256("large.zip")`, `fileset(".", "**")`, `fileset("sql", "[!o]*")`,
		`fileset("sql", "{one,old/two}.sql")`,
	}
	var locals []string
	for i, call := range calls {
		locals = append(locals, fmt.Sprintf(`call_%d = try(%s, "guess")`, i, call))
	}
	dir := write(t, "variable \"x\" {}\nlocals {\n"+strings.Join(locals, "\n")+"\n}"+filesForCalls+"-- large.zip --\n")
	if err := os.Truncate(filepath.Join(dir, "large.zip"), maxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	r := mustRead(t, dir, noInputs())
	for i, call := range calls {
		if got := partialOf(r.scope.local(fmt.Sprint("call_", i))); got == "" || got.hasText() {
			t.Errorf("%s gave %s", call, got)
		}
	}
}
