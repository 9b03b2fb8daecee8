package steps

import (
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/starter"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// warnOfIgnoreRules tells where the user's own rules would have git commit too little of the starter, or too much.
func warnOfIgnoreRules(ctx context.Context, t *runner.Task, run *tfroot.Run, spec starter.Spec, written []starter.File) {
	providers := starter.RootDir(spec.Environments[0]) + "/.terraform/providers"
	args := []string{"check-ignore", "--", providers}
	for _, file := range written {
		args = append(args, file.Path)
	}
	check := exec.CommandContext(ctx, "git", args...)
	check.Dir = run.Opts.Dir
	output, err := check.Output()
	// git exits with 1 when it ignores none. Any other failure means that it has no say here.
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) {
		return
	}

	ignored := strings.Fields(string(output)) // the starter's paths have no spaces
	if !slices.Contains(ignored, providers) {
		t.Warn("git would commit the providers that Terraform downloads. Add .terraform/ to infra/.gitignore.")
	}
	if ignored = slices.DeleteFunc(ignored, func(path string) bool { return path == providers }); len(ignored) > 0 {
		t.Warn("git ignores %s, so your team would not get all of the project. To see the rule, in the project's folder:\n%s",
			prose.Some(ignored), prose.Command("git", "check-ignore", "-v", ignored[0]))
	}
}
