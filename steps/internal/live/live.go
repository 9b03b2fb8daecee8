// Package live reads from the cloud what serves, and decides whether a run carries on an earlier one.
package live

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/imageref"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// IsLive reports whether the project is past its first deploy: every workload
// has served. Once a run is under way, what held at its start holds until it has finished.
func IsLive(ctx context.Context, s *tfroot.Session, state terraform.State) (bool, error) {
	// No other unit may begin between the two looks at whether this one has.
	err := s.Run.Exclusively(func() error { return noteIfLive(ctx, s, state) })
	return s.Approvals.Live, err
}

func noteIfLive(ctx context.Context, s *tfroot.Session, state terraform.State) (err error) {
	if !s.Unfinished() {
		s.Approvals.Live, err = hasAllServed(ctx, s, state)
	}
	return err
}

func hasAllServed(ctx context.Context, s *tfroot.Session, state terraform.State) (bool, error) {
	switch {
	case s.IsUnit() && !slices.ContainsFunc(s.Run.Sessions, func(other *tfroot.Session) bool { return other.Observed.StateErr != nil }):
		return unitsAreLive(ctx, s.Run)
	case len(state.Resources) == 0 && s.IsUnit():
		return ServesWithoutState(ctx, s), nil
	case len(state.Resources) == 0 && slices.Index(s.Run.Sessions, s) > slices.Index(s.Run.Sessions, s.Run.Main):
		// Its state may only be on somebody else's machine.
		err := noteIfLive(ctx, s.Run.Main, s.Run.Main.State)
		return s.Run.Main.Approvals.Live, err
	case len(state.Resources) == 0:
		return ServesWithoutState(ctx, s), nil
	}
	deployed, err := s.WorkloadsIn(state)
	if err != nil {
		return false, err
	}
	return allHaveServed(ctx, s, deployed)
}

// allHaveServed takes the root's recorded workloads. They are counted, not matched by address,
// so that renaming a service does not end its protection.
func allHaveServed(ctx context.Context, s *tfroot.Session, recorded []project.Workload) (bool, error) {
	if len(recorded) < len(s.Module.Workloads) {
		return false, nil
	}
	for _, w := range slices.Concat(recorded, s.ExternalWorkloads()) {
		if status, err := s.Account.Status(ctx, w); err != nil || !status.Served {
			return false, err
		}
	}
	return true, nil
}

// unitsAreLive judges an environment as a whole, by the states that the check has read.
// Without workloads, it is live once every unit has been applied.
func unitsAreLive(ctx context.Context, run *tfroot.Run) (bool, error) {
	hasWorkloads, allApplied := false, true
	for _, s := range run.Sessions {
		if s.IsOutside {
			continue
		}
		workloads, err := s.WorkloadsIn(s.Observed.State.State)
		if len(s.Observed.State.Resources) == 0 {
			workloads = slices.DeleteFunc(s.NamedWorkloads(), discover.IsExternalWorkload)
		}
		if err != nil || s.Unfinished() {
			return false, err
		}
		if served, err := allHaveServed(ctx, s, workloads); !served {
			return false, err
		}
		hasWorkloads, allApplied = hasWorkloads || len(workloads)+len(s.ExternalWorkloads()) > 0, allApplied && s.Observed.State.HasContent
	}
	return hasWorkloads || allApplied, nil
}

// IsGuardedNow reports whether anything served before the run, for a step outside Terraform, which may touch all of it.
func IsGuardedNow(ctx context.Context, t *runner.Task, s *tfroot.Session) (bool, error) {
	if s.Observed.StateErr == nil || slices.ContainsFunc(s.Run.Sessions, (*tfroot.Session).Unfinished) {
		return s.Approvals.Live || s.Observed.Guarded || (s.Observed.Live && s.Observed.StateErr == nil), nil
	}
	state, err := s.StoredState(ctx, t)
	if err != nil {
		return false, err
	}
	NoteWhatServes(ctx, s, state)
	live, err := IsLive(ctx, s, state)
	return live || s.Observed.Guarded, err
}

// ServesWithoutState holds for a project that was deployed from another state than this run sees.
func ServesWithoutState(ctx context.Context, s *tfroot.Session) bool {
	named := s.NamedWorkloads()
	return len(named) > 0 && !slices.ContainsFunc(named, func(w project.Workload) bool {
		status, _ := s.Account.Status(ctx, w)
		return !status.Served
	})
}

// DeliverIfLive gives a newcomer the URL even if the run ends early, for want of a role or at a colleague's changes.
func DeliverIfLive(ctx context.Context, t *runner.Task, run *tfroot.Run) {
	var result runner.Result
	for _, s := range run.Sessions {
		if (!s.Observed.Live && !s.Observed.Guarded) || s.IsLeftAsItIs {
			continue
		}
		for _, w := range OwnServingIn(ctx, s, s.Observed.State.State) {
			if slices.ContainsFunc(s.NamedWorkloads(), func(named project.Workload) bool { return named.Address == w.Address && !named.Is(w) }) {
				continue // the state is of another project or environment
			}
			if status, _ := s.Account.Status(ctx, w); status.Ready && status.Served {
				serving := DescribeWorkload(ctx, t, s, w, status)
				serving.Images, _ = s.Account.Images(ctx, w)
				serving.Placeholder = slices.ContainsFunc(serving.Images, project.IsPlaceholder)
				result.Workloads = append(result.Workloads, serving)
				t.Found(runner.Fact{Label: "Deployed", Value: cmp.Or(status.URL, w.Name), Source: w.Name + " is already deployed"})
			}
		}
	}
	result.Notes = append(result.Notes, run.SummaryNotes...)
	t.Deliver(result)
}

// IsProtected reports whether a workload that has served is anything but this checkout's own unfinished work.
func IsProtected(s *tfroot.Session, w project.Workload) bool {
	return !s.Unfinished() || (s.Observed.Guarded && !slices.Contains(s.Approvals.Created, w.Address))
}

// What serves is read from the cloud. The state and the files only say where to look.

// ServingIn lists the workloads of a state or of the files that have served.
// A unit's changes can harm those of the other units, so these are listed too.
func ServingIn(ctx context.Context, s *tfroot.Session, state terraform.State) []project.Workload {
	serving := OwnServingIn(ctx, s, state)
	for _, other := range s.Run.Sessions {
		if s.IsUnit() && other != s && !other.IsOutside {
			serving = append(serving, OwnServingIn(ctx, other, other.Observed.State.State)...)
		}
	}
	return serving
}

// OwnServingIn gives each the images that the cloud says it runs. One that the state records counts on unknown too.
func OwnServingIn(ctx context.Context, s *tfroot.Session, state terraform.State) (serving []project.Workload) {
	recorded, _ := s.WorkloadsIn(state)
	recorded = append(recorded, s.ExternalWorkloads()...)
	for i, w := range slices.Concat(recorded, s.NamedWorkloads()) {
		isRecorded := i < len(recorded)
		if !isRecorded && slices.ContainsFunc(recorded, func(other project.Workload) bool { return other.Is(w) }) {
			continue
		}
		status, err := s.Account.Status(ctx, w)
		if !status.Served && (err == nil || !isRecorded) {
			continue
		}
		if images, _ := s.Account.Images(ctx, w); len(images) > 0 {
			w.Images = images
		} else if !isRecorded {
			continue
		}
		serving = append(serving, w)
	}
	return serving
}

// NoteWhatServes comes before a deploy begins. A placeholder that this checkout has left is its own only until it is replaced.
func NoteWhatServes(ctx context.Context, s *tfroot.Session, state terraform.State) {
	serving := ServingIn(ctx, s, state)
	// Where nothing serves, a unit that has been applied is the live thing, also beside a new one.
	s.Observed.Guarded = len(serving) > 0 || (s.IsUnit() && len(s.Observed.State.Resources) > 0 && !MayHaveWorkloads(s.Run))
	s.Approvals.Created = slices.DeleteFunc(slices.Clone(s.Approvals.Created), func(address string) bool {
		return slices.ContainsFunc(serving, func(w project.Workload) bool {
			return w.Address == address && !slices.ContainsFunc(w.Images, project.IsPlaceholder)
		})
	})
}

// servesUnclaimed reports whether a workload serves that an unfinished deploy has neither found nor made.
// Where only Terraform can read the state, nothing else shows that somebody has finished the job.
func servesUnclaimed(ctx context.Context, s *tfroot.Session) bool {
	note, approvals := runner.Peek[tfroot.RunNote](s.Scope(), schedule.CheckID), runner.Peek[tfroot.ApprovalsNote](s.Scope(), tfroot.ApprovalsID)
	return slices.ContainsFunc(OwnServingIn(ctx, s, s.Observed.State.State), func(w project.Workload) bool {
		status, _ := s.Account.Status(ctx, w)
		runsOwnPush := s.Observed.StateErr == nil && slices.ContainsFunc(s.ImagesOf(w), func(img *images.Image) bool {
			pushed := runner.Peek[images.PushNote](img.Owner.Scope(), img.PushID())
			return !pushed.Verified && slices.Contains(img.Digests, pushed.Digest) && !RunsOther(status, img)
		})
		return status.Served && !discover.IsExternalWorkload(w) && isUnclaimed(w.Address, note, approvals, runsOwnPush)
	})
}

// isUnclaimed takes a workload that serves. The first release did not note what it made, and cleared
// Guarded at any approval, so in its checkpoint only a push that was never verified tells a first deploy.
func isUnclaimed(address string, run tfroot.RunNote, approvals tfroot.ApprovalsNote, runsOwnPush bool) bool {
	isFirstDeploy := !run.At.IsZero() && !run.Finished && !run.Guarded && !approvals.Live
	return isFirstDeploy && !runsOwnPush && !slices.Contains(approvals.Created, address)
}

// runsOthersImage reports whether somebody has deployed an image past Terraform, as a pipeline does, which leaves the state as it was.
func runsOthersImage(ctx context.Context, s *tfroot.Session) bool {
	recorded, _ := s.WorkloadsIn(s.Observed.State.State)
	for _, w := range OwnServingIn(ctx, s, s.Observed.State.State) {
		var expected []string
		for _, known := range slices.Concat(recorded, s.Module.Workloads, s.ExternalWorkloads()) {
			if known.Address == w.Address {
				expected = append(expected, known.Images...)
			}
		}
		isKnown := len(expected) > 0 && (!slices.Contains(expected, "") || slices.ContainsFunc(recorded, func(r project.Workload) bool { return r.Address == w.Address }))
		for _, ref := range w.Images {
			img := s.ImageOf(ref)
			if img == nil || (imageref.Split(ref).Digest != "" && len(img.Variables) == 0) {
				if isKnown && ref != "" && !slices.Contains(expected, ref) && !project.IsPlaceholder(ref) {
					return true
				}
				continue
			}
			// The same tag may have been pushed again.
			pushed := runner.Peek[images.PushNote](img.Owner.Scope(), img.PushID())
			if status, _ := s.Account.Status(ctx, w); pushed.Digest != "" && !pushed.Verified && img.Digests != nil && pushed.Digest != img.Digests[0] && !RunsOther(status, img) {
				return true
			}
		}
	}
	return false
}

// RunsOther reports whether a service is known to run something else than the registry's image.
func RunsOther(status cloud.Status, img *images.Image) bool {
	return len(status.Digests) > 0 && !slices.ContainsFunc(status.Digests, func(digest string) bool { return slices.Contains(img.Digests, digest) })
}
