package steps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/ask"
	"github.com/tfhatch/tfhatch/steps/internal/describe"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// The steps and the units, as inspect lists them.

// plannedSteps leaves out the steps that this root is sure to skip. A unit's are among its environment's.
func plannedSteps(s *tfroot.Session) []PlannedStep {
	if s.IsUnit() {
		return []PlannedStep{}
	}
	s.Run.NoteWaits()
	fixed, list := terraformSteps(s, schedule.CheckID), imageSteps(s, s.Images)
	waits := len(s.Module.Deferred)+len(s.Order.Waits().Steps) > 0
	var steps []runner.Step
	if s.HasStore() {
		steps = append(steps, fixed[0])
	}
	steps = append(append(steps, fixed[1]), importSteps(s)...)
	if waits && len(s.Module.Targets) > 0 {
		steps = append(steps, fixed[2])
	}
	rollout := len(list)
	if slices.ContainsFunc(s.Module.Images, func(spec project.Image) bool { return spec.Placeholder != "" }) {
		rollout--
	}
	var early, late []runner.Step // the gates before the full apply, and after it
	for _, g := range slices.Backward(s.Run.ExternalSteps) {
		switch {
		case !g.IsStep() || !s.IsMain:
		case len(early) > 0 || slices.Contains(s.Module.Gates, g.ID):
			early = append(stepsOf(s.Run, g), early...)
		default:
			late = append(stepsOf(s.Run, g), late...)
		}
	}
	if !waits && slices.ContainsFunc(s.Images, func(img *images.Image) bool { return img.IsExternal }) {
		steps = slices.Concat(steps, fixed[3:], list, late)
	} else {
		steps = slices.Concat(steps, list[:rollout], early, fixed[3:], list[rollout:], late)
	}
	if s.MayDeploy() {
		steps = append(steps, runner.Step{ID: schedule.VerifyID, Title: "Verify"})
	}
	var planned []PlannedStep
	for _, step := range steps {
		planned = append(planned, PlannedStep{step.ID, strings.TrimPrefix(step.Title, s.Titled(""))})
	}
	return planned
}

// plannedUnitSteps lists an environment's steps in an order in which they could run.
func (i *inspector) plannedUnitSteps() (planned []PlannedStep) {
	ordered, _ := schedule.InOrder(schedule.CheckID, laterSteps(i.run, false)) // a circle is listed among the problems
	for _, step := range ordered {
		planned = append(planned, PlannedStep{step.ID, step.Title})
	}
	return append(planned, PlannedStep{schedule.VerifyID, "Verify"})
}

// inspectEnvironment lists a Terragrunt environment as one root, with its units within it.
func (i *inspector) inspectEnvironment() {
	root := inspected(i.run.Main)
	root.Path, root.Backend.Key, root.Backend.Prefix, root.Steps = i.run.Shown(i.run.RootDir()), nil, nil, i.plannedUnitSteps()
	root.Needs, root.Variables, root.MissingVariables, root.FilledVariables, root.UnreadModules = []string{}, []InspectedVariable{}, []string{}, []string{}, []string{}
	i.sections = append(i.sections, runner.Section{Title: "Root " + root.Path + ", with Terragrunt", Facts: describe.CloudFacts(i.run.Main.Root)})

	for _, s := range i.run.Sessions {
		if held := slices.IndexFunc(s.Upstream, func(earlier *discover.Root) bool { return i.run.Of(earlier).Order.WaitsFor(schedule.AnyStep) }); held >= 0 {
			i.run.Update(func(p *discover.Project) {
				waiting := new(*s.Module)
				waiting.WaitWhole("is in a unit that comes after " + s.Upstream[held].UnitName())
				p.RootIn(s.Dir).Module = waiting
			})
		}
		unit := inspected(s)
		root.Units, i.seen = append(root.Units, unit), append(i.seen, s.Root)
		root.MissingVariables, root.FilledVariables = append(root.MissingVariables, unit.MissingVariables...), append(root.FilledVariables, unit.FilledVariables...)
		facts := []runner.Fact{describe.StateFact(s.Root)}
		if s.Module.Unit.Unsettled {
			facts[0].Source += "; complete only once a deploy has signed in, or had Terragrunt render it"
		}
		if s.Module.Unit.SourceUnread {
			facts = append(facts, runner.Fact{Label: "Not read", Value: s.Module.Unit.Source, Source: "remote; read after init"})
		}
		for _, address := range unit.UnreadModules {
			root.UnreadModules = append(root.UnreadModules, shownAddress(s, address))
			facts = append(facts, runner.Fact{Label: "Not read", Value: address, Source: "remote; read after init"})
		}
		if summary := describe.VariableSummary(s.Root); summary != "" {
			facts = append(facts, runner.Fact{Label: "Variables", Value: summary})
		}
		title := strings.TrimSuffix("Unit "+s.UnitName()+" ("+cmp.Or(describe.WhyInRun(s.Root), "first")+")", " (first)")
		i.sections = append(i.sections, runner.Section{Title: title, Facts: append(facts, describe.WorkloadFacts(s.Root)...)})
		i.inspectImages(s)
		i.inspectDeferred(s)
		i.problem(ask.OpenQuestions(s.Root)...)
		i.warnOf(s)
	}
	for _, names := range []*[]string{&root.MissingVariables, &root.FilledVariables} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	i.result.Roots = append(i.result.Roots, root)
	i.listSteps(root)
}
