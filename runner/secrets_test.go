package runner

import (
	"strings"
	"testing"
)

func TestASecretIsMaskedHoweverItIsWritten(t *testing.T) {
	const secret = `hunt"er&'2${x} é`
	for tool, form := range map[string]string{
		"itself":                     secret,
		"JSON":                       `hunt\"er&'2${x} é`,
		"JSON for HTML":              `hunt\"er\u0026'2${x} é`,
		"HCL":                        `hunt\"er&'2$${x} é`,
		"HCL in the stream":          `hunt\\\"er\u0026'2$${x} é`,
		"jsonencode in HCL":          `hunt\\\"er\\u0026'2$${x} é`,
		"jsonencode in HCL, in JSON": `hunt\\\\\\\"er\\\\u0026'2$${x} é`,
		"a query":                    `hunt%22er%26%272%24%7Bx%7D+%C3%A9`,
		"a URL's password":           `hunt%22er&%272$%7Bx%7D%20%C3%A9`,
		"a shell":                    `hunt"er&'"'"'2${x} é`,
		"sh -x":                      `hunt"er&'\''2${x} é`,
		"a shell's double quotes":    `hunt\"er&'2\${x} é`,
		"base64":                     `aHVudCJlciYnMiR7eH0gw6k=`,
	} {
		if got := Masked("a="+form+";", []string{secret}, nil); got != "a=(sensitive);" {
			t.Errorf("%s: %s", tool, got)
		}
	}
}

func TestMasking(t *testing.T) {
	const phrase = "correct horse battery staple and a few more words"
	names := []string{"orchard-dev", "postgres", "a-secret-that-is-too-long-for-chance"}
	for _, c := range []struct{ why, secret, text, want string }{
		{"within a longer text in base64", "hunter2hunter2", "Basic YW5hOmh1bnRlcjJodW50ZXIy", "Basic YW5hOmh1*"},
		{"a heredoc", "line ${one}\n  line two\n", "  <<-EOT\n    line $${one}\n      line two", "  <<-EOT\n    *\n      *"},
		{"wrapped", phrase, "│ got \"correct horse\n│ battery staple and a few\n│ more words\" here", "│ got \"*\n│ *\n│ *\" here"},
		{"wrapped, under Terragrunt", phrase, "12:00 ERROR terraform: more words, it says", "12:00 ERROR terraform: *, it says"},
		{"a word of a phrase", phrase, "the correct value, in words", "the correct value, in words"},
		{"overlapping itself", "ababa", "abababa", "*"},

		{"in names", "orchard", "gs://orchard-dev-tfstate, apps/orchard:latest, orchard.example", "gs://orchard-dev-tfstate, apps/orchard:latest, orchard.example"},
		{"in a name, and alone", "orchard", `pw="orchard" u:orchard@db a\norchard -porchard is orchard.`, `pw="*" u:*@db a\n* -p* is *.`},
		{"short, as a value", "r00t", `pw = "r00t", \"r00t\" 'r00t' PW=r00t u:r00t@db`, `pw = "*", \"*\" '*' PW=* u:*@db`},
		{"short, as a word", "root", `the root in "roots", a=root-1`, `the root in "roots", a=root-1`},
		{"itself a name", "postgres", "user postgres", "user postgres"},
		{"in a name that is made of it", "hunter2", "users/app-hunter2", "users/app-*"},
		{"too long for chance", "secret-that-is-too-long", names[2], "a-*-for-chance"},
	} {
		if got := strings.ReplaceAll(Masked(c.text, []string{c.secret}, names), maskText, "*"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}

func TestANameThatComesAfterTheSecretIsSparedToo(t *testing.T) {
	s := newSecrets()
	s.add("orchard")
	s.spare([]string{"orchard-dev"})
	want(t, s.mask("orchard in orchard-dev"), "(sensitive) in orchard-dev")
}
