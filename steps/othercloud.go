package steps

import (
	"context"
	"errors"
	"time"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/registry"
	"github.com/tfhatch/tfhatch/runner"
)

// otherCloud is the cloud of a root that has nothing in Google Cloud or AWS. tfhatch signs in
// to nothing and can look at nothing there, so the root's Terraform is applied as it is.
type otherCloud struct{ sharing }

var errCannotLook = errors.New("tfhatch looks only into Google Cloud and AWS")

func (*otherCloud) locate(context.Context, project.Image) (string, bool, error) {
	return "", false, errCannotLook
}

func (*otherCloud) lacksRepository(context.Context, project.Repository) (bool, error) {
	return false, errCannotLook
}

func (*otherCloud) login(context.Context, project.Repository) (registry.Login, error) {
	return registry.Login{}, errCannotLook
}

func (*otherCloud) status(context.Context, project.Workload) (workloadStatus, error) {
	return workloadStatus{}, errCannotLook
}

func (*otherCloud) images(context.Context, project.Workload) ([]string, error) {
	return nil, errCannotLook
}

func (*otherCloud) lastLog(context.Context, project.Workload, int) ([]string, error) {
	return nil, errCannotLook
}

func (*otherCloud) access(context.Context, project.Workload, workloadStatus) (*bool, string) {
	return nil, ""
}

func (*otherCloud) redeploy(context.Context, project.Workload) error { return errCannotLook }
func (*otherCloud) lookAhead(context.Context, project.Workload)      {}
func (*otherCloud) storeAt(project.Backend) stateStore               { return nil }
func (*otherCloud) now() time.Time                                   { return time.Now() }
func (*otherCloud) renewable() bool                                  { return false }
func (*otherCloud) renew()                                           {}

// cloudShownLate stops a root whose modules, once downloaded, run something in a cloud to which this run has not signed in.
func cloudShownLate(signedIn project.Cloud, root *project.Root) *runner.Failure {
	if signedIn != project.Other || len(root.Workloads)+len(root.Images) == 0 {
		return nil
	}
	failure := &runner.Failure{
		ID: "missing-project", NeedsInput: true, Fix: "Pass --project ID, or add a google provider block that names the project.",
		Summary: "The modules that init has downloaded deploy to Google Cloud, and the root names no Google project. Nothing of it was applied.",
	}
	if root.Cloud == project.AWS {
		failure.ID, failure.Fix = "missing-provider", `Add this line to the root, then run again: provider "aws" {}`
		failure.Summary = "The modules that init has downloaded deploy to AWS, and the root has no aws provider block to say as whom. Nothing of it was applied."
	}
	return failure
}
