package steps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
)

// bucketSpec is where the state bucket goes if it is missing.
type bucketSpec struct {
	missing      bool
	tableMissing bool // an s3 backend's lock table
	// encryption is set for S3 alone, and says with what.
	encryption        string
	project, location choice
	// declared is the resource that will manage it, whose settings it gets.
	declared *project.StateBucket
	// madeBy is an earlier root of the run that sees to it.
	madeBy string
}

func (b bucketSpec) String() string {
	if b.encryption != "" {
		text := fmt.Sprintf("in account %s, %s; versioned, private and encrypted %s", b.project.value, b.location.value, b.encryption)
		if b.declared != nil {
			text += "; then imported as " + b.declared.Address
		}
		return text
	}
	if b.declared != nil {
		return fmt.Sprintf("in project %s, %s; set up as %s says, then imported", b.project.value, b.location.value, b.declared.Address)
	}
	return fmt.Sprintf("in project %s, %s; versioned and private", b.project.value, b.location.value)
}

// createBucket creates the state bucket if it is missing, and leaves an existing one as it is.
func (s *stack) createBucket(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	if s.store == nil {
		return runner.Skip("the " + s.backend.Type + " backend is used as it is")
	}
	bucket, err := s.createMissingBucket(ctx, t)
	if err != nil {
		return runner.Fail(err)
	}
	table, err := s.createLockTable(ctx, t)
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

// bucketNote is what the checkpoint keeps of a bucket that takes several requests to make.
type bucketNote struct {
	Unprotected bool `json:"unprotected,omitempty"` // this checkout has begun to create it, and not finished
}

func (s *stack) bucketIsUnprotected() bool {
	owner := s
	if s.isUnit() {
		owner = s.bucketOwner()
	}
	return runner.Peek[bucketNote](owner.scope(), bucketID).Unprotected
}

// createMissingBucket returns what it has made, or "".
func (s *stack) createMissingBucket(ctx context.Context, t *runner.Task) (string, error) {
	name, exists := s.backend.BucketURL(), !s.bucket.missing
	if !exists {
		// An attempt that broke off may have made it, or a teammate while the question was open.
		var err error
		if exists, err = s.store.exists(ctx); err != nil {
			return "", err
		}
	}
	if exists && !s.bucketIsUnprotected() {
		return "", nil
	}
	if !exists && s.bucket.madeBy != "" {
		return "", &runner.Failure{
			ID: "missing-bucket", Summary: s.shown(s.bucket.madeBy) + " was applied, but did not create " + name + ".", Where: s.where(s.backend.Place),
			Fix: "Make the backend's bucket the one that it creates.", NeedsInput: true,
		}
	}

	// A bucket for a live project's local state is no first deploy.
	if !s.seen.live || !s.hasLocalState() {
		if err := s.begin(ctx); err != nil {
			return "", err
		}
	}
	if err := runner.Remember(s.checkpoint, bucketID, bucketNote{Unprotected: s.amazon != nil}); err != nil {
		return "", err
	}
	t.Log("Creating " + name + " " + s.bucket.String())
	if err := makeBucket(ctx, t, s.store, s.bucket, exists); err != nil {
		return "", err
	}
	return name + " in " + s.bucket.location.value, runner.Remember(s.checkpoint, bucketID, bucketNote{})
}

func makeBucket(ctx context.Context, t *runner.Task, store stateStore, spec bucketSpec, exists bool) error {
	if !exists {
		if err := store.create(ctx, spec); err != nil {
			if exists, _ := store.exists(ctx); !exists {
				return err
			}
		}
	}
	unsupported, err := store.protect(ctx, spec)
	if len(unsupported) > 0 {
		t.Warn("The state bucket is without these, which its store does not offer: %s.", strings.Join(unsupported, ", "))
	}
	return err
}

// tableIsMadeEarlier holds where a root before this one declares the lock table, and keeps its own state without it.
func (s *stack) tableIsMadeEarlier() bool {
	return slices.ContainsFunc(s.stacks[:slices.Index(s.stacks, s)], func(other *stack) bool {
		return other.root.CreatesTable(s.backend.LockTable) && other.backend.LockTable != s.backend.LockTable
	})
}

// planBucket works out who creates a missing bucket, and where.
func (s *stack) planBucket() {
	if !s.bucket.missing {
		return
	}
	for _, other := range s.stacks[:slices.Index(s.stacks, s)] {
		if other.backend.Bucket == s.backend.Bucket || other.root.CreatesBucket(s.backend.Bucket) {
			s.bucket.madeBy = other.dir
			return
		}
	}
	for _, other := range s.stacks {
		if declared := other.root.StateBucket; declared != nil && other.backend.Bucket == s.backend.Bucket {
			if s.amazon != nil {
				s.bucket.declared = declared
				continue
			}
			// Any other place than the resource's would make Terraform want to replace it.
			source := s.where(declared.Place)
			s.bucket.declared, s.bucket.location = declared, chosenBy(source, declared.Settings.Location)
			s.bucket.project = cmp.Or(chosenBy(source, declared.Settings.Project), s.bucket.project)
			if s.bucket.location.value == "" {
				s.bucket.location = s.bucketLocation
			}
		}
	}
}

// placeBucket is where a bucket of tfhatch's own goes.
func (s *stack) placeBucket() bucketSpec {
	if s.amazon != nil {
		spec := bucketSpec{project: choice{value: cmp.Or(s.amazon.backend, s.amazon.provider).ID}, location: s.backendRegion(), encryption: "by S3"}
		if s.backend.KMSKey != "" {
			spec.encryption = "with " + s.backend.KMSKey
		}
		return spec
	}
	var unit project.Unit
	if s.isUnit() {
		unit = *s.root.Unit
	}
	spec := bucketSpec{
		project:  cmp.Or(s.bucketProject, chosenBy("remote_state", unit.BucketProject), chosenBy("the provider's project", s.provider.Project)),
		location: cmp.Or(s.bucketLocation, chosenBy("remote_state", unit.BucketLocation), chosenBy("the provider's region", s.provider.Region)),
	}
	for _, w := range slices.Concat(s.root.Workloads, s.main.root.Workloads) {
		spec.location = cmp.Or(spec.location, chosenBy(s.where(w.Place), w.Location))
	}
	return spec
}

func (s *stack) bucketChange() runner.Change {
	return runner.Change{Action: "create", Subject: "state bucket " + s.backend.BucketURL(), Note: s.bucket.String()}
}

func locationField(current string) runner.Field {
	return runner.Field{Label: "Location", Help: "A region or, where the cloud has them, a multi-region such as US or EU.", Default: current, Check: oneWord}
}

func (s *stack) missingRegion() runner.Failure {
	return runner.Failure{
		ID: "missing-region", Summary: "The provider names no region for the state bucket.", Where: s.where(s.provider.Place),
		Fix: "Pass --bucket-location, such as --bucket-location us-central1.",
	}
}

func (s *stack) askBucketLocation(ctx context.Context, t *runner.Task) error {
	if !s.bucket.missing || s.bucket.madeBy != "" || s.bucket.location.value != "" {
		return nil
	}
	unanswered := s.missingRegion()
	if declared := s.bucket.declared; declared != nil {
		unanswered.Summary, unanswered.Where = "The state bucket's location is not known before the plan.", s.where(declared.Place)
	}
	answer, err := s.askOne(ctx, t, "Where should "+s.backend.BucketURL()+" be created?", locationField(""), unanswered)
	s.bucketLocation = choice{answer, answered}
	s.bucket.location, s.answers.of(s.dir).bucketLocation = s.bucketLocation, s.bucketLocation
	return err
}

// askBucketProject is for a root that has only its state in Google Cloud, and so has needed no project so far.
func (s *stack) askBucketProject(ctx context.Context, t *runner.Task) error {
	if s.google == nil || !s.bucket.missing || s.bucket.madeBy != "" || s.bucket.project.value != "" {
		return nil
	}
	answer, err := s.askOne(ctx, t, "In which Google project should "+s.backend.BucketURL()+" be created?", runner.Field{Label: "Project ID", Check: oneWord}, runner.Failure{
		ID: "missing-project", Summary: "The state bucket " + s.backend.BucketURL() + " does not exist, and nothing names a Google project to create it in.",
		Where: s.where(s.backend.Place), Fix: "Pass --bucket-project ID.",
	})
	s.bucketProject = choice{answer, answered}
	s.bucket.project, s.answers.of(s.dir).bucketProject = s.bucketProject, s.bucketProject
	return err
}
