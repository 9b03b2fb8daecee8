package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/options"
)

// The steps of a run, and what each waits for.

// firstSteps are those of every run, which the read step can already add.
func firstSteps(u *up) []runner.Step {
	check := runStep(u, checkID, "Check tools and access", with(u, check), readID)
	verify := runStep(u, verifyID, "Verify", u.inTurn(with(u, verify)), applyID)
	if u.hasUnits() {
		verify.Needs = []string{checkID}
		return []runner.Step{check, verify}
	}
	return slices.Concat([]runner.Step{check}, terraformSteps(u.main, checkID), []runner.Step{verify})
}

func terraformSteps(s *stack, after string) []runner.Step {
	return []runner.Step{
		rootStep(s, bucketID, "State bucket", rereading(createBucket), after),
		rootStep(s, initID, "Initialise", rereading(initialise), s.id(bucketID)),
		rootStep(s, infraID, "Infrastructure", rereading(applyInfrastructure), s.id(initID)),
		rootStep(s, applyID, "Full apply", applyAll, s.id(infraID)),
	}
}

// laterSteps are those that depend on the settings, and so are added once these are approved.
func laterSteps(u *up, offersMove bool) []runner.Step {
	var steps []runner.Step
	for i, s := range u.stacks {
		s.noteWaits()
		if s.isUnit() {
			for _, step := range unitSteps(s) {
				steps = append(steps, before(step, verifyID))
			}
		} else if !s.isMain {
			after := checkID
			if i > 0 {
				after = u.stacks[i-1].id(applyID)
			}
			for _, step := range terraformSteps(s, after) {
				steps = append(steps, before(step, nextID(s)))
			}
		}
	}
	steps = append(steps, gateSteps(u)...)
	for _, s := range u.stacks {
		if len(disabledAPIs(s)) > 0 {
			steps = append(steps, before(rootStep(s, apisID, "Enable APIs", enableAPIs, checkID), firstChangeIDs(s)...))
		}
		steps = append(append(steps, importSteps(s)...), imageSteps(s, s.images)...)
	}
	if offersMove {
		steps = append(steps, rootStep(u.main, moveStateID, "Move the state", moveState, verifyID))
	}
	return steps
}

// inShownOrder lists an environment's steps in the order in which they will mostly run.
func inShownOrder(u *up, steps []runner.Step) []runner.Step {
	if !u.hasUnits() {
		return steps
	}
	steps, _ = inOrder(checkID, steps) // the check has passed that
	for i, step := range steps {
		steps[i] = before(step, verifyID) // the rest is among its needs by now
	}
	return steps
}

// nextID is the first step, of those that are there from the start, that waits for all of this root.
func nextID(s *stack) string {
	if slices.Index(s.run.stacks, s) < slices.Index(s.run.stacks, s.run.main) {
		return bucketID
	}
	return verifyID
}

// firstChangeIDs are the steps with which the root begins to change the cloud.
func firstChangeIDs(s *stack) []string {
	if s.isUnit() {
		owner := bucketOwner(s)
		return []string{bucketStepID(owner), s.id(infraID), s.id(applyID)}
	}
	return []string{s.id(bucketID)}
}

func importSteps(s *stack) []runner.Step {
	if s.isUnit() || !ownsItsStore(s) {
		return nil
	}
	title := "Import the bucket"
	if s.module.StateBucket == nil {
		title = "Import the lock table"
	}
	return []runner.Step{before(rootStep(s, importID, title, importBucket, s.id(initID)), s.id(infraID))}
}

func imageSteps(s *stack, images []*image) []runner.Step {
	var steps []runner.Step
	for _, img := range images {
		if !s.owns(img) {
			continue // a root before this one has pushed it
		}
		build := func(ctx context.Context, t *runner.Task) (runner.Outcome, error) { return build(ctx, t, s, img) }
		buildStep := explainedStep(func() *stack { return s }, img.buildID(), "Build "+img.key, build, []string{checkID})
		buildStep.Pool = runner.Pool{Name: "builds", Size: cmp.Or(s.run.opts.BuildJobs, options.DefaultBuildJobs)}
		buildStep.Awaits = "another build to end"
		next := waitersFor(s, img)
		steps = append(steps, before(buildStep, next...), before(pushStep(s, img), next...))
	}
	if slices.ContainsFunc(images, func(img *image) bool { return img.Placeholder != "" }) {
		next := verifyID
		if i := slices.Index(s.run.stacks, s) + 1; i < len(s.run.stacks) && !s.isUnit() {
			next = s.run.stacks[i].id(bucketID)
		}
		steps = append(steps, before(rootStep(s, rolloutID, "Replace the placeholder", replacePlaceholders, s.id(applyID)), next))
	}
	return steps
}

func pushStep(s *stack, img *image) runner.Step {
	push := func(ctx context.Context, t *runner.Task) (runner.Outcome, error) { return pushImage(ctx, t, s, img) }
	step := explainedStep(func() *stack { return s }, img.pushID(), "Push "+img.key, push, []string{img.buildID()})
	step.Awaits = "its repository"
	if p := s.run.pushOf(img); !s.isUnit() && !img.outside && !p.isHeld {
		step.Needs = append(step.Needs, s.id(infraID))
	} else {
		step.When = s.run.graph().mayPush(p)
	}
	return step
}

// waitersFor lists the steps that are known to wait for an image.
func waitersFor(s *stack, img *image) (ids []string) {
	if !img.outside {
		ids = append(ids, s.id(applyID))
	}
	for _, g := range s.run.gates {
		if g.command != nil && len(s.run.stacks) == 1 && !s.run.pushOf(img).isHeld {
			ids = append(ids, g.id)
		}
	}
	for _, d := range s.run.deployers() {
		switch {
		case !slices.ContainsFunc(d.specs, img.SameAs):
		case d.by == "":
			ids = append(ids, d.id())
		default:
			ids = append(ids, d.byRoot.id(applyID))
		}
	}
	if len(ids) == 0 {
		return []string{verifyID}
	}
	return ids
}

func before(step runner.Step, next ...string) runner.Step {
	step.Before = next
	return step
}

// stepsOf ends with the step that has the gate's ID.
func stepsOf(u *up, g *gate) []runner.Step {
	d := u.serviceOf(g)
	if d == nil {
		run := func(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
			return runCommand(ctx, t, u, g.command)
		}
		return []runner.Step{runStep(u, g.id, g.title(), u.inTurn(run))}
	}
	if d.isRead() {
		return []runner.Step{runStep(u, g.id, g.title(), u.inTurn(with(d, deploy)))}
	}
	render := runStep(u, "render:"+d.key, "Render "+u.Shown(d.Path), u.inTurn(with(d, renderStep)))
	return []runner.Step{render, runStep(u, g.id, g.title(), u.inTurn(with(d, deploy)), render.ID)}
}

func gateSteps(u *up) (steps []runner.Step) {
	after := checkID
	for i, g := range u.gates {
		if !g.isStep() {
			continue
		}
		var later []string
		for _, g := range u.gates[i:] {
			later = append(later, g.id)
		}
		own := stepsOf(u, g)
		own[0].Needs, own[0].When, own[0].Awaits = append(own[0].Needs, after), u.graph().mayPass(later), "what it uses"
		next := []string{verifyID}
		for _, s := range u.stacks {
			if slices.ContainsFunc(u.gates[i:], func(g *gate) bool { return g.isStep() && slices.Contains(s.module.Gates, g.id) }) {
				next = append(next, s.id(applyID))
			}
		}
		for _, step := range own {
			steps = append(steps, before(step, next...))
		}
		after = g.id
	}
	return steps
}

// checkStepsCanRun finds, before anything is created, the steps that could never start.
func checkStepsCanRun(u *up) error {
	var steps []runner.Step
	if !u.hasUnits() && len(u.gates) == 0 {
		return nil
	} else if !u.hasUnits() {
		steps = terraformSteps(u.main, checkID)
	}
	_, err := inOrder(checkID, append(steps, laterSteps(u, false)...))
	return err
}
