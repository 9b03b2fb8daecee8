package steps

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/secret"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// Which values a run masks.

func hideSecrets(t *runner.Task, root *project.Root) {
	t.Spare(root.PublicNames()...)
	hide(t, root.Secrets)
}

func hide(t *runner.Task, secrets []string) {
	for _, text := range secrets {
		t.Hide(text)
	}
}

func secretsOfArgs(args []docker.Arg) (secrets []string) {
	for _, arg := range args {
		secrets = append(secrets, secret.Texts(arg.Name, arg.Value)...)
	}
	return secrets
}

// withoutSecrets returns arguments to show. Masking alone would pass over a short secret.
func withoutSecrets(args []docker.Arg) []docker.Arg {
	args = slices.Clone(args)
	for i, arg := range args {
		if secret.Is(arg.Name, arg.Value) {
			args[i].Value = secret.Hidden
		}
	}
	return args
}

// withSecretsOf undoes withoutSecrets for the arguments that an edit has left as they were shown.
func withSecretsOf(before, edited []docker.Arg) []docker.Arg {
	edited = slices.Clone(edited)
	for i, arg := range edited {
		if old := slices.IndexFunc(before, func(b docker.Arg) bool { return b.Name == arg.Name }); old >= 0 && arg.Value == secret.Hidden {
			edited[i] = before[old]
		}
	}
	return edited
}

// hideBuildSecrets masks what a build is given.
func hideBuildSecrets(t *runner.Task, r recipe) {
	hide(t, secretsOfArgs(r.args))
	for _, mounted := range r.secrets {
		if mounted.Env != "" {
			hide(t, secret.Whole(os.Getenv(mounted.Env)))
		} else if contents, err := os.ReadFile(mounted.File); err == nil && len(contents) < 1<<16 {
			hide(t, secret.Whole(string(contents)))
		}
	}
}

// hideOutput hides a sensitive value, and each text within it.
func hideOutput(t *runner.Task, output terraform.Output) {
	hide(t, secret.Whole(output.Text()))
	for decoder := json.NewDecoder(strings.NewReader(output.Text())); ; {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		rest := output.Text()[decoder.InputOffset():]
		if text, ok := token.(string); ok && !strings.HasPrefix(strings.TrimSpace(rest), ":") {
			hide(t, secret.Whole(text))
		}
	}
}

// environmentSecrets lists those of ecspresso's files, the build arguments and the environment, which every tool inherits and may quote.
func environmentSecrets(u *proj) []string {
	secrets := u.deployerSecrets()
	for _, pair := range slices.Concat(os.Environ(), u.opts.BuildArgs) {
		// Only its root can judge a variable.
		if name, value, _ := strings.Cut(pair, "="); !strings.HasPrefix(name, "TF_VAR_") {
			_, name = cutImageName(name)
			secrets = append(secrets, secret.Texts(name, value)...)
		}
	}
	return secrets
}
