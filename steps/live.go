package steps

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// isLive reports whether the project is past its first deploy: every workload
// has served. Once a run is under way, what held at its start holds until it has finished.
func isLive(ctx context.Context, s *stack, state terraform.State) (_ bool, err error) {
	if !s.unfinished() {
		s.approvals.Live, err = hasAllServed(ctx, s, state)
	}
	return s.approvals.Live, err
}

func hasAllServed(ctx context.Context, s *stack, state terraform.State) (bool, error) {
	switch {
	case s.isUnit() && !slices.ContainsFunc(s.run.stacks, func(other *stack) bool { return other.seen.stateErr != nil }):
		return unitsAreLive(ctx, s.run)
	case len(state.Resources) == 0 && s.isUnit():
		return servesWithoutState(ctx, s), nil
	case len(state.Resources) == 0 && slices.Index(s.run.stacks, s) > slices.Index(s.run.stacks, s.run.main):
		// Its state may only be on somebody else's machine.
		return isLive(ctx, s.run.main, s.run.main.state)
	case len(state.Resources) == 0:
		return servesWithoutState(ctx, s), nil
	}
	deployed, err := s.workloadsIn(state)
	if err != nil {
		return false, err
	}
	return allHaveServed(ctx, s, deployed)
}

// allHaveServed takes the root's recorded workloads. They are counted, not matched by address,
// so that renaming a service does not end its protection.
func allHaveServed(ctx context.Context, s *stack, recorded []project.Workload) (bool, error) {
	if len(recorded) < len(s.module.Workloads) {
		return false, nil
	}
	for _, w := range slices.Concat(recorded, s.outsideWorkloads()) {
		if status, err := s.account.Status(ctx, w); err != nil || !status.Served {
			return false, err
		}
	}
	return true, nil
}

// unitsAreLive judges an environment as a whole, by the states that the check has read.
// Without workloads, it is live once every unit has been applied.
func unitsAreLive(ctx context.Context, u *up) (bool, error) {
	hasWorkloads, allApplied := false, true
	for _, s := range u.stacks {
		if s.isOutside {
			continue
		}
		workloads, err := s.workloadsIn(s.seen.state.State)
		if len(s.seen.state.Resources) == 0 {
			workloads = slices.DeleteFunc(s.namedWorkloads(), isOutsideWorkload)
		}
		if err != nil || s.unfinished() {
			return false, err
		}
		if served, err := allHaveServed(ctx, s, workloads); !served {
			return false, err
		}
		hasWorkloads, allApplied = hasWorkloads || len(workloads)+len(s.outsideWorkloads()) > 0, allApplied && s.seen.state.HasContent
	}
	return hasWorkloads || allApplied, nil
}

// isGuardedNow reports whether anything served before the run, for a step outside Terraform, which may touch all of it.
func isGuardedNow(ctx context.Context, t *runner.Task, s *stack) (bool, error) {
	if s.seen.stateErr == nil || slices.ContainsFunc(s.run.stacks, (*stack).unfinished) {
		return s.approvals.Live || s.seen.guarded || (s.seen.live && s.seen.stateErr == nil), nil
	}
	state, err := s.storedState(ctx, t)
	if err != nil {
		return false, err
	}
	noteWhatServes(ctx, s, state)
	live, err := isLive(ctx, s, state)
	return live || s.seen.guarded, err
}

// servesWithoutState holds for a project that was deployed from another state than this run sees.
func servesWithoutState(ctx context.Context, s *stack) bool {
	named := s.namedWorkloads()
	return len(named) > 0 && !slices.ContainsFunc(named, func(w project.Workload) bool {
		status, _ := s.account.Status(ctx, w)
		return !status.Served
	})
}

// deliverIfLive gives a newcomer the URL even if the run ends early, for want of a role or at a colleague's changes.
func deliverIfLive(ctx context.Context, t *runner.Task, u *up) {
	var result runner.Result
	for _, s := range u.stacks {
		if (!s.seen.live && !s.seen.guarded) || s.isLeftAsItIs {
			continue
		}
		for _, w := range ownServingIn(ctx, s, s.seen.state.State) {
			if slices.ContainsFunc(s.namedWorkloads(), func(named project.Workload) bool { return named.Address == w.Address && !named.Is(w) }) {
				continue // the state is of another project or environment
			}
			if status, _ := s.account.Status(ctx, w); status.Ready && status.Served {
				serving := describeWorkload(ctx, t, s, w, status)
				serving.Images, _ = s.account.Images(ctx, w)
				serving.Placeholder = slices.ContainsFunc(serving.Images, project.IsPlaceholder)
				result.Workloads = append(result.Workloads, serving)
				t.Found(runner.Fact{Label: "Deployed", Value: cmp.Or(status.URL, w.Name), Source: w.Name + " is already deployed"})
			}
		}
	}
	result.Notes = append(result.Notes, u.notes...)
	t.Deliver(result)
}

// isProtected reports whether a workload that has served is anything but this checkout's own unfinished work.
func isProtected(s *stack, w project.Workload) bool {
	return !s.unfinished() || (s.seen.guarded && !slices.Contains(s.approvals.Created, w.Address))
}
