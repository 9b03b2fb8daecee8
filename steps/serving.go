package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
)

// What serves is read from the cloud. The state and the files only say where to look.

// servingIn lists the workloads of a state or of the files that have served.
// A unit's changes can harm those of the other units, so these are listed too.
func servingIn(ctx context.Context, s *stack, state terraform.State) []project.Workload {
	serving := ownServingIn(ctx, s, state)
	for _, other := range s.run.stacks {
		if s.isUnit() && other != s && !other.isOutside {
			serving = append(serving, ownServingIn(ctx, other, other.seen.state.State)...)
		}
	}
	return serving
}

// ownServingIn gives each the images that the cloud says it runs. One that the state records counts on unknown too.
func ownServingIn(ctx context.Context, s *stack, state terraform.State) (serving []project.Workload) {
	recorded, _ := s.workloadsIn(state)
	recorded = append(recorded, s.outsideWorkloads()...)
	for i, w := range slices.Concat(recorded, s.namedWorkloads()) {
		isRecorded := i < len(recorded)
		if !isRecorded && slices.ContainsFunc(recorded, func(other project.Workload) bool { return other.Is(w) }) {
			continue
		}
		status, err := s.account.Status(ctx, w)
		if !status.Served && (err == nil || !isRecorded) {
			continue
		}
		if images, _ := s.account.Images(ctx, w); len(images) > 0 {
			w.Images = images
		} else if !isRecorded {
			continue
		}
		serving = append(serving, w)
	}
	return serving
}

// noteWhatServes comes before a deploy begins. A placeholder that this checkout has left is its own only until it is replaced.
func noteWhatServes(ctx context.Context, s *stack, state terraform.State) {
	serving := servingIn(ctx, s, state)
	// Where nothing serves, a unit that has been applied is the live thing, also beside a new one.
	s.seen.guarded = len(serving) > 0 || (s.isUnit() && len(s.seen.state.Resources) > 0 && !mayHaveWorkloads(s.run))
	s.approvals.Created = slices.DeleteFunc(slices.Clone(s.approvals.Created), func(address string) bool {
		return slices.ContainsFunc(serving, func(w project.Workload) bool {
			return w.Address == address && !slices.ContainsFunc(w.Images, project.IsPlaceholder)
		})
	})
}

// servesUnclaimed reports whether a workload serves that an unfinished deploy has neither found nor made.
// Where only Terraform can read the state, nothing else shows that somebody has finished the job.
func servesUnclaimed(ctx context.Context, s *stack) bool {
	note, approvals := runner.Peek[runNote](s.scope(), checkID), runner.Peek[approvalsNote](s.scope(), approvalsID)
	return slices.ContainsFunc(ownServingIn(ctx, s, s.seen.state.State), func(w project.Workload) bool {
		status, _ := s.account.Status(ctx, w)
		runsOwnPush := s.seen.stateErr == nil && slices.ContainsFunc(s.imagesOf(w), func(img *image) bool {
			pushed := runner.Peek[pushNote](img.owner.scope(), img.pushID())
			return !pushed.Verified && slices.Contains(img.digests, pushed.Digest) && !runsOther(status, img)
		})
		return status.Served && !isOutsideWorkload(w) && isUnclaimed(w.Address, note, approvals, runsOwnPush)
	})
}

// isUnclaimed takes a workload that serves. The first release did not note what it made, and cleared
// Guarded at any approval, so in its checkpoint only a push that was never verified tells a first deploy.
func isUnclaimed(address string, run runNote, approvals approvalsNote, runsOwnPush bool) bool {
	isFirstDeploy := !run.At.IsZero() && !run.Finished && !run.Guarded && !approvals.Live
	return isFirstDeploy && !runsOwnPush && !slices.Contains(approvals.Created, address)
}

// runsOthersImage reports whether somebody has deployed an image past Terraform, as a pipeline does, which leaves the state as it was.
func runsOthersImage(ctx context.Context, s *stack) bool {
	recorded, _ := s.workloadsIn(s.seen.state.State)
	for _, w := range ownServingIn(ctx, s, s.seen.state.State) {
		var expected []string
		for _, known := range slices.Concat(recorded, s.module.Workloads, s.outsideWorkloads()) {
			if known.Address == w.Address {
				expected = append(expected, known.Images...)
			}
		}
		isKnown := len(expected) > 0 && (!slices.Contains(expected, "") || slices.ContainsFunc(recorded, func(r project.Workload) bool { return r.Address == w.Address }))
		for _, ref := range w.Images {
			img := s.imageOf(ref)
			if img == nil || (strings.Contains(ref, "@") && len(img.Variables) == 0) {
				if isKnown && ref != "" && !slices.Contains(expected, ref) && !project.IsPlaceholder(ref) {
					return true
				}
				continue
			}
			// The same tag may have been pushed again.
			pushed := runner.Peek[pushNote](img.owner.scope(), img.pushID())
			if status, _ := s.account.Status(ctx, w); pushed.Digest != "" && !pushed.Verified && img.digests != nil && pushed.Digest != img.digests[0] && !runsOther(status, img) {
				return true
			}
		}
	}
	return false
}

// runsOther reports whether a service is known to run something else than the registry's image.
func runsOther(status cloud.Status, img *image) bool {
	return len(status.Digests) > 0 && !slices.ContainsFunc(status.Digests, func(digest string) bool { return slices.Contains(img.digests, digest) })
}
