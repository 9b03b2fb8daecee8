package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// verify asks the cloud itself whether each workload is Ready on the intended image.
func verify(ctx context.Context, t *runner.Task, u *up) (runner.Outcome, error) {
	var result runner.Result
	leave := func(item runner.Failure) {
		preflight.WarnOf(t, item)
		result.Undone = append(result.Undone, item)
	}
	for _, s := range u.stacks {
		result.Undone = append(result.Undone, undone(s)...)
	}
	for _, s := range u.stacks {
		workloads, err := s.workloadsIn(s.state)
		if err != nil {
			return runner.Fail(err)
		}
		if s.isLeftAsItIs {
			continue
		}
		for _, w := range append(workloads, s.outsideWorkloads()...) {
			if s.account.Home().Excludes(w.Project) {
				leave(runner.Failure{ID: "not-verified", Summary: w.Name + " was not verified: it lies in account " + w.Project + ", and tfhatch signs in only as the default provider."})
				continue
			}
			verified, err := verifyWorkload(ctx, t, s, w, leave)
			if err != nil {
				return runner.Fail(s.addressed(err))
			}
			result.Workloads = append(result.Workloads, verified)
		}
		for _, img := range s.images {
			if s.owns(img) && !s.run.images.needsBuild(img.artifact) && !img.isFromThisSource && !img.awaitsRollout() && s.unfinished() && !s.seen.live && !s.seen.guarded {
				leave(runner.Failure{ID: "not-built", Summary: img.ref + " was already in the registry, so it was not built from this checkout.", Fix: "--rebuild builds it."})
			}
		}
		result.Notes = append(result.Notes, plainTerraformNotes(s)...)
		if s == u.main || s.isUnit() {
			result.Outputs = append(result.Outputs, outputs(s)...)
		}
	}
	if u.answers.unsaved {
		result.Notes = append(result.Notes, "Your answers were not saved, so the next run asks again.")
	}
	if u.main.backend.Type == "local" && !u.hasUnits() && !offersMove(u.main, t.CanAsk()) && u.main.stateReader == "" {
		note := "The state is on this machine only."
		if u.main.cloudKind() != project.Other {
			note += " To move it to a bucket, run again with --state-bucket NAME."
		}
		result.Notes = append(result.Notes, note)
	}

	for _, s := range u.stacks {
		dropUnclaimed(t, s)
		if err := finish(s); err != nil {
			return runner.Fail(err)
		}
	}
	result.AlreadyDeployed = len(result.Workloads) > 0 && !u.changed && !u.repaired.Load() && u.opts.StateBucket == ""
	result.Notes = append(result.Notes, u.notes...)
	t.Deliver(result)
	if len(result.Workloads) == 0 {
		return runner.Skip("this root has no " + workloadWord(u.main))
	}
	detail := prose.Count(len(result.Workloads), "workload") + " Ready"
	if slices.ContainsFunc(result.Workloads, func(w runner.Workload) bool { return w.Placeholder }) {
		detail += ", but a placeholder is still in place"
	}
	return runner.Did(detail)
}

// outputs are named after their unit, where there are units.
func outputs(s *stack) (list []runner.Output) {
	for _, output := range s.state.Outputs {
		if s.isUnit() {
			output.Name = s.unitName() + "." + output.Name
		}
		list = append(list, runner.Output{Name: output.Name, Value: output.Value, Sensitive: output.Sensitive})
	}
	return list
}

func workloadWord(s *stack) string {
	if s.isAppliedAsItIs() {
		return "workload that tfhatch can check"
	}
	return s.terms().AnyWorkload
}

// finish notes in the checkpoint that all has been seen running.
func finish(s *stack) error {
	s.run.changed = s.run.changed || s.checkpoint.Unfinished()
	for _, img := range s.images {
		if img.awaitsRollout() {
			note := img.pushed()
			note.Verified, s.run.changed = true, true
			if err := runner.Remember(img.checkpoint, img.pushID(), note); err != nil {
				return err
			}
		}
	}
	return s.end()
}

func verifyWorkload(ctx context.Context, t *runner.Task, s *stack, w project.Workload, leave func(runner.Failure)) (runner.Workload, error) {
	status, err := readyStatus(ctx, t, s, w)
	if err == nil {
		w, err = withRunningImages(ctx, s, w)
	}
	if err != nil {
		return runner.Workload{}, err
	}
	if status.Idle {
		leave(runner.Failure{ID: "not-verified", Summary: w.Name + " is set to run no task, so nothing shows that its image starts."})
	}
	verified := describeWorkload(ctx, t, s, w, status)
	if err := ctx.Err(); err != nil {
		return runner.Workload{}, err
	}

	for i, ref := range w.Images {
		if advice := placeholderAdvice(s, w, i); advice != "" {
			verified.Placeholder = true
			leave(runner.Failure{ID: "placeholder-kept", Summary: w.Name + " still runs the placeholder " + ref + ", not this project's code.", Fix: advice})
		}
	}
	if len(s.imagesOf(w))+len(s.module.SelfPushed) == 0 && !verified.Placeholder && !isOutsideWorkload(w) {
		leave(runner.Failure{ID: "not-built", Summary: w.Name + " runs " + strings.Join(w.Images, " and ") + ", which tfhatch did not build from this project."})
	}
	for _, ref := range w.Images {
		switch img := s.imageOf(ref); {
		case img == nil || !w.Kind.FetchesImage() || status.Idle: // only a service's revision names its digests
		case len(status.Digests) == 0:
			t.Warn("%s does not say which digest %s runs, so only the image's name was verified.", w.Kind.Host(), w.Name)
		case !runsOther(status, img):
			ref = img.ref + "@" + img.digests[0]
		case img.awaitsRollout():
			return runner.Workload{}, &runner.Failure{
				ID: "run-wrong-image", Summary: w.Name + " is Ready, but not on the image that was pushed.",
				Detail: fmt.Sprintf("pushed:  %s\nrunning: %s", img.digests[0], strings.Join(status.Digests, ", ")),
				Fix:    "Someone may be pushing the same tag. Run again with --rebuild.",
			}
		default:
			leave(runner.Failure{
				ID: "not-rolled-out", Summary: w.Name + " still runs an earlier build than the registry's " + img.ref + ". That one was not pushed from here, so it was not rolled out.",
			})
		}
		verified.Images = append(verified.Images, ref)
	}
	return verified, nil
}
