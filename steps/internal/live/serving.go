package live

import (
	"context"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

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
			if img == nil || (strings.Contains(ref, "@") && len(img.Variables) == 0) {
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
