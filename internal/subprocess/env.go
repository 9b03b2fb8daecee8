package subprocess

import (
	"slices"
	"strings"
)

// WithEnv is an environment with some variables changed. An empty value takes its variable out.
func WithEnv(env []string, changes map[string]string) []string {
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, changed := changes[name]
		return changed
	})
	for name, value := range changes {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}
