package images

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
	"github.com/tfhatch/tfhatch/steps/internal/discover"
)

// Which values a run masks.

func HideSecrets(t *runner.Task, root *project.Root) {
	t.Spare(root.PublicNames()...)
	Hide(t, root.Secrets)
}

func Hide(t *runner.Task, secrets []string) {
	for _, text := range secrets {
		t.Hide(text)
	}
}

func SecretsOfArgs(args []docker.Arg) (secrets []string) {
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

// WithSecretsOf undoes withoutSecrets for the arguments that an edit has left as they were shown.
func WithSecretsOf(before, edited []docker.Arg) []docker.Arg {
	edited = slices.Clone(edited)
	for i, arg := range edited {
		if old := slices.IndexFunc(before, func(b docker.Arg) bool { return b.Name == arg.Name }); old >= 0 && arg.Value == secret.Hidden {
			edited[i] = before[old]
		}
	}
	return edited
}

// hideBuildSecrets masks what a build is given.
func hideBuildSecrets(t *runner.Task, r Recipe) {
	Hide(t, SecretsOfArgs(r.Args))
	for _, mounted := range r.Secrets {
		if mounted.Env != "" {
			Hide(t, secret.Whole(os.Getenv(mounted.Env)))
		} else if contents, err := os.ReadFile(mounted.File); err == nil && len(contents) < 1<<16 {
			Hide(t, secret.Whole(string(contents)))
		}
	}
}

// HideOutput hides a sensitive value, and each text within it.
func HideOutput(t *runner.Task, output terraform.Output) {
	Hide(t, secret.Whole(output.Text()))
	for decoder := json.NewDecoder(strings.NewReader(output.Text())); ; {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		rest := output.Text()[decoder.InputOffset():]
		if text, ok := token.(string); ok && !strings.HasPrefix(strings.TrimSpace(rest), ":") {
			Hide(t, secret.Whole(text))
		}
	}
}

// EnvironmentSecrets lists those of ecspresso's files, the build arguments and the environment, which every tool inherits and may quote.
func EnvironmentSecrets(p *discover.Project) []string {
	secrets := p.ServiceSecrets()
	for _, pair := range slices.Concat(os.Environ(), p.Opts.BuildArgs) {
		// Only its root can judge a variable.
		if name, value, _ := strings.Cut(pair, "="); !strings.HasPrefix(name, "TF_VAR_") {
			_, name = CutImageName(name)
			secrets = append(secrets, secret.Texts(name, value)...)
		}
	}
	return secrets
}
