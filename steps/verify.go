package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

const (
	settleTimeout = 10 * time.Minute
	pollInterval  = time.Second
)

// verify asks Cloud Run itself whether each workload is Ready on the intended image.
func (u *up) verify(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	workloads, err := workloadsIn(u.state)
	if err != nil {
		return failed(err)
	}
	result := runner.Result{Notes: u.plainTerraformNotes()}
	for _, w := range workloads {
		verified, err := u.verifyWorkload(ctx, t, w)
		if err != nil {
			return failed(err)
		}
		result.Workloads = append(result.Workloads, verified)
	}
	for _, output := range u.state.Outputs {
		result.Outputs = append(result.Outputs, runner.Output(output))
	}

	for _, img := range u.images {
		if u.awaitsRollout(img) {
			if err := runner.Remember(u.checkpoint, img.pushID(), pushNote{Digest: img.digests[0], Verified: true}); err != nil {
				return failed(err)
			}
		}
	}
	if err := u.checkpoint.SetUnfinished(false); err != nil {
		return failed(err)
	}
	t.Deliver(result)
	if len(workloads) == 0 {
		return skipped("this root has no Cloud Run workload")
	}
	return done(count(len(workloads), "workload") + " Ready")
}

func (u *up) verifyWorkload(ctx context.Context, t *runner.Task, w project.Workload) (runner.Workload, error) {
	status, err := u.readyStatus(ctx, t, w)
	if err != nil {
		return runner.Workload{}, err
	}
	verified := runner.Workload{Name: w.Name}
	if status.URL != "" {
		t.Show(status.URL)
		verified.URL = &status.URL
	}
	verified.Public, verified.Usage = u.cloud.access(ctx, w, status)
	if err := ctx.Err(); err != nil {
		return runner.Workload{}, err
	}

	if len(u.imagesOf(w)) == 0 {
		t.Warn("%s runs %s, which tfhatch did not build from this project.", w.Name, strings.Join(w.Images, " and "))
	}
	for _, ref := range w.Images {
		switch img := u.imageOf(ref); {
		case img == nil || w.Kind != project.Service: // only a service's revision names its digests
		case len(status.Digests) == 0:
			t.Warn("Cloud Run does not say which digest %s runs, so only the image's name was verified.", w.Name)
		case !runsOther(status, img):
			ref = img.ref + "@" + img.digests[0]
		case u.awaitsRollout(img):
			return runner.Workload{}, &runner.Failure{
				ID: "run-wrong-image", Summary: w.Name + " is Ready, but not on the image that was pushed.",
				Detail: fmt.Sprintf("pushed:  %s\nrunning: %s", img.digests[0], strings.Join(status.Digests, ", ")),
				Fix:    "Someone may be pushing the same tag. Run again with --rebuild.",
			}
		default:
			t.Warn("%s still runs an earlier build than the registry's %s. That one was not pushed from here, so it was not rolled out.", w.Name, img.ref)
		}
		verified.Images = append(verified.Images, ref)
	}
	return verified, nil
}

func (u *up) imagesOf(w project.Workload) []*image {
	var images []*image
	for _, ref := range w.Images {
		if img := u.imageOf(ref); img != nil {
			images = append(images, img)
		}
	}
	return images
}

// runsOther reports whether a service is known to run something else than the registry's image.
func runsOther(status workloadStatus, img *image) bool {
	return len(status.Digests) > 0 && !slices.ContainsFunc(status.Digests, func(digest string) bool { return slices.Contains(img.digests, digest) })
}

// settledStatus waits while Cloud Run is still working on a workload.
func (u *up) settledStatus(ctx context.Context, t *runner.Task, w project.Workload) (workloadStatus, error) {
	for start, announced := time.Now(), false; ; announced = true {
		status, err := u.cloud.status(ctx, w)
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
			t.Log("Waiting for Cloud Run to finish with " + w.Name)
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return status, ctx.Err()
		}
	}
}

func (u *up) readyStatus(ctx context.Context, t *runner.Task, w project.Workload) (workloadStatus, error) {
	status, err := u.settledStatus(ctx, t, w)
	if err != nil {
		return status, err
	}
	if !status.Ready {
		failure := u.diagnose(ctx, status.Problem, false)
		if failure.ID == "" {
			failure.ID, failure.Summary = "run-not-ready", w.Name+" is not Ready."
			failure.Fix = "Read its log at https://console.cloud.google.com/run?project=" + w.Project + ", mend the cause, then run again."
		}
		return status, failure
	}
	t.Log(w.Name + " is Ready.")
	return status, nil
}

// plainTerraformNotes says what Terraform needs, from now on, to see the project as this run did.
func (u *up) plainTerraformNotes() []string {
	var notes []string
	command := u.binary.Command()
	if u.provider.ProjectSource == project.ChosenSource {
		notes = append(notes, fmt.Sprintf("Plain %s needs the project too: export GOOGLE_PROJECT=%s", command, shellescape.Quote(u.inputs.Project)))
	}
	if len(u.inputs.Vars) > len(u.opts.Vars) {
		notes = append(notes, fmt.Sprintf("Your answers were not saved. Put them in a .tfvars file for %s and for later runs.", command))
	}
	if u.dataDir != "" {
		notes = append(notes, fmt.Sprintf("This environment has an init of its own. For plain %s: export TF_DATA_DIR=%s", command, shellescape.Quote(u.dataDir)))
	}
	return notes
}
