package live

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/images"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

const settleTimeout = 10 * time.Minute

// DescribeWorkload says where a Ready workload is, and who may call it.
func DescribeWorkload(ctx context.Context, t *runner.Task, s *tfroot.Session, w project.Workload, status cloud.Status) runner.Workload {
	described := runner.Workload{Name: w.Name}
	if status.URL != "" {
		t.Show(status.URL)
		described.URL = &status.URL
	}
	described.Public, described.Usage = s.Account.Access(ctx, w, status)
	described.Usage = s.Actor().Carry(described.Usage)
	return described
}

// SettledStatus waits while the cloud is still working on a workload.
func SettledStatus(ctx context.Context, t *runner.Task, s *tfroot.Session, w project.Workload) (cloud.Status, error) {
	var events []string
	for start, announced := time.Now(), false; ; announced = true {
		status, err := s.Account.Status(ctx, w)
		if err != nil || status.Settled {
			return status, err
		}
		if time.Since(start) > settleTimeout {
			return status, &runner.Failure{
				ID: "run-not-settled", Summary: fmt.Sprintf("%s has not become Ready in %.0f minutes.", w.Name, settleTimeout.Minutes()),
				Detail: status.Problem, Fix: "Run again to keep waiting.",
			}
		}
		if !announced {
			t.Log("Waiting for " + w.Kind.Host() + " to finish with " + w.Name)
		}
		for _, event := range status.Events {
			if !slices.Contains(events, event) {
				events = append(events, event)
				t.Log(event)
			}
		}
		if err := cloud.Sleep(ctx, cloud.PollInterval); err != nil {
			return status, err
		}
	}
}

func ReadyStatus(ctx context.Context, t *runner.Task, s *tfroot.Session, w project.Workload) (cloud.Status, error) {
	status, err := SettledStatus(ctx, t, s, w)
	if err != nil {
		return status, err
	}
	if !status.Ready {
		failure := s.Diagnose(ctx, status.Problem, false)
		failure.Detail = s.ContainerLog(ctx, failure, w) + failure.Detail
		if failure.ID == "" {
			failure.ID, failure.Summary = "run-not-ready", w.Name+" is not Ready."
			failure.Fix = "Read its log at " + w.Console() + ", mend the cause, then run again."
		}
		if status.Served && !s.Unfinished() && !RunsNewImage(s, w) {
			t.Show(status.URL)
			failure.Summary = fmt.Sprintf("%s is already deployed, and an earlier revision serves at %s. Its latest revision, which this run did not make, has failed.", w.Name, status.URL)
			if s.Terms().StartsAfterApply {
				failure.Summary = w.Name + " is already deployed, and has served. Its latest deployment, which this run did not make, is failing."
			}
			failure.Cause, failure.Fix = "", "Tell whoever deployed it. Nothing here is unfinished, and nothing was changed."
		}
		return status, failure
	}
	t.Log(w.Name + " is Ready.")
	return status, nil
}

// WithRunningImages asks the cloud about a service that may run another task definition than the state has.
func WithRunningImages(ctx context.Context, s *tfroot.Session, w project.Workload) (project.Workload, error) {
	var err error
	if w.Kind.RunsTasks() {
		w.Images, err = s.Account.Images(ctx, w)
	}
	return w, err
}

func RunsNewImage(s *tfroot.Session, w project.Workload) bool {
	return slices.ContainsFunc(s.ImagesOf(w), (*images.Image).AwaitsRollout)
}
