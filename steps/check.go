package steps

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
)

// check makes sure that the run can succeed, shows what tfhatch itself is
// about to do, and has that approved. Nothing is created before it ends.
func check(ctx context.Context, t *runner.Task, u *up) (runner.Outcome, error) {
	// Before a retry, the user may have followed a fix.
	for again := t.IsRetry(); ; again = true {
		if again {
			if t.CanAsk() {
				t.StartOver()
			}
			if err := settle(ctx, t, u); err != nil {
				return runner.Fail(err)
			}
		}
		t.Introduce(subject(u))
		err := lookAround(ctx, t, u)
		decision := runner.Edit
		if err == nil {
			decision, err = approveStart(ctx, t, u)
		} else if !errors.Is(err, runner.ErrRepaired) {
			err = offerToCorrect(ctx, t, u, err)
		}
		switch {
		case err != nil:
			return runner.Fail(err)
		case decision == runner.Edit:
			if err := editSettings(ctx, t, u); err != nil {
				return runner.Fail(err)
			}
			continue
		}
		if err := offerToSave(ctx, t, u, u.answers.unsaved); err != nil {
			return runner.Fail(err)
		}
		if err := u.rememberCommands(); err != nil {
			return runner.Fail(err)
		}
		u.main.stateReader = findStateReader(u.main.root0)
		t.Add(inShownOrder(u, laterSteps(u, offersMove(u.main, t.CanAsk())))...)
		if u.main.terms().HasAccounts {
			return runner.Did("account " + cmp.Or(u.main.provider.Project, "unknown") + " in " + u.main.provider.Region)
		}
		if len(u.main.identity) == 0 || u.main.provider.Project == "" {
			return runner.Did(u.main.home())
		}
		return runner.Did(u.main.identity[0].Value + " on " + u.main.provider.Project)
	}
}

// lookAround makes every check, and takes the checkpoints once they have passed.
func lookAround(ctx context.Context, t *runner.Task, u *up) error {
	if u.opts.StateBucket != "" && u.main.cloudKind() == project.Other && u.main.chosenProject.Text == "" {
		return noBucketForOtherCloud(u.termsOf(project.DefaultCloud))
	}
	list, err := examineWithStates(ctx, t, u)
	if err != nil {
		return err
	}
	reportFindings(t, u, list)
	deliverIfLive(ctx, t, u)
	if err := cmp.Or(ctx.Err(), preflight.Obstacle(list)); err != nil {
		return err
	}
	if err := chooseSources(ctx, t, u); err != nil {
		return err
	}
	for _, s := range u.stacks {
		if err := askBucketProject(ctx, t, s); err != nil {
			return err
		}
		if err := askBucketLocation(ctx, t, s); err != nil {
			return err
		}
		for _, read := range unfilled(s, s.module.SecretReads()) {
			if _, err := suppliedSecret(t, u, read.Name); err != nil {
				return err
			}
		}
	}
	warnOfStraySecrets(t, u)
	if err := checkStepsCanRun(u); err != nil {
		return err
	}
	if err := u.openCheckpoints(ctx, t); err != nil {
		return err
	}
	if slices.ContainsFunc(u.stacks, (*stack).unfinished) {
		subject := subject(u)
		subject.Resumes = true
		t.Introduce(subject)
		t.Found(runner.Fact{Label: "Resuming", Value: "an earlier run here did not finish"})
	}
	for _, s := range u.stacks {
		if _, err := offerRebuilds(ctx, t, s, s.images); err != nil {
			return err
		}
	}
	return nil
}

func reportFindings(t *runner.Task, u *up, list []preflight.Finding) {
	var facts []runner.Fact
	if u.main.tf != nil {
		tools := runner.Fact{Label: "Tools", Value: u.main.binary.Product() + " " + u.main.tfVersion}
		if u.terragrunt.Path != "" {
			tools.Value += strings.TrimSpace(", Terragrunt " + u.terragrunt.Version)
		}
		if u.ecspresso != nil {
			tools.Value += ", ecspresso " + u.ecspressoVersion
		}
		if u.images.engine != nil {
			tools.Value += ", Docker " + u.images.engine.About().Version
		}
		facts = append(facts, tools)
	}
	for _, s := range u.stacks {
		for _, fact := range append(slices.Clone(s.identity), cloudFacts(s.root0)...) {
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

// examine makes every check, side by side, so that a newcomer learns at once all
// that is missing. Where signing in would help and somebody can, it offers that and looks again.
func examine(ctx context.Context, t *runner.Task, u *up) ([]preflight.Finding, error) {
	for {
		list := examineOnce(ctx, t, u)
		signedIn, err := offerLogin(ctx, t, u, list)
		isOutdated := slices.ContainsFunc(u.stacks, isReadWithoutAccount)
		if err != nil || (!signedIn && !isOutdated) || ctx.Err() != nil {
			return list, err
		}
		if slices.ContainsFunc(u.stacks, func(s *stack) bool { return s.terms().HasAccounts }) {
			if t.CanAsk() {
				t.StartOver()
			}
			if err := settle(ctx, t, u); err != nil {
				return nil, err
			}
		}
	}
}

// examineWithStates is examine, with what cannot go side by side: the question about a rename, and a look into other states.
func examineWithStates(ctx context.Context, t *runner.Task, u *up) ([]preflight.Finding, error) {
	list, err := examine(ctx, t, u)
	if err != nil {
		return nil, err
	}
	all := &preflight.Findings{List: list}
	for _, s := range u.stacks {
		if s.account == nil || s.isLeftAsItIs {
			continue
		}
		if preflight.Obstacle(list) == nil {
			if held := checkWorkloadsAreFree(ctx, t, s); held != nil {
				reporter(ctx, s, all, preflight.StateCheck).Stop(held)
			}
		} else if t.CanAsk() && !u.onlyLooks {
			other := checkStates(ctx, s)
			if _, isMismatch := errors.AsType[mismatch](other); !isMismatch {
				continue
			} else if errors.Is(unlessRenamed(ctx, t, s, other), runner.ErrRepaired) {
				return examineWithStates(ctx, t, u)
			}
			break
		}
	}
	return all.Sorted(), nil
}
