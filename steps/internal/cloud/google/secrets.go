package google

import (
	"context"

	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

func (g *account) Secret(ctx context.Context, read project.SecretRead) (exists, filled bool, err error) {
	state, err := g.provider.Secret(ctx, read.Project, read.Name, read.Version)
	return state != gcp.SecretAbsent, state == gcp.SecretFilled, err
}

func (g *account) FillSecret(ctx context.Context, read project.SecretRead, value []byte) error {
	_, err := g.provider.AddSecretVersion(ctx, read.Project, read.Name, value)
	return err
}

func (*account) SecretCommand(read project.SecretRead, exists bool) string {
	verb := []string{"gcloud", "secrets", "create"}
	if exists {
		verb = []string{"gcloud", "secrets", "versions", "add"}
	}
	return prose.Command(append(verb, read.Name, "--project", read.Project, "--data-file=-")...)
}
