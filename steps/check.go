package steps

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/apply"
	"github.com/tfhatch/tfhatch/steps/internal/checks"
	"github.com/tfhatch/tfhatch/steps/internal/describe"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/live"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/save"
	"github.com/tfhatch/tfhatch/steps/internal/ship"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// check makes sure that the run can succeed, shows what tfhatch itself is
// about to do, and has that approved. Nothing is created before it ends.
func check(ctx context.Context, t *runner.Task, run *tfroot.Run) (runner.Outcome, error) {
	// Before a retry, the user may have followed a fix.
	for again := t.IsRetry(); ; again = true {
		if again {
			if t.CanAsk() {
				t.StartOver()
			}
			if err := readProject(ctx, t, run); err != nil {
				return runner.Fail(err)
			}
		}
		t.Introduce(describe.Subject(run))
		err := lookAround(ctx, t, run)
		decision := runner.Edit
		if err == nil {
			decision, err = approveStart(ctx, t, run)
		} else if !errors.Is(err, runner.ErrRepaired) {
			err = offerToCorrect(ctx, t, run, err)
		}
		switch {
		case err != nil:
			return runner.Fail(err)
		case decision == runner.Edit:
			if err := editSettings(ctx, t, run); err != nil {
				return runner.Fail(err)
			}
			continue
		}
		if err := save.OfferToSave(ctx, t, run, run.Answers.Unsaved); err != nil {
			return runner.Fail(err)
		}
		if err := run.RememberCommands(); err != nil {
			return runner.Fail(err)
		}
		run.Main.StateReader = discover.FindStateReader(run.Main.Root)
		t.Add(inShownOrder(run, laterSteps(run, offersMove(run.Main, t.CanAsk())))...)
		if run.Main.Terms().HasAccounts {
			return runner.Did("account " + cmp.Or(run.Main.Provider.Project, "unknown") + " in " + run.Main.Provider.Region)
		}
		if len(run.Main.Identity) == 0 || run.Main.Provider.Project == "" {
			return runner.Did(run.Main.Home())
		}
		return runner.Did(run.Main.Identity[0].Value + " on " + run.Main.Provider.Project)
	}
}

// lookAround makes every check, and takes the checkpoints once they have passed.
func lookAround(ctx context.Context, t *runner.Task, run *tfroot.Run) error {
	if run.Opts.StateBucket != "" && run.Main.CloudKind() == project.Other && run.Main.ChosenProject.Text == "" {
		return noBucketForOtherCloud(run.TermsOf(project.DefaultCloud))
	}
	list, err := runChecksWithStates(ctx, t, run)
	if err != nil {
		return err
	}
	reportFindings(t, run, list)
	live.DeliverIfLive(ctx, t, run)
	if err := cmp.Or(ctx.Err(), preflight.Obstacle(list)); err != nil {
		return err
	}
	if err := ship.ChooseSources(ctx, t, run); err != nil {
		return err
	}
	for _, s := range run.Sessions {
		if err := askBucketProject(ctx, t, s); err != nil {
			return err
		}
		if err := askBucketLocation(ctx, t, s); err != nil {
			return err
		}
		for _, read := range apply.Unfilled(s, s.Module.SecretReads()) {
			if _, err := apply.SuppliedSecret(t, run, read.Name); err != nil {
				return err
			}
		}
	}
	apply.WarnOfStraySecrets(t, run)
	if err := checkStepsCanRun(run); err != nil {
		return err
	}
	if err := run.OpenCheckpoints(ctx, t); err != nil {
		return err
	}
	if slices.ContainsFunc(run.Sessions, (*tfroot.Session).Unfinished) {
		subject := describe.Subject(run)
		subject.Resumes = true
		t.Introduce(subject)
		t.Found(runner.Fact{Label: "Resuming", Value: "an earlier run here did not finish"})
	}
	for _, s := range run.Sessions {
		if _, err := ship.OfferRebuilds(ctx, t, s, s.Images); err != nil {
			return err
		}
	}
	return nil
}

func reportFindings(t *runner.Task, run *tfroot.Run, list []preflight.Finding) {
	var facts []runner.Fact
	if run.Main.TF != nil {
		tools := runner.Fact{Label: "Tools", Value: run.Main.Binary.Product() + " " + run.Main.TFVersion}
		if run.Terragrunt.Path != "" {
			tools.Value += strings.TrimSpace(", Terragrunt " + run.Terragrunt.Version)
		}
		if run.Ecspresso != nil {
			tools.Value += ", ecspresso " + run.EcspressoVersion
		}
		if run.Images.Engine != nil {
			tools.Value += ", Docker " + run.Images.Engine.About().Version
		}
		facts = append(facts, tools)
	}
	for _, s := range run.Sessions {
		for _, fact := range append(slices.Clone(s.Identity), describe.CloudFacts(s.Root)...) {
			if !slices.ContainsFunc(facts, func(known runner.Fact) bool { return known.Label == fact.Label && known.Value == fact.Value }) {
				facts = append(facts, fact)
			}
		}
	}
	t.Found(facts...)

	var passed []string
	for _, finding := range list {
		switch {
		case finding.Status == preflight.Passed:
			passed = append(passed, finding.Check)
		case finding.Offered, finding.Check == preflight.SecretsCheck && finding.Status == preflight.Problem && t.CanAsk():
			t.Log(finding.Summary)
		case !finding.Stops:
			preflight.WarnOf(t, finding.Failure)
		}
	}
	if len(passed) > 0 {
		t.Log("These checks have passed: " + strings.Join(slices.Compact(passed), ", "))
	}
}

// runChecks makes every check, side by side, so that a newcomer learns at once all
// that is missing. Where signing in would help and somebody can, it offers that and looks again.
func runChecks(ctx context.Context, t *runner.Task, run *tfroot.Run) ([]preflight.Finding, error) {
	for {
		list := checks.RunAll(ctx, t, run)
		signedIn, err := checks.OfferLogin(ctx, t, run, list)
		isOutdated := slices.ContainsFunc(run.Sessions, checks.IsReadWithoutAccount)
		if err != nil || (!signedIn && !isOutdated) || ctx.Err() != nil {
			return list, err
		}
		if slices.ContainsFunc(run.Sessions, func(s *tfroot.Session) bool { return s.Terms().HasAccounts }) {
			if t.CanAsk() {
				t.StartOver()
			}
			if err := readProject(ctx, t, run); err != nil {
				return nil, err
			}
		}
	}
}

// runChecksWithStates is examine, with what cannot go side by side: the question about a rename, and a look into other states.
func runChecksWithStates(ctx context.Context, t *runner.Task, run *tfroot.Run) ([]preflight.Finding, error) {
	list, err := runChecks(ctx, t, run)
	if err != nil {
		return nil, err
	}
	all := &preflight.Findings{List: list}
	for _, s := range run.Sessions {
		if s.Account == nil || s.IsLeftAsItIs {
			continue
		}
		if preflight.Obstacle(list) == nil {
			if held := states.CheckWorkloadsAreFree(ctx, t, s); held != nil {
				checks.Reporter(ctx, s, all, preflight.StateCheck).Stop(held)
			}
		} else if t.CanAsk() && !run.OnlyLooks {
			other := states.CheckStates(ctx, s)
			if _, isMismatch := errors.AsType[states.Mismatch](other); !isMismatch {
				continue
			} else if errors.Is(states.UnlessRenamed(ctx, t, s, other), runner.ErrRepaired) {
				return runChecksWithStates(ctx, t, run)
			}
			break
		}
	}
	return all.Sorted(), nil
}
