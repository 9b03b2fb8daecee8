package terraform

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"

	"github.com/tfhatch/tfhatch/internal/lists"
)

// inheritedEnv is the user's environment without what terraform-exec manages,
// but with TF_VAR_* and TF_DISABLE_PLUGIN_TLS, which the wizard leaves to the user.
func inheritedEnv() map[string]string {
	env := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	for _, name := range tfexec.ProhibitedEnv(env) {
		if !strings.HasPrefix(name, "TF_VAR_") && name != "TF_DISABLE_PLUGIN_TLS" {
			delete(env, name)
		}
	}
	env["TF_IN_AUTOMATION"] = "1"
	return env
}

// collectLess speeds up Terraform and its providers, which spend about a quarter of each start collecting garbage.
func collectLess(env map[string]string) {
	if env["GOGC"] == "" && env["GOMEMLIMIT"] == "" {
		env["GOGC"], env["GOMEMLIMIT"] = "400", "1536MiB"
	}
}

// overlay sets the changes in env, and unsets those that are empty.
func overlay(env, changes map[string]string) {
	for name, value := range changes {
		if env[name] = value; value == "" {
			delete(env, name)
		}
	}
}

// Environment is what each command gets, as NAME=VALUE. It may hold secrets.
func (c *Client) Environment() []string { return environ(c.env) }

func environ(env map[string]string) []string {
	return lists.Map(slices.Sorted(maps.Keys(env)), func(name string) string { return name + "=" + env[name] })
}
