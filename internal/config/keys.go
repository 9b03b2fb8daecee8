package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
)

// section is a level of the file whose keys are fixed.
type section struct {
	where   string
	keys    []string
	example string
	apart   bool // another section's key, such as env or args, is not here by a slip of indentation
}

var (
	topSection = section{
		where: "at the top level", example: "root: infra/prod",
		keys: []string{"version", "root", "roots", "images", "ecspresso", "commands", "builder", "environments"},
	}
	rootKeys           = []string{"workspace", "project", "region", "var_files", "variables_in", "secret_variables", "backend_files", "backend", "bucket_project", "bucket_location", "image_refs"}
	environmentSection = section{
		where: "under an environment's name", example: "environments: {prod: {root: infra, var_files: [infra/prod.tfvars]}}",
		keys: slices.Concat([]string{"root"}, rootKeys, []string{"images", "roots"}),
	}
	rootSection = section{
		where: "in an entry of roots", example: "- path: infra/prod",
		keys: slices.Concat([]string{"path"}, rootKeys, []string{"images"}),
	}
	otherRootSection = section{
		where: "in an entry of an environment's roots", example: "- path: network",
		keys: slices.Concat([]string{"path"}, rootKeys),
	}
	backendSection = section{
		where: "under a root's backend", example: "backend: {bucket: acme-tfstate, prefix: prod}",
		keys: []string{"bucket", "prefix", "key"},
	}
	imageSection = section{
		where: "under an image's name", example: "images: {api: {dockerfile: api/Dockerfile}}",
		keys: []string{"dockerfile", "context", "target", "args", "secret_args", "secrets", "include_files"},
	}
	secretSection = section{
		where: "under a secret's name", example: "secrets: {npmrc: {file: .npmrc}, token: {env: NPM_TOKEN}}",
		keys: []string{"file", "env"},
	}
	commandSection = section{
		where: "in an entry of commands", example: "commands: [{name: migrate, run: ./migrate up, done: ./migrate check}]",
		keys:  []string{"name", "run", "done", "dir", "root", "before"},
		apart: true,
	}
	sections = []section{topSection, environmentSection, rootSection, backendSection, imageSection, secretSection, commandSection}
)

// fixFor says what to do about a key that s does not have.
func (s section) fixFor(key string) string {
	nearest, distance := s.nearest(key)
	if distance > 0 && !s.apart {
		for _, other := range sections {
			if valid, d := other.nearest(key); d == 0 {
				return fmt.Sprintf("Move it: %s belongs %s.", valid, other.where)
			}
		}
	}
	// Two edits cover swapped letters, but turn a very short key into any other.
	if distance <= max(2, len(nearest)/3) && distance < len(key)-1 {
		return fmt.Sprintf("Did you mean %s?", nearest)
	}
	return fmt.Sprintf("The keys here are %s.", strings.Join(s.keys, ", "))
}

func (s section) nearest(key string) (string, int) {
	key = letters(key)
	distance := func(valid string) int { return levenshtein.Distance(key, letters(valid), nil) }
	nearest := slices.MinFunc(s.keys, func(a, b string) int { return distance(a) - distance(b) })
	return nearest, distance(nearest)
}

// letters makes var-files, varFiles and var_files alike.
func letters(key string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, key)
}
