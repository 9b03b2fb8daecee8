package cloud

import (
	"context"
	"errors"
	"time"

	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
)

// Why a look has no answer.
var (
	ErrCannotLook  = errors.New("tfhatch looks only into " + project.KnownClouds("and"))
	ErrNotSignedIn = errors.New("tfhatch has not signed in to its cloud")
)

// Plain is any cloud that tfhatch does not know. It signs in to nothing and can
// look at nothing there, so the root's Terraform is applied as it is.
func Plain(terms Terms) Provider { return plain{terms} }

type plain struct{ terms Terms }

func (p plain) Terms() Terms                                { return p.terms }
func (plain) Relogin(Root, string) *Login                   { return nil }
func (plain) TerraformEnv(Root) map[string]string           { return nil }
func (plain) CLI(Root, bool) CLI                            { return nil }
func (plain) Warnings(Root) []runner.Failure                { return nil }
func (plain) Situate(_ Root, situation *diagnose.Situation) { situation.OtherCloud = true }

func (plain) SignIn(context.Context, *runner.Task, Root, project.Backend) (Account, error) {
	return &nobody{}, nil
}

type nobody struct {
	Cache
	OCI
}

func (*nobody) Identify(context.Context, *runner.Task, preflight.Reporter) ([]runner.Fact, error) {
	return nil, nil
}

func (*nobody) CheckAccess(_ context.Context, _ preflight.Reporter, look func() (Observed, error)) {
	_, _ = look() // there is no bucket to fail on
}

func (*nobody) Locate(context.Context, project.Image) (string, bool, error) {
	return "", false, ErrCannotLook
}
func (*nobody) LacksRepository(context.Context, project.Repository) (bool, error) {
	return false, ErrCannotLook
}
func (*nobody) Login(context.Context, project.Repository) (registry.Login, error) {
	return registry.Login{}, ErrCannotLook
}
func (*nobody) Status(context.Context, project.Workload) (Status, error) {
	return Status{}, ErrCannotLook
}
func (*nobody) Images(context.Context, project.Workload) ([]string, error) { return nil, ErrCannotLook }
func (*nobody) LastLog(context.Context, project.Workload, int) ([]string, error) {
	return nil, ErrCannotLook
}
func (*nobody) FindObject(context.Context, string, resources.Located, func(string) bool) (string, error) {
	return "", ErrNotSignedIn
}
func (*nobody) Access(context.Context, project.Workload, Status) (*bool, string) { return nil, "" }
func (*nobody) Redeploy(context.Context, project.Workload) error                 { return ErrCannotLook }
func (*nobody) ToolEnv(context.Context) (map[string]string, error)               { return nil, nil }
func (*nobody) ImportEnv(context.Context) (map[string]string, error)             { return nil, nil }
func (*nobody) StateStore(project.Backend) StateStore                            { return nil }
func (*nobody) PlaceBucket(wanted BucketSpec) BucketSpec                         { return wanted }
func (*nobody) Checks(Observed) []preflight.Check                                { return nil }
func (*nobody) Home() Home                                                       { return Home{} }
func (*nobody) Now() time.Time                                                   { return time.Now() }
func (*nobody) Prefetch(context.Context, project.Workload)                       {}
func (*nobody) Situate(context.Context, *diagnose.Situation)                     {}
func (*nobody) Renew()                                                           {}
