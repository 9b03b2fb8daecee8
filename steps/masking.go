package steps

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// Which values a run masks.

// hideKnownSecrets masks what the files, the flags and the answers so far have made known.
func (u *up) hideKnownSecrets(t *runner.Task) {
	for _, s := range slices.Concat(u.stacks, u.leftAlone) {
		hideSecrets(t, s.root)
	}
	for _, secret := range u.deployerSecrets() {
		t.Hide(secret)
	}
}

// hideBuildSecrets masks what a build is given.
func hideBuildSecrets(t *runner.Task, r recipe) {
	for _, secret := range r.secrets {
		if secret.Env != "" {
			t.Hide(os.Getenv(secret.Env))
		} else if contents, err := os.ReadFile(secret.File); err == nil && len(contents) < 1<<16 {
			t.Hide(string(contents))
		}
	}
}

// inspectMask is what inspect masks, which has no run to do it.
type inspectMask struct{ secrets []string }

// learn takes in a chain of roots, once their recipes are known or have failed.
func (m *inspectMask) learn(u *up) {
	m.secrets = append(m.secrets, u.deployerSecrets()...)
	for _, s := range u.stacks {
		m.secrets = append(m.secrets, s.root.Secrets...)
	}
}

func masked[T any](value T, m inspectMask) T { return runner.Masked(value, m.secrets) }

func hideSecrets(t *runner.Task, root *project.Root) {
	// A backend's error may quote these.
	for _, name := range []string{"PG_CONN_STR", "PGPASSWORD", "CONSUL_HTTP_TOKEN", "TF_HTTP_PASSWORD", "ARM_ACCESS_KEY", "ARM_SAS_TOKEN", "ARM_CLIENT_SECRET"} {
		t.Hide(os.Getenv(name))
	}
	for _, secret := range root.Secrets {
		t.Hide(secret)
	}
}

// hideOutput hides a sensitive value, and each text within it.
func hideOutput(t *runner.Task, output terraform.Output) {
	t.Hide(output.Text())
	for decoder := json.NewDecoder(strings.NewReader(output.Text())); ; {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		rest := output.Text()[decoder.InputOffset():]
		if text, ok := token.(string); ok && !strings.HasPrefix(strings.TrimSpace(rest), ":") {
			t.Hide(text)
		}
	}
}
