package live

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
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
