package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// createBucket creates the state bucket if it is missing, and leaves an existing one as it is.
func createBucket(ctx context.Context, t *runner.Task, s *stack) (runner.Outcome, error) {
	if s.store == nil {
		return runner.Skip("the " + s.backend.Type + " backend is used as it is")
	}
	bucket, err := createMissingBucket(ctx, t, s)
	if err != nil {
		return runner.Fail(err)
	}
	table, err := createLockTable(ctx, t, s)
	switch {
	case err != nil:
		return runner.Fail(err)
	case bucket+table == "":
		return runner.FoundDone(s.backend.BucketURL() + " exists")
	case bucket != "" && table != "":
		return runner.Did("created " + bucket + ", and " + table)
	}
	return runner.Did("created " + bucket + table)
}

// createMissingBucket returns what it has made, or "".
func createMissingBucket(ctx context.Context, t *runner.Task, s *stack) (string, error) {
	name, exists := s.backend.BucketURL(), !s.bucket.Missing
	if !exists {
		// An attempt that broke off may have made it, or a teammate while the question was open.
		var err error
		if exists, err = s.store.Exists(ctx); err != nil {
			return "", err
		}
	}
	if exists && !bucketIsUnprotected(s) {
		return "", nil
	}
	if !exists && s.bucket.MadeBy != "" {
		return "", &runner.Failure{
			ID: "missing-bucket", Summary: s.Shown(s.bucket.MadeBy) + " was applied, but did not create " + name + ".", Where: s.Where(s.backend.Place),
			Fix: "Make the backend's bucket the one that it creates.", NeedsInput: true,
		}
	}

	// A bucket for a live project's local state is no first deploy.
	if !s.seen.live || !hasLocalState(s) {
		if err := s.begin(ctx); err != nil {
			return "", err
		}
	}
	if err := runner.Remember(s.checkpoint, bucketID, bucketNote{Unprotected: s.bucket.IsBackends()}); err != nil {
		return "", err
	}
	t.Log("Creating " + name + " " + s.bucket.String())
	if err := makeBucket(ctx, t, s.store, s.bucket, exists); err != nil {
		return "", err
	}
	return name + " in " + s.bucket.Location.Text, runner.Remember(s.checkpoint, bucketID, bucketNote{})
}

func makeBucket(ctx context.Context, t *runner.Task, store cloud.StateStore, spec cloud.BucketSpec, exists bool) error {
	if !exists {
		if err := store.Create(ctx, spec); err != nil {
			if exists, _ := store.Exists(ctx); !exists {
				return err
			}
		}
	}
	protector, ok := store.(cloud.Protector)
	if !ok {
		return nil
	}
	unsupported, err := protector.Protect(ctx, spec)
	if len(unsupported) > 0 {
		t.Warn("The state bucket is without these, which its store does not offer: %s.", strings.Join(unsupported, ", "))
	}
	return err
}

// tableIsMadeEarlier holds where a root before this one declares the lock table, and keeps its own state without it.
func tableIsMadeEarlier(s *stack) bool {
	return slices.ContainsFunc(s.run.stacks[:slices.Index(s.run.stacks, s)], func(other *stack) bool {
		return other.module.CreatesTable(s.backend.LockTable) && other.backend.LockTable != s.backend.LockTable
	})
}

func bucketChange(s *stack) runner.Change {
	return runner.Change{Action: "create", Subject: "state bucket " + s.backend.BucketURL(), Note: s.bucket.String()}
}

func locationField(current string) runner.Field {
	return runner.Field{Label: "Location", Help: "A region or, where the cloud has them, a multi-region such as US or EU.", Default: current, Check: prose.OneWord}
}

func missingRegion(s *stack) runner.Failure {
	return runner.Failure{
		ID: "missing-region", Summary: "The provider names no region for the state bucket.", Where: s.Where(s.provider.Place),
		Fix: "Pass --bucket-location, such as --bucket-location us-central1.",
	}
}

func askBucketLocation(ctx context.Context, t *runner.Task, s *stack) error {
	if !s.bucket.Missing || s.bucket.MadeBy != "" || s.bucket.Location.Text != "" {
		return nil
	}
	unanswered := missingRegion(s)
	if declared := s.bucket.Declared; declared != nil {
		unanswered.Summary, unanswered.Where = "The state bucket's location is not known before the plan.", s.Where(declared.Place)
	}
	answer, err := askOne(ctx, t, s.run.proj, "Where should "+s.backend.BucketURL()+" be created?", locationField(""), unanswered)
	s.bucketLocation = sourced.Value{Text: answer, Source: answered}
	s.bucket.Location, s.run.answers.of(s.dir).bucketLocation = s.bucketLocation, s.bucketLocation
	return err
}

// askBucketProject is for a root that has only its state in its cloud, and so has needed no project so far.
func askBucketProject(ctx context.Context, t *runner.Task, s *stack) error {
	if s.bucket.IsBackends() || !s.bucket.Missing || s.bucket.MadeBy != "" || s.bucket.Project.Text != "" {
		return nil
	}
	home := s.terms().ProviderName + " " + s.terms().Home
	answer, err := askOne(ctx, t, s.run.proj, "In which "+home+" should "+s.backend.BucketURL()+" be created?", runner.Field{Label: "Project ID", Check: prose.OneWord}, runner.Failure{
		ID: "missing-project", Summary: "The state bucket " + s.backend.BucketURL() + " does not exist, and nothing names a " + home + " to create it in.",
		Where: s.Where(s.backend.Place), Fix: "Pass --bucket-project ID.",
	})
	s.bucketProject = sourced.Value{Text: answer, Source: answered}
	s.bucket.Project, s.run.answers.of(s.dir).bucketProject = s.bucketProject, s.bucketProject
	return err
}

// createLockTable returns what it has done, or "".
func createLockTable(ctx context.Context, t *runner.Task, s *stack) (string, error) {
	table, ok := s.store.(cloud.LockTabler)
	if !ok || !s.bucket.TableMissing || tableIsMadeEarlier(s) {
		return "", nil
	}
	if exists, err := table.TableExists(ctx); exists || err != nil {
		return "", err
	}
	t.Log("Creating the lock table " + s.backend.LockTable)
	s.run.repaired.Store(true)
	return "the lock table " + s.backend.LockTable, table.CreateTable(ctx)
}
