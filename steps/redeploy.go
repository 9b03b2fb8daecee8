package steps

import (
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// rollOut gives a new revision to each chosen service that needs one. Terraform
// cannot: its plan is empty after a failed revision, and after a push under the same tag.
// It reports whether the services may have changed, as they may have when the user chooses to try again.
func rollOut(ctx context.Context, t *runner.Task, s *stack, workloads []project.Workload, chosen func(address string, status cloud.Status) bool) (bool, error) {
	var stale []project.Workload
	var failure *runner.Failure
	proposal := runner.Proposal{Title: s.terms().Redeploy}
	for _, w := range workloads {
		if !w.Kind.FetchesImage() || s.account.Home().Excludes(w.Project) {
			continue
		}
		status, err := settledStatus(ctx, t, s, w)
		if err == nil {
			w, err = withRunningImages(ctx, s, w)
		}
		if err != nil {
			return false, err
		}
		if reason := whyNewRevision(s, w, status); reason != "" && chosen(w.Address, status) {
			if stale = append(stale, w); failure == nil && reason == revisionFailed {
				failure = failedRevision(ctx, s, w, status)
			}
			change := runner.Change{Action: "redeploy", Subject: w.Address, Note: reason}
			if isOutsideWorkload(w) {
				change.Subject = "the " + string(w.Kind) + " " + w.Name
			}
			proposal.Changes = append(proposal.Changes, change)
		}
	}
	if len(stale) == 0 {
		return false, nil
	}

	if slices.ContainsFunc(stale, func(w project.Workload) bool { return !slices.Contains(s.mayRedeploy, w.Address) }) {
		if decision, err := s.offerRepair(ctx, t, failure, proposal); err != nil {
			return decision == runner.TryAgain, err
		}
		for _, w := range stale {
			s.mayRedeploy = append(s.mayRedeploy, w.Address)
		}
	}
	if err := s.begin(ctx); err != nil {
		return false, err
	}
	for _, w := range stale {
		if deployed, ok := s.state.At(w.Address); ok {
			if err := fillSecrets(ctx, t, s, project.SecretReadsIn(deployed.Type, w.Address, deployed.Values)); err != nil {
				return false, err
			}
		}
		t.Log("Having " + w.Kind.Host() + " deploy " + w.Name + " again")
		if err := s.account.Redeploy(ctx, w); err != nil {
			return false, err
		}
		if _, err := readyStatus(ctx, t, s, w); err != nil {
			return false, err
		}
	}
	return true, nil
}

const revisionFailed = "its latest revision failed"

func failedRevision(ctx context.Context, s *stack, w project.Workload, status cloud.Status) *runner.Failure {
	failure := &runner.Failure{
		ID: s.diagnose(ctx, status.Problem, false).ID, Summary: "The latest revision of " + w.Name + " has failed.", Detail: status.Problem,
		Cause: w.Kind.Host() + " does not try a failed revision again, even once its cause is gone, and " + s.binary.Product() + " sees nothing to change.",
		Fix:   "To do it by hand, deploy it again at " + w.Console(),
	}
	if w.Kind.RunsTasks() {
		failure.Cause = "Its tasks did not start, and " + s.binary.Product() + " sees nothing to change. New ones fetch the image and the secrets again."
	}
	if words := s.located(w).RedeployCommand(); words != nil {
		failure.Fix = "To do it by hand, run:\n" + prose.Command(words...)
	}
	return failure
}

// whyNewRevision is "" for a service that should be left alone. That includes a
// live one on which somebody else's revision failed.
func whyNewRevision(s *stack, w project.Workload, status cloud.Status) string {
	if !status.Ready && (!status.Served || !isProtected(s, w) || s.approvals.Changes.Has(w.Address) || runsNewImage(s, w)) {
		return revisionFailed
	}
	namesNoDigest := !w.Kind.NamesDigest() && !slices.Contains(s.mayRedeploy, w.Address)
	if slices.ContainsFunc(s.imagesOf(w), func(img *image) bool { return img.awaitsRollout() && (namesNoDigest || runsOther(status, img)) }) {
		return "it does not run the image that was just pushed"
	}
	return ""
}
