package runner

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// The forms in which tools print a secret.

// quotings put a text between double quotes. They pile up: jsonencode's result is quoted in a
// diagnostic, and that again in Terraform's stream of JSON.
var quotings = []func(string) string{
	func(text string) string { return inJSON(text, true) },
	func(text string) string { return inJSON(text, false) },
	inGo,
	func(text string) string { return hclTemplates.Replace(inGo(text)) },
}

const deepestQuoting = 3

var (
	hclTemplates  = strings.NewReplacer("${", "$${", "%{", "%%{")
	inShellQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
)

// encodings are applied once, before any quoting.
var encodings = []func(string) string{
	url.QueryEscape,
	url.PathEscape,
	func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") },
	func(text string) string { return url.User(text).String() },
	func(text string) string { return strings.ReplaceAll(text, "'", `'"'"'`) },
	func(text string) string { return strings.ReplaceAll(text, "'", `'\''`) },
	func(text string) string { return strings.ReplaceAll(text, "'", "''") }, // YAML and SQL
	inShellQuotes.Replace,
	hclTemplates.Replace, // a heredoc
	html.EscapeString,
}

func inGo(text string) string { return withoutEnds(strconv.Quote(text)) }

func inJSON(text string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // a string always encodes
	return withoutEnds(strings.TrimSpace(quoted.String()))
}

func withoutEnds(quoted string) string { return quoted[1 : len(quoted)-1] }

// formsOf lists the ways to write a secret. Most secrets have nothing to escape, and so have few.
func formsOf(secret string) []string {
	forms := quoted([]string{secret}, deepestQuoting)
	for _, encode := range encodings {
		forms = append(forms, quoted([]string{encode(secret)}, 1)...)
	}
	// A log is masked line by line, and a heredoc is indented.
	if lines := strings.Split(secret, "\n"); len(lines) > 1 {
		for _, line := range lines {
			line = strings.TrimSpace(line)
			forms = append(forms, quoted([]string{line, hclTemplates.Replace(line)}, 1)...)
		}
	}
	return append(forms, inBase64(secret)...)
}

// quoted adds to texts what each run of up to depth quotings makes of them.
func quoted(texts []string, depth int) []string {
	for range depth {
		for _, text := range texts {
			for _, quote := range quotings {
				if form := quote(text); !slices.Contains(texts, form) {
					texts = append(texts, form)
				}
			}
		}
	}
	return texts
}

// inBase64 gives a secret's encoding alone, and within a longer text such as user:password, where it may start at any of three offsets.
func inBase64(secret string) []string {
	forms := []string{base64.StdEncoding.EncodeToString([]byte(secret))}
	for offset := range 3 {
		// Anything shorter would turn up in digests by chance.
		if groups := (len(secret) - offset) / 3; groups >= 2 {
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(secret[offset:offset+3*groups])))
		}
	}
	return forms
}

// wrappedParts finds the pieces of a phrase that Terraform has wrapped at its spaces:
// its start at the end of a line, its end at the start of one, or its middle as a whole line.
func wrappedParts(text, phrase string) (found []span) {
	start := 0
	for line := range strings.Lines(text) {
		from, to := start+gutterOf(line), start+len(strings.TrimRight(line, " \r\n"))
		if start += len(line); from >= to {
			continue
		}
		body := text[from:to]
		if len(body) > longestCoincidence && strings.Contains(phrase, body) && strings.Contains(phrase, " "+body+" ") {
			found = append(found, span{from, to})
		}
		for _, tail, more := strings.Cut(phrase, " "); more; _, tail, more = strings.Cut(tail, " ") {
			head := phrase[:len(phrase)-len(tail)-1]
			if at := (span{to - len(head), to}); len(head) >= shortestSecret && strings.HasSuffix(body, head) && standsAlone(text, at) {
				found = append(found, at)
			}
			if at := (span{from, from + len(tail)}); len(tail) >= shortestSecret && strings.HasPrefix(body, tail) && standsAlone(text, at) {
				found = append(found, at)
			}
		}
	}
	return found
}

// gutterOf measures what Terraform and Terragrunt put in front of each line of a diagnostic.
func gutterOf(line string) int {
	rest := line
	for _, mark := range []string{" terraform: ", " tofu: ", "│"} {
		if _, after, found := strings.Cut(rest, mark); found {
			rest = after
		}
	}
	return len(line) - len(strings.TrimLeft(rest, " "))
}
