package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/lists"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/checks"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
	"github.com/tfhatch/tfhatch/steps/options"
)

// The steps of a run, and what each waits for.

// firstSteps are those of every run, which the read step can already add.
func firstSteps(run *tfroot.Run) []runner.Step {
	check := runStep(run.Board, schedule.CheckID, "Check tools and access", check, schedule.ReadID)
	verify := runStep(run.Board, schedule.VerifyID, "Verify", verify, schedule.ApplyID)
	if run.HasUnits() {
		verify.Needs = []string{schedule.CheckID}
		return []runner.Step{check, verify}
	}
	return slices.Concat([]runner.Step{check}, terraformSteps(run.Main, schedule.CheckID), []runner.Step{verify})
}

func terraformSteps(s *tfroot.Session, after string) []runner.Step {
	return []runner.Step{
		cloudStep(s, schedule.BucketID, "State bucket", rereading(createBucket), after),
		rootStep(s, schedule.InitID, "Initialise", rereading(initialise), s.ID(schedule.BucketID)),
		rootStep(s, schedule.InfraID, "Infrastructure", rereading(applyInfrastructure), s.ID(schedule.InitID)),
		rootStep(s, schedule.ApplyID, "Full apply", applyAll, s.ID(schedule.InfraID)),
	}
}

// laterSteps are those that depend on the settings, and so are added once these are approved.
func laterSteps(run *tfroot.Run, offersMove bool) []runner.Step {
	var steps []runner.Step
	run.NoteWaits()
	for i, s := range run.Sessions {
		if s.IsUnit() {
			for _, step := range unitSteps(s) {
				steps = append(steps, before(step, schedule.VerifyID))
			}
		} else if !s.IsMain {
			// next is the first step, of those that are there from the start, that waits for all of this root.
			after, next := schedule.CheckID, schedule.VerifyID
			if i > 0 {
				after = run.Sessions[i-1].ID(schedule.ApplyID)
			}
			if i < slices.Index(run.Sessions, run.Main) {
				next = schedule.BucketID
			}
			for _, step := range terraformSteps(s, after) {
				steps = append(steps, before(step, next))
			}
		}
	}
	steps = append(steps, externalSteps(run)...)
	for _, s := range run.Sessions {
		if len(checks.DisabledAPIs(s)) > 0 {
			steps = append(steps, before(cloudStep(s, schedule.APIsID, "Enable APIs", enableAPIs, schedule.CheckID), firstChangeIDs(s)...))
		}
		steps = append(append(steps, importSteps(s)...), imageSteps(s, s.Images)...)
	}
	if offersMove {
		steps = append(steps, rootStep(run.Main, schedule.MoveStateID, "Move the state", moveState, schedule.VerifyID))
	}
	return steps
}

// inShownOrder lists an environment's steps in the order in which they will mostly run.
func inShownOrder(run *tfroot.Run, steps []runner.Step) []runner.Step {
	if !run.HasUnits() {
		return steps
	}
	steps, _ = schedule.InOrder(schedule.CheckID, steps) // the check has passed that
	for i, step := range steps {
		steps[i] = before(step, schedule.VerifyID) // the rest is among its needs by now
	}
	return steps
}

// firstChangeIDs are the steps with which the root begins to change the cloud.
func firstChangeIDs(s *tfroot.Session) []string {
	if s.IsUnit() {
		return []string{bucketStepID(checks.BucketOwner(s)), s.ID(schedule.InfraID), s.ID(schedule.ApplyID)}
	}
	return []string{s.ID(schedule.BucketID)}
}

func importSteps(s *tfroot.Session) []runner.Step {
	if s.IsUnit() || !ownsItsStore(s) {
		return nil
	}
	title := "Import the bucket"
	if s.Module.StateBucket == nil {
		title = "Import the lock table"
	}
	return []runner.Step{before(rootStep(s, schedule.ImportID, title, importBucket, s.ID(schedule.InitID)), s.ID(schedule.InfraID))}
}

// imageSteps leaves out the images that a root before this one pushes.
func imageSteps(s *tfroot.Session, found []*images.Image) []runner.Step {
	var steps []runner.Step
	for _, img := range lists.Filter(found, s.Owns) {
		buildStep := imageStep(s, img, img.BuildID(), "Build "+img.Key, build, schedule.CheckID)
		buildStep.Pool = runner.Pool{Name: "builds", Size: cmp.Or(s.Run.Opts.BuildJobs, options.DefaultBuildJobs)}
		buildStep.Awaits = "another build to end"
		next := waitersFor(s, img)
		steps = append(steps, before(buildStep, next...), before(pushStep(s, img), next...))
	}
	if slices.ContainsFunc(found, func(img *images.Image) bool { return img.Placeholder != "" }) {
		next := schedule.VerifyID
		if i := slices.Index(s.Run.Sessions, s) + 1; i < len(s.Run.Sessions) && !s.IsUnit() {
			next = s.Run.Sessions[i].ID(schedule.BucketID)
		}
		steps = append(steps, before(rootStep(s, schedule.RolloutID, "Replace the placeholder", replacePlaceholders, s.ID(schedule.ApplyID)), next))
	}
	return steps
}

func pushStep(s *tfroot.Session, img *images.Image) runner.Step {
	step := imageStep(s, img, img.PushID(), "Push "+img.Key, pushImage, img.BuildID())
	step.Awaits = "its repository"
	if p := s.Run.PushOf(img); !s.IsUnit() && !img.IsExternal && !p.IsHeld {
		step.Needs = append(step.Needs, s.ID(schedule.InfraID))
	} else {
		step.When = s.Run.Graph().MayPush(p)
	}
	return step
}

// waitersFor lists the steps that are known to wait for an image.
func waitersFor(s *tfroot.Session, img *images.Image) (ids []string) {
	if !img.IsExternal {
		ids = append(ids, s.ID(schedule.ApplyID))
	}
	for _, ext := range s.Run.ExternalSteps {
		if ext.Command != nil && len(s.Run.Sessions) == 1 && !s.Run.PushOf(img).IsHeld {
			ids = append(ids, ext.ID)
		}
	}
	for _, service := range s.Run.Services() {
		switch {
		case !slices.ContainsFunc(service.Specs, img.SameAs):
		case service.By == "":
			ids = append(ids, service.ID())
		default:
			ids = append(ids, service.ByRoot.ID(schedule.ApplyID))
		}
	}
	if len(ids) == 0 {
		return []string{schedule.VerifyID}
	}
	return ids
}

func externalSteps(run *tfroot.Run) (steps []runner.Step) {
	after := schedule.CheckID
	for i, ext := range run.ExternalSteps {
		if !ext.IsStep() {
			continue
		}
		later := lists.Map(run.ExternalSteps[i:], func(ext *discover.ExternalStep) string { return ext.ID })
		own := stepsOf(run, ext)
		own[0].Needs, own[0].When, own[0].Awaits = append(own[0].Needs, after), run.Graph().MayPass(later), "what it uses"
		next := []string{schedule.VerifyID}
		for _, s := range run.Sessions {
			if s.AwaitsStep(func(ext *discover.ExternalStep) bool { return ext.IsStep() && slices.Contains(later, ext.ID) }) {
				next = append(next, s.ID(schedule.ApplyID))
			}
		}
		for _, step := range own {
			steps = append(steps, before(step, next...))
		}
		after = ext.ID
	}
	return steps
}

// stepsOf ends with the step that has the external step's ID.
func stepsOf(run *tfroot.Run, ext *discover.ExternalStep) []runner.Step {
	service := run.ServiceOf(ext)
	if service == nil {
		// A command gets the outputs of every root, for which it may have to run their Terraform.
		return []runner.Step{runStep(run.Board, ext.ID, ext.Title(), func(ctx context.Context, t *runner.Task, run *tfroot.Run) (runner.Outcome, error) {
			return runCommand(ctx, t, run, ext.Command)
		})}
	}
	find := func(s *tfroot.Session) *tfroot.Service { return s.Run.ServiceOf(ext) }
	last := sessionStep(service.Session, only(service.Home), ext.ID, ext.Title(), on(find, deploy))
	if service.IsRead() {
		return []runner.Step{last}
	}
	first := sessionStep(service.Session, only(service.Home), "render:"+service.Key, "Render "+run.Shown(service.Path), on(find, render))
	last.Needs = []string{first.ID}
	return []runner.Step{first, last}
}

// checkStepsCanRun finds, before anything is created, the steps that could never start.
func checkStepsCanRun(run *tfroot.Run) error {
	var steps []runner.Step
	if !run.HasUnits() && len(run.ExternalSteps) == 0 {
		return nil
	} else if !run.HasUnits() {
		steps = terraformSteps(run.Main, schedule.CheckID)
	}
	_, err := schedule.InOrder(schedule.CheckID, append(steps, laterSteps(run, false)...))
	return err
}

func before(step runner.Step, next ...string) runner.Step {
	step.Before = next
	return step
}
