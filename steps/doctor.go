package steps

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

const doctorSchema = 1

// Examination is what doctor found. OK is false if any check failed.
type Examination struct {
	Schema int       `json:"schema"`
	OK     bool      `json:"ok"`
	Checks []Finding `json:"checks"`
}

// Doctor returns a step that makes a deploy's checks alone, and fills in result.
// It changes nothing but by an offer that is approved.
func Doctor(opts Options, result *Examination) runner.Step {
	u := newUp(opts)
	u.onlyLooks = true
	return u.step(checkID, "Check tools and access", func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
		list, err := u.doctor(ctx, t)
		if err != nil {
			return runner.Fail(err)
		}
		isProblem := func(f Finding) bool { return f.Status == Problem }
		*result = runner.Redacted(t, Examination{Schema: doctorSchema, OK: !slices.ContainsFunc(list, isProblem), Checks: list})
		return runner.Did(count(len(list), "check"))
	})
}

func (u *up) doctor(ctx context.Context, t *runner.Task) ([]Finding, error) {
	if err := u.settle(ctx, t); isAboutEnvironment(err) {
		return nil, err
	} else if err != nil {
		return u.examineMachineAlone(ctx, t, err), ctx.Err()
	}
	list, err := u.examineWithStates(ctx, t)
	if err != nil {
		return nil, err
	}
	if mended, err := u.offerRemedies(ctx, t); err != nil {
		return nil, err
	} else if mended {
		list = u.examineOnce(ctx, t)
	}

	all := &findings{list: list}
	files := u.main.reporter(ctx, all, filesCheck)
	for _, s := range u.stacks {
		if len(s.root.Missing) > 0 {
			missing := u.missingVariables(s.missingInFileOrder(), []*stack{s})
			missing.Summary += " A deploy asks for them, and until then the checks may miss something."
			files.warn(&missing)
			continue
		}
		for _, caution := range s.cautions() {
			files.warn(&caution)
		}
	}
	for _, d := range u.deployers() {
		if len(d.unset()) > 0 {
			files.warn(new(d.missingEnv()))
		}
	}
	u.checkImages(ctx, all)
	return all.sorted(), ctx.Err()
}

// checkImages says for each image whether it is there, or how it would be built.
func (u *up) checkImages(ctx context.Context, all *findings) {
	r := u.main.reporter(ctx, all, imagesCheck)
	recipes, err := u.findRecipes(u.artifacts)
	if err != nil {
		r.stop(u.main.explain(context.Background(), "Reading the Dockerfiles", err))
	}
	for i, recipe := range recipes {
		a := u.artifacts[i]
		a.recipe = recipe
		switch doubt := u.doubtAbout(a); {
		case !u.needsBuild(a):
			r.pass(a.ref + " is in the registry")
		case doubt == nil && u.missingBuildValues(a) != nil:
			r.warn(u.missingBuildValues(a))
		case doubt == nil:
			r.pass(a.shownRef() + " will be built from " + u.shown(recipe.dockerfile.value))
		case doubt.Detail != "" || a.spec.Placeholder != "":
			r.warn(doubt)
		default:
			r.stop(doubt)
		}
	}
}

// examineMachineAlone is for a project that cannot be read, which is no reason to keep quiet about the tools.
func (u *up) examineMachineAlone(ctx context.Context, t *runner.Task, readErr error) []Finding {
	all, s := &findings{}, &stack{up: u, dir: u.opts.Dir, isMain: true}
	s.reporter(ctx, all, filesCheck).stop(u.main.explain(ctx, "Reading the project", readErr))
	s.binary, s.binaryErr = terraform.Find(u.opts.TerraformBin, false)
	s.checkTerraform(ctx, s.reporter(ctx, all, terraformCheck))
	u.stacks, u.gates = nil, nil
	u.checkEngine(ctx, s.reporter(ctx, all, dockerCheck), u.connectEngine(ctx), false)
	s.reporter(ctx, all, credentialsCheck).warn(&runner.Failure{
		ID: "not-checked", Summary: "Credentials and the cloud could not be checked, since the project has not been read.",
	})
	return runner.Redacted(t, all.sorted())
}

// offerRemedies reports whether it has changed anything.
func (u *up) offerRemedies(ctx context.Context, t *runner.Task) (mended bool, err error) {
	for _, s := range u.stacks {
		if s.google == nil {
			continue
		}
		proposal := runner.Proposal{Title: s.titled("Mend these now?"), Changes: s.apiChanges(), Live: s.seen.live, Optional: true}
		reads := s.fillableNow(ctx, t)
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
		for _, off := range s.seen.disabledAPIs {
			if enableErr := s.google.enableAPIs(ctx, off.project, off.apis); enableErr != nil {
				t.Warn("%s could not be enabled: %v", strings.Join(off.apis, ", "), enableErr)
			}
		}
		mended, err = true, errors.Join(err, s.fillSecrets(ctx, t, reads))
	}
	return mended, err
}

// fillableNow lists the secrets that exist without a value, and for which one can be had.
func (s *stack) fillableNow(ctx context.Context, t *runner.Task) []project.SecretRead {
	return slices.DeleteFunc(s.unfilled(s.root.SecretReads()), func(read project.SecretRead) bool {
		exists, filled, err := s.google.secret(ctx, read)
		return err != nil || !exists || filled || !fillable(read) || (!t.CanAsk() && !s.isSupplied(read.Name))
	})
}

// Report lays the checks out for people.
func (e Examination) Report() []runner.Line {
	marks := map[Verdict]runner.Mark{Passed: runner.Good, Warning: runner.Doubtful, Problem: runner.Bad}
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
	case slices.ContainsFunc(e.Checks, func(f Finding) bool { return f.Status == Warning }):
		return "No check has failed. What is marked ! may still get in the way."
	}
	return "Every check has passed."
}
