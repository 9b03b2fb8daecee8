package steps

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tfhatch/tfhatch/runner"
)

// bucketSpec is where the state bucket goes if it is missing.
type bucketSpec struct {
	missing           bool
	project, location string
}

// createBucket creates the state bucket if it is missing, and leaves an existing one as it is.
func (u *up) createBucket(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	if u.store == nil {
		return skipped("the " + u.backend.Type + " backend is used as it is")
	}
	name := "gs://" + u.backend.Bucket
	if !u.bucket.missing {
		return alreadyDone(name + " exists")
	}
	// An attempt that broke off may have made it, or a teammate while the question was open.
	if exists, err := u.store.exists(ctx); err != nil {
		return failed(err)
	} else if exists {
		return alreadyDone(name + " exists")
	}

	if err := u.checkpoint.SetUnfinished(true); err != nil {
		return failed(err)
	}
	t.Log(fmt.Sprintf("Creating %s in project %s, %s: versioned, uniform access, public access prevented.", name, u.bucket.project, u.bucket.location))
	if err := u.store.create(ctx, u.bucket); err != nil {
		if exists, _ := u.store.exists(ctx); !exists {
			return failed(err)
		}
	}
	return done("created " + name + " in " + u.bucket.location)
}

func (u *up) lookAtBucket(ctx context.Context) error {
	if u.store == nil {
		return nil
	}
	exists, err := u.store.exists(ctx)
	u.bucket = bucketSpec{
		missing: !exists,
		project: cmp.Or(u.opts.BucketProject, u.provider.Project), location: cmp.Or(u.opts.BucketLocation, u.provider.Region),
	}
	for _, w := range u.root.Workloads {
		u.bucket.location = cmp.Or(u.bucket.location, w.Location)
	}
	return err
}

func (u *up) bucketChange() runner.Change {
	return runner.Change{
		Action: "create", Subject: "state bucket gs://" + u.backend.Bucket,
		Note: fmt.Sprintf("in project %s, %s; versioned and private", u.bucket.project, u.bucket.location),
	}
}

func (u *up) askBucketPlace(ctx context.Context, t *runner.Task) error {
	answers, err := t.Ask(ctx, runner.Form{
		Title: "Where should gs://" + u.backend.Bucket + " be created?",
		Fields: []runner.Field{
			{Label: "Project", Default: u.bucket.project, Check: oneWord},
			{Label: "Location", Help: "A region such as us-central1, or US, EU or ASIA.", Default: u.bucket.location, Check: oneWord},
		},
		Unanswered: runner.Failure{
			ID: "missing-region", Summary: "The provider names no region for the state bucket.", Where: u.where(u.provider.Place),
			Fix: "Pass --bucket-location, such as --bucket-location us-central1.",
		},
	})
	if err == nil {
		u.bucket.project, u.bucket.location = strings.TrimSpace(answers[0]), strings.TrimSpace(answers[1])
	}
	return err
}
