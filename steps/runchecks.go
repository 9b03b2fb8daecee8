package steps

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/checks"
	"github.com/tfhatch/tfhatch/steps/internal/describe"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// runChecks makes every check. Where signing in would help and somebody can, it offers that and looks again.
func runChecks(ctx context.Context, t *runner.Task, run *tfroot.Run, need needs) ([]preflight.Finding, error) {
	for {
		list := checks.RunAll(ctx, t, run, need.checks)
		signedIn, err := checks.OfferLogin(ctx, t, run, list)
		isOutdated := slices.ContainsFunc(run.Sessions, checks.IsReadWithoutAccount)
		if err != nil || (!signedIn && !isOutdated) || ctx.Err() != nil {
			return list, err
		}
		if slices.ContainsFunc(run.Sessions, func(s *tfroot.Session) bool { return s.Terms().HasAccounts }) {
			if t.CanAsk() {
				t.StartOver()
			}
			if err := readProject(ctx, t, run, need); err != nil {
				return nil, err
			}
		}
	}
}

// runChecksWithStates is runChecks, with what cannot go side by side: the question about a rename, and a look into other states.
func runChecksWithStates(ctx context.Context, t *runner.Task, run *tfroot.Run, need needs) ([]preflight.Finding, error) {
	list, err := runChecks(ctx, t, run, need)
	if err != nil {
		return nil, err
	}
	all := &preflight.Findings{List: list}
	for _, s := range run.Sessions {
		if s.Account == nil || s.IsLeftAsItIs {
			continue
		}
		if isClear := preflight.Obstacle(list) == nil; isClear && need.checks.Deploy {
			if held := states.CheckWorkloadsAreFree(ctx, t, s); held != nil {
				checks.Reporter(ctx, s, all, preflight.StateCheck).Stop(held)
			}
		} else if !isClear && t.CanAsk() && need.wants.Values {
			other := states.CheckStates(ctx, s)
			if _, isMismatch := errors.AsType[states.Mismatch](other); !isMismatch {
				continue
			} else if errors.Is(states.UnlessRenamed(ctx, t, s, other), runner.ErrRepaired) {
				return runChecksWithStates(ctx, t, run, need)
			}
			break
		}
	}
	return all.Sorted(), nil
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
