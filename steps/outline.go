package steps

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// The steps and the units, as inspect lists them.

// plannedSteps leaves out the steps that this root is sure to skip. A unit's are among its environment's.
func plannedSteps(s *stack) []PlannedStep {
	if s.isUnit() {
		return []PlannedStep{}
	}
	s.noteWaits()
	fixed, images := terraformSteps(s, checkID), imageSteps(s, s.images)
	waits := len(s.module.Deferred)+len(s.order.waits().steps) > 0
	var steps []runner.Step
	if s.hasStore() {
		steps = append(steps, fixed[0])
	}
	steps = append(append(steps, fixed[1]), importSteps(s)...)
	if waits && len(s.module.Targets) > 0 {
		steps = append(steps, fixed[2])
	}
	rollout := len(images)
	if slices.ContainsFunc(s.module.Images, func(spec project.Image) bool { return spec.Placeholder != "" }) {
		rollout--
	}
	var early, late []runner.Step // the gates before the full apply, and after it
	for _, g := range slices.Backward(s.run.gates) {
		switch {
		case !g.isStep() || !s.isMain:
		case len(early) > 0 || slices.Contains(s.module.Gates, g.id):
			early = append(stepsOf(s.run, g), early...)
		default:
			late = append(stepsOf(s.run, g), late...)
		}
	}
	if !waits && slices.ContainsFunc(s.images, func(img *image) bool { return img.outside }) {
		steps = slices.Concat(steps, fixed[3:], images, late)
	} else {
		steps = slices.Concat(steps, images[:rollout], early, fixed[3:], images[rollout:], late)
	}
	if s.mayDeploy() {
		steps = append(steps, runner.Step{ID: verifyID, Title: "Verify"})
	}
	var planned []PlannedStep
	for _, step := range steps {
		planned = append(planned, PlannedStep{step.ID, strings.TrimPrefix(step.Title, s.titled(""))})
	}
	return planned
}

// plannedUnitSteps lists an environment's steps in an order in which they could run.
func (i *inspector) plannedUnitSteps() (planned []PlannedStep) {
	ordered, _ := inOrder(checkID, laterSteps(i.run, false)) // a circle is listed among the problems
	for _, step := range ordered {
		planned = append(planned, PlannedStep{step.ID, step.Title})
	}
	return append(planned, PlannedStep{verifyID, "Verify"})
}

// inspectEnvironment lists a Terragrunt environment as one root, with its units within it.
func (i *inspector) inspectEnvironment() {
	root := inspected(i.run.main)
	root.Path, root.Backend.Key, root.Backend.Prefix, root.Steps = i.run.Shown(i.run.rootDir()), nil, nil, i.plannedUnitSteps()
	root.Needs, root.Variables, root.MissingVariables, root.FilledVariables, root.UnreadModules = []string{}, []InspectedVariable{}, []string{}, []string{}, []string{}
	i.sections = append(i.sections, runner.Section{Title: "Root " + root.Path + ", with Terragrunt", Facts: cloudFacts(i.run.main.root0)})

	for _, s := range i.run.stacks {
		if held := slices.IndexFunc(s.upstream, func(earlier *root0) bool { return i.run.of(earlier).order.waitsFor(anyStep) }); held >= 0 {
			s.module.WaitWhole("is in a unit that comes after " + s.upstream[held].unitName())
		}
		unit := inspected(s)
		root.Units, i.seen = append(root.Units, unit), append(i.seen, s.root0)
		root.MissingVariables, root.FilledVariables = append(root.MissingVariables, unit.MissingVariables...), append(root.FilledVariables, unit.FilledVariables...)
		facts := []runner.Fact{stateFact(s.root0)}
		if s.module.Unit.Unsettled {
			facts[0].Source += "; complete only once a deploy has signed in, or had Terragrunt render it"
		}
		if s.module.Unit.SourceUnread {
			facts = append(facts, runner.Fact{Label: "Not read", Value: s.module.Unit.Source, Source: "remote; read after init"})
		}
		for _, address := range unit.UnreadModules {
			root.UnreadModules = append(root.UnreadModules, shownAddress(s, address))
			facts = append(facts, runner.Fact{Label: "Not read", Value: address, Source: "remote; read after init"})
		}
		if summary := variableSummary(s.root0); summary != "" {
			facts = append(facts, runner.Fact{Label: "Variables", Value: summary})
		}
		title := strings.TrimSuffix("Unit "+s.unitName()+" ("+cmp.Or(whyInRun(s.root0), "first")+")", " (first)")
		i.sections = append(i.sections, runner.Section{Title: title, Facts: append(facts, workloadFacts(s.root0)...)})
		i.inspectImages(s)
		i.inspectDeferred(s)
		i.problem(openQuestions(s.root0)...)
		i.problem(cautions(s)...)
	}
	for _, names := range []*[]string{&root.MissingVariables, &root.FilledVariables} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	i.result.Roots = append(i.result.Roots, root)
	i.listSteps(root)
}
