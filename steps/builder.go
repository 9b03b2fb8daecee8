package steps

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/tfhatch/tfhatch/internal/docker"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// namedBuilder is zero where buildx is left to choose. A person's own variable beats the team's file.
func (u *store) namedBuilder() sourced.Value {
	named := cmp.Or(sourced.By("--builder", u.opts.Builder), sourced.By(docker.BuilderVariable, os.Getenv(docker.BuilderVariable)))
	if u.config == nil {
		return named
	}
	return cmp.Or(named, u.fromConfig(u.config.Builder))
}

// builderFlag is the name to pass to buildx, which reads its own variable.
func (u *store) builderFlag() string {
	if named := u.namedBuilder(); named.Source != docker.BuilderVariable {
		return named.Text
	}
	return ""
}

// findBuilder looks at the named builder, once. It needs the engine.
func (u *store) findBuilder(ctx context.Context) error {
	named := u.namedBuilder()
	if named.Text == "" || (!u.engine.About().Buildx && named.Source == docker.BuilderVariable) {
		u.builder = nil
		return nil
	} else if u.builder != nil && u.builder.Name == named.Text {
		return nil
	}
	var err error
	u.builder, err = u.engine.FindBuilder(ctx, named.Text)
	if why, ok := errors.AsType[*docker.BuilderError](err); ok {
		return &runner.Failure{
			ID: "builder-" + string(why.Kind), Summary: why.Summary, Detail: why.Detail, NeedsInput: true,
			Fix: why.Fix + "\nOr, to build on this machine, take the name out of " + named.Source + ".",
		}
	}
	return err
}

func (u *store) builderFact() runner.Fact {
	return runner.Fact{Label: "Builder", Value: u.builder.String(), Source: u.namedBuilder().Source}
}

// canRun reports whether RUN works in a build for a platform. If not, the failure says so.
func (u *store) canRun(ctx context.Context, platform, arch string) (able bool, failure *runner.Failure, err error) {
	if u.builder != nil && !u.builder.OnEngine {
		failure = &runner.Failure{
			ID: "builder-no-platform", Summary: "The builder " + u.builder.Name + " cannot run " + arch + " programs, as a Dockerfile's RUN does for this project's images.",
			Detail: "It offers " + u.builder.Platforms + ".",
			Fix:    "Add a node for linux/" + arch + " with docker buildx create --append, or on its machine run: " + installEmulator + arch,
		}
		if able, err = u.builder.CanRun(platform); err != nil {
			failure.Summary, failure.Detail = "It could not be checked whether the builder "+u.builder.Name+" can build for "+arch+".", err.Error()
			failure.Fix = "Start it, and see its platforms, with: " + u.builder.BootCommand()
		}
		return able, failure, err
	}
	failure = &runner.Failure{
		ID: "docker-no-emulation", Summary: "This engine is for " + u.engine.About().Arch + " and cannot run " + arch + " programs, as a Dockerfile's RUN does for this project's images.",
		Fix: "Install emulation with: " + installEmulator + arch,
	}
	if able, err = u.engine.CanRun(ctx, u.builderFlag(), platform); err != nil {
		failure.Summary, failure.Detail = "It could not be checked whether this "+u.engine.About().Arch+" engine can build for "+arch+".", err.Error()
	}
	return able, failure, err
}

const installEmulator = "docker run --privileged --rm tonistiigi/binfmt --install "

func (u *store) connectEngine(ctx context.Context) error {
	if u.engine != nil {
		return nil
	}
	engine, err := u.tools.Builder(ctx)
	if err == nil {
		u.engine = engine
		return nil
	}
	failure := &runner.Failure{
		ID: "docker-not-running", Summary: "The Docker engine does not answer.", Detail: err.Error(), Fix: "Start it, and check with: docker info", NeedsInput: true,
	}
	if why, ok := errors.AsType[*docker.ConnectError](err); ok {
		if failure.Summary, failure.Fix = strings.TrimSuffix(why.Summary, ".")+".", why.Fix; why.Denied {
			failure.ID = "docker-socket-denied"
		}
	}
	return failure
}
