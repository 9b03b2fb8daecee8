package tfroot

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

const (
	shownLogLines = 20
	// logDelay is how long a line may take to reach the cloud's log.
	logDelay = 10 * time.Second
)

// ContainerLog returns what a container that did not start has said, to stand before the cloud's own error. For any other failure it is "".
func (s *Session) ContainerLog(ctx context.Context, failure *runner.Failure, w project.Workload) string {
	needs := diagnose.LogAccess(failure.ID)
	if needs == "" || !w.Kind.HasLog() {
		return ""
	}
	lines, err := s.Account.LastLog(ctx, w, shownLogLines)
	for start := time.Now(); len(lines) == 0 && err == nil && time.Since(start) < logDelay; {
		if err = cloud.Sleep(ctx, 2*cloud.PollInterval); err == nil {
			lines, err = s.Account.LastLog(ctx, w, shownLogLines)
		}
	}
	switch {
	case err != nil:
		return "The log of " + w.Name + " could not be read, which takes " + needs + ": " + prose.FirstLine(err.Error()) + "\n\n"
	case len(lines) == 0:
		return w.Name + " has logged nothing.\n\n"
	}
	failure.Fix = "Mend the cause, then try again. If the source has changed, tfhatch offers to build the image again, as --rebuild always does."
	return "The last lines that " + w.Name + " logged:\n  " + strings.Join(lines, "\n  ") + "\n\n"
}

// plannedWorkloadAt finds a workload that an apply has failed on.
func (s *Session) plannedWorkloadAt(address string) (project.Workload, bool) {
	if s.Applying == nil {
		return project.Workload{}, false
	}
	workloads, _ := s.PlannedWorkloads(s.Applying)
	if i := slices.IndexFunc(workloads, func(w project.Workload) bool { return w.Address == address && w.Name != "" }); i >= 0 {
		return s.Located(workloads[i]), true
	}
	return project.Workload{}, false
}
