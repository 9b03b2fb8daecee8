package steps

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/tools"
	"github.com/tfhatch/tfhatch/steps/options"
)

const doctorSchema = 1

// Examination is what doctor found. OK is false if any check failed.
type Examination struct {
	Schema int                 `json:"schema"`
	OK     bool                `json:"ok"`
	Checks []preflight.Finding `json:"checks"`
}

func doctorWith(env tools.Set, opts options.Options, result *Examination) runner.Step {
	u := newUp(newProject(env, opts))
	u.onlyLooks = true
	return runStep(u, checkID, "Check tools and access", func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		list, err := doctor(ctx, t, u)
		if err != nil {
			return runner.Fail(err)
		}
		isProblem := func(f preflight.Finding) bool { return f.Status == preflight.Problem }
		*result = runner.Redacted(t, Examination{Schema: doctorSchema, OK: !slices.ContainsFunc(list, isProblem), Checks: list})
		return runner.Did(prose.Count(len(list), "check"))
	})
}

func doctor(ctx context.Context, t *runner.Task, u *up) ([]preflight.Finding, error) {
	if err := settle(ctx, t, u); isAboutEnvironment(err) {
		return nil, err
	} else if err != nil {
		return examineMachineAlone(ctx, t, u, err), ctx.Err()
	}
	list, err := examineWithStates(ctx, t, u)
	if err != nil {
		return nil, err
	}
	if mended, err := offerRemedies(ctx, t, u); err != nil {
		return nil, err
	} else if mended {
		list = examineOnce(ctx, t, u)
	}

	all := &preflight.Findings{List: list}
	files := reporter(ctx, u.main, all, preflight.FilesCheck)
	for _, s := range u.stacks {
		if len(s.module.Missing) > 0 {
			missing := missingVariables(u.proj, missingInFileOrder(s.root0), []*root0{s.root0})
			missing.Summary += " A deploy asks for them, and until then the checks may miss something."
			files.Warn(&missing)
			continue
		}
		for _, caution := range cautions(s) {
			files.Warn(&caution)
		}
	}
	for _, d := range u.deployers() {
		if len(d.unset()) > 0 {
			files.Warn(new(d.missingEnv()))
		}
	}
	checkImages(ctx, u, all)
	return all.Sorted(), ctx.Err()
}

// checkImages says for each image whether it is there, or how it would be built.
func checkImages(ctx context.Context, u *up, all *preflight.Findings) {
	r := reporter(ctx, u.main, all, preflight.ImagesCheck)
	recipes, err := u.images.findRecipes(u.images.artifacts)
	if err != nil {
		r.Stop(u.main.explain(context.Background(), "Reading the Dockerfiles", err))
	}
	for i, recipe := range recipes {
		a := u.images.artifacts[i]
		a.recipe = recipe
		switch doubt := u.images.doubtAbout(a); {
		case !u.images.needsBuild(a):
			r.Pass(a.ref + " is in the registry")
		case doubt == nil && u.images.missingBuildValues(a) != nil:
			r.Warn(u.images.missingBuildValues(a))
		case doubt == nil:
			r.Pass(a.shownRef() + " will be built from " + u.Shown(recipe.dockerfile.Text))
		case doubt.Detail != "" || a.spec.Placeholder != "":
			r.Warn(doubt)
		default:
			r.Stop(doubt)
		}
	}
}

// examineMachineAlone is for a project that cannot be read, which is no reason to keep quiet about the tools.
func examineMachineAlone(ctx context.Context, t *runner.Task, u *up, readErr error) []preflight.Finding {
	all, s := &preflight.Findings{}, u.newSession(u.bareRoot(u.opts.Dir))
	s.isMain = true
	reporter(ctx, s, all, preflight.FilesCheck).Stop(u.main.explain(ctx, "Reading the project", readErr))
	s.binary, s.binaryErr = s.run.tools.FindTerraform(u.opts.TerraformBin, false)
	checkTerraform(ctx, s, reporter(ctx, s, all, preflight.TerraformCheck))
	u.stacks = nil
	checkEngine(ctx, u, reporter(ctx, s, all, preflight.DockerCheck), u.images.connectEngine(ctx), false)
	reporter(ctx, s, all, preflight.CredentialsCheck).Warn(&runner.Failure{
		ID: "not-checked", Summary: "Credentials and the cloud could not be checked, since the project has not been read.",
	})
	return runner.Redacted(t, all.Sorted())
}

// offerRemedies reports whether it has changed anything.
func offerRemedies(ctx context.Context, t *runner.Task, u *up) (mended bool, err error) {
	for _, s := range u.stacks {
		if s.account == nil {
			continue
		}
		proposal := runner.Proposal{Title: s.titled("Mend these now?"), Changes: apiChanges(s), Live: s.seen.live, Optional: true}
		reads := fillableNow(ctx, t, s)
		for _, read := range reads {
			proposal.Changes = append(proposal.Changes, runner.Change{Action: "fill", Subject: "the secret " + read.Name, Note: "adds its first version"})
		}
		if len(proposal.Changes) == 0 {
			continue
		}
		if decision, err := t.Propose(ctx, proposal); err != nil {
			return false, err
		} else if decision != runner.Approve {
			continue
		}
		for _, off := range disabledAPIs(s) {
			if enableErr := enable(ctx, s, off); enableErr != nil {
				t.Warn("%s could not be enabled: %v", strings.Join(off.Names, ", "), enableErr)
			}
		}
		mended, err = true, errors.Join(err, fillSecrets(ctx, t, s, reads))
	}
	return mended, err
}

// fillableNow lists the secrets that exist without a value, and for which one can be had.
func fillableNow(ctx context.Context, t *runner.Task, s *stack) []project.SecretRead {
	return slices.DeleteFunc(unfilled(s, s.module.SecretReads()), func(read project.SecretRead) bool {
		exists, filled, err := secrets(s).Secret(ctx, read)
		return err != nil || !exists || filled || !fillable(read) || (!t.CanAsk() && !isSupplied(s.run, read.Name))
	})
}

// Report lays the checks out for people.
func (e Examination) Report() []runner.Line {
	marks := map[preflight.Verdict]runner.Mark{preflight.Passed: runner.Good, preflight.Warning: runner.Doubtful, preflight.Problem: runner.Bad}
	var lines []runner.Line
	for _, finding := range e.Checks {
		title := finding.Check
		if finding.Root != "" {
			title += " (" + finding.Root + ")"
		}
		lines = append(lines, runner.Line{Mark: marks[finding.Status], Title: title, Failure: finding.Failure})
	}
	return lines
}

// Verdict sums the checks up in a sentence.
func (e Examination) Verdict() string {
	switch {
	case !e.OK:
		return "Mend what is marked ✗, then run again."
	case slices.ContainsFunc(e.Checks, func(f preflight.Finding) bool { return f.Status == preflight.Warning }):
		return "No check has failed. What is marked ! may still get in the way."
	}
	return "Every check has passed."
}

// SkippableChecks are those that judge ahead of Terraform, and so can be wrong about an unusual set-up.
func SkippableChecks() []string {
	return []string{preflight.BillingCheck, preflight.APIsCheck, preflight.PermissionsCheck, preflight.SharedTagsCheck}
}
