package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
)

// The checks of the tools on this machine.

func checkTerraform(ctx context.Context, s *stack, r preflight.Reporter) {
	const install = "Install Terraform (https://developer.hashicorp.com/terraform/install) or OpenTofu " +
		"(https://opentofu.org/docs/intro/install/), or name the program with --tf-bin."
	err := s.binaryErr
	if err == nil {
		s.tf, s.tfVersion, err = s.run.tools.Terraform(ctx, s.binary, s.dir)
	}
	if err != nil {
		failure := &runner.Failure{ID: "no-terraform", Summary: "Neither terraform nor tofu was found on PATH.", Fix: install, NeedsInput: true}
		if s.binaryErr == nil || s.run.opts.TerraformBin != "" {
			failure.Summary, failure.Detail = cmp.Or(s.run.opts.TerraformBin, s.binary.Command())+" cannot be run.", err.Error()
		}
		r.Stop(failure)
		return
	}

	found := s.binary.Product() + " " + s.tfVersion
	if s.module != nil {
		if constraint, place, unmet := s.module.UnmetVersion(s.tfVersion); unmet {
			r.Stop(&runner.Failure{
				ID: "tf-version", Where: s.Where(place), Summary: fmt.Sprintf("The project requires version %s, and this is %s.", constraint, found),
				Fix: "Install a version that fits, then put it on PATH or name it with --tf-bin: " + releasesOf(s.binary), NeedsInput: true,
			})
			return
		}
	}
	r.Pass(found)
	if _, warning := judgeDroppedArgs(terraform.DroppedArgs(os.Environ(), s.run.takesDown)); warning != nil {
		r.Warn(warning)
	}
}

func releasesOf(binary terraform.Binary) string {
	if binary.IsTofu() {
		return "https://github.com/opentofu/opentofu/releases"
	}
	return "https://releases.hashicorp.com/terraform/"
}

// checkEngine asks for an engine only where something has to be built. If the registry
// could not be asked, an image must be taken to need building, though a placeholder's may not.
func checkEngine(ctx context.Context, u *up, r preflight.Reporter, connectErr error, askedRegistry bool) {
	var toBuild []project.Image
	for _, a := range u.images.artifacts {
		if u.images.needsBuild(a) && a.spec.Placeholder == "" {
			toBuild = append(toBuild, a.spec)
		}
	}
	for _, s := range u.stacks {
		if !askedRegistry {
			toBuild = append(toBuild, slices.DeleteFunc(s.wantedImages(), func(img project.Image) bool { return img.Placeholder != "" || img.Foreign })...)
		}
	}
	if len(toBuild) > 0 && toBuild[0].Ref != "" && !u.canBuild() {
		r.ForCheck(preflight.ImagesCheck).Stop(u.images.noDockerfile(toBuild[0]))
	}

	if connectErr == nil && u.images.engine != nil {
		r.Pass(fmt.Sprintf("Docker %s, through %s", u.images.engine.About().Version, u.images.engine.About().Via))
		if len(toBuild) > 0 || u.onlyLooks { // one that is out of reach takes long to say so
			connectErr = u.images.findBuilder(ctx)
		}
	}
	switch failure, unreachable := errors.AsType[*runner.Failure](connectErr); {
	case unreachable && len(toBuild) > 0:
		r.Stop(failure)
	case unreachable:
		failure.Summary, failure.NeedsInput = failure.Summary+" It is needed only to build an image.", false
		r.Warn(failure)
	case u.images.engine != nil:
		if u.images.builder != nil {
			r.Pass("The builder " + u.images.builder.String() + ", named by " + u.images.namedBuilder().Source)
		}
		checkCrossBuilding(ctx, u, r)
	}
}

// checkCrossBuilding is for an engine of another architecture than the workloads'.
func checkCrossBuilding(ctx context.Context, u *up, r preflight.Reporter) {
	var platforms []string
	for _, a := range u.images.artifacts {
		platforms = append(platforms, a.spec.Platform)
	}
	if len(platforms) == 0 && u.main.terms().OnePlatform && (u.main.module == nil || !u.main.isAppliedAsItIs()) {
		platforms = []string{""}
	}
	for _, platform := range slices.Compact(slices.Sorted(slices.Values(platforms))) {
		checkPlatform(ctx, u, r, platform)
	}
}

func checkPlatform(ctx context.Context, u *up, r preflight.Reporter, platform string) {
	able, failure, err := u.images.canRun(ctx, platform, path.Base(cmp.Or(platform, "amd64")))
	if able {
		return
	}
	recipes, _ := u.images.findRecipes(u.images.artifacts) // choosing the sources reports its error
	if platform != "" && !slices.ContainsFunc(recipes, func(r recipe) bool { return r.dockerfile.Text == "" || r.source().RunsCommands() }) {
		return
	}
	for i, recipe := range recipes {
		if err == nil && recipe.platform == platform && u.images.needsBuild(u.images.artifacts[i]) && recipe.dockerfile.Text != "" && recipe.source().RunsCommands() {
			failure.Where = u.Shown(recipe.dockerfile.Text)
			r.Stop(failure)
			return
		}
	}
	r.Warn(failure)
}

func checkTerragrunt(ctx context.Context, u *up, r preflight.Reporter) {
	if failure, ok := errors.AsType[*runner.Failure](findTerragrunt(ctx, u.proj)); ok {
		r.Stop(failure)
	} else {
		r.Pass("Terragrunt " + cmp.Or(u.terragrunt.Version, "1.0 or later"))
	}
}

// checkEcspresso asks for the program only where a service has yet to be created.
func checkEcspresso(ctx context.Context, u *up, r preflight.Reporter) {
	if len(u.deployers()) == 0 {
		return
	}
	failure, isMissing := errors.AsType[*runner.Failure](u.findEcspresso(ctx))
	if role := os.Getenv("ECSPRESSO_ASSUME_ROLE_ARN"); role != "" && u.main.provider.Project != "" && !strings.Contains(role, ":"+u.main.provider.Project+":") {
		r.Stop(&runner.Failure{
			ID: u.main.terms().WrongHome, Summary: "ECSPRESSO_ASSUME_ROLE_ARN would have ecspresso deploy outside account " + u.main.provider.Project + ", in which Terraform acts.",
			Fix: "Unset it. tfhatch has ecspresso act as the provider does.", NeedsInput: true,
		})
	}
	switch {
	case !isMissing:
		r.Pass("ecspresso " + u.ecspressoVersion)
	case slices.ContainsFunc(u.services, func(d *service) bool { exists, _ := d.exists(ctx); return !exists && d.by == "" }):
		r.Stop(failure)
	default:
		failure.NeedsInput = false
		r.Warn(failure)
	}
}
