package steps

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/internal/aws"
	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// s3Store is an s3 backend's place. It is made as the backend, since it may lie in another account than the provider's.
type s3Store struct {
	account *aws.Account
	aws.Store
}

func (b s3Store) exists(ctx context.Context) (bool, error) {
	return b.account.BucketExists(ctx, b.Store)
}

func (b s3Store) create(ctx context.Context, spec bucketSpec) error {
	return b.account.CreateBucket(ctx, b.Bucket, spec.location.value)
}

func (b s3Store) protect(ctx context.Context, spec bucketSpec) ([]string, error) {
	return b.account.ProtectBucket(ctx, b.Store, spec.location.value)
}

func (b s3Store) workspaces(ctx context.Context) ([]string, error) {
	return b.account.Workspaces(ctx, b.Store)
}

func (b s3Store) defaultKey(ctx context.Context) (string, error) {
	return b.account.BucketKey(ctx, b.Bucket)
}

func (b s3Store) state(ctx context.Context, workspace string) (terraform.Snapshot, error) {
	stored, err := b.account.ReadState(ctx, b.Store, workspace)
	if err != nil {
		return terraform.Snapshot{}, err
	}
	return terraform.ParseSnapshot(stored)
}

func (b s3Store) lock(ctx context.Context, workspace string) (terraform.Lock, bool, error) {
	stored, held, err := b.account.ReadLock(ctx, b.Store, workspace)
	return terraform.ParseLock(stored), held, err
}

func (b s3Store) unlock(ctx context.Context, workspace, id string) error {
	return b.account.DeleteLock(ctx, b.Store, workspace, id)
}

// lookForLockTable takes a table that cannot be seen to be there: Terraform has the last word.
func (s *stack) lookForLockTable(ctx context.Context) {
	if store, ok := s.store.(s3Store); ok && store.LockTable != "" {
		exists, err := store.account.TableExists(ctx, store.LockTable)
		s.bucket.tableMissing = !exists && err == nil
	}
}

// createLockTable returns what it has done, or "".
func (s *stack) createLockTable(ctx context.Context, t *runner.Task) (string, error) {
	store, ok := s.store.(s3Store)
	if !ok || !s.bucket.tableMissing || s.tableIsMadeEarlier() {
		return "", nil
	}
	if exists, err := store.account.TableExists(ctx, store.LockTable); exists || err != nil {
		return "", err
	}
	t.Log("Creating the lock table " + store.LockTable)
	s.repaired.Store(true)
	return "the lock table " + store.LockTable, store.account.CreateTable(ctx, store.LockTable)
}

// checkS3Bucket tells a name that a stranger owns from the team's bucket, which this account may not use. Both deny a look.
func (s *stack) checkS3Bucket(ctx context.Context, r reporter, err error) {
	store, ok := s.store.(s3Store)
	if !ok || s.reportBucket(r, err) {
		s.checkS3Safeguards(ctx, r)
		return
	}
	failure, name := s.explain(ctx, "Looking for the state bucket", err), s.backend.BucketURL()
	rename := "Choose another name in the backend, such as " + s.backend.Bucket + "-" + cmp.Or(store.account.ID, "2") + "."
	grant := "Ask an administrator to allow " + cmp.Or(store.account.ARN, "you") + " s3:ListBucket on the bucket, and s3:GetObject, s3:PutObject and s3:DeleteObject in it."
	wrongRegion, elsewhere := errors.AsType[*aws.WrongRegionError](err)
	if (!elsewhere && !aws.IsDenied(err)) || diagnose.IsAboutCredentials(failure.ID) {
		reportUnknownBucket(r, failure)
		return
	}

	failure = &runner.Failure{ID: "s3-name-taken", Where: s.where(s.backend.Place), Detail: err.Error(), NeedsInput: true}
	switch own, listErr := store.account.OwnsBucket(ctx, s.backend.Bucket); {
	case elsewhere:
		failure.ID, failure.Summary = "s3-wrong-region", name+" is in "+wrongRegion.Region+", and the backend looks for it in "+s.backendRegion().value+"."
		if failure.Fix = `Set region = "` + wrongRegion.Region + `" in the backend.`; !own {
			failure.Fix = "If it is your team's: " + failure.Fix + "\nIf not, someone else owns that name. " + rename
		}
	case own || s.servesWithoutState(ctx):
		failure.ID, failure.Summary, failure.Fix = "aws-access-denied", "This identity may not use the state in "+name+".", grant
	case listErr == nil:
		failure.Summary = "The name " + name + " is taken: the bucket is not in account " + store.account.ID + ", and someone else owns it."
		failure.Fix = rename + "\nIf it is your team's, in another account: " + grant
	default:
		failure.Summary = "This identity may not use " + name + ". It is your team's bucket, or someone else owns that name."
		failure.Fix = "If it is your team's: " + grant + "\nIf not: " + rename
	}
	r.stop(failure)
}

// checkS3Safeguards looks at the lock table, and at the versioning of a bucket that tfhatch leaves as it is.
func (s *stack) checkS3Safeguards(ctx context.Context, r reporter) {
	store, ok := s.store.(s3Store)
	if !ok {
		return
	}
	if s.bucket.tableMissing {
		r.pass("the lock table " + store.LockTable + " will be created")
	}
	if s.bucket.missing || s.bucketIsUnprotected() {
		return
	}
	if versioned, err := store.account.IsVersioned(ctx, store.Bucket); !versioned && err == nil {
		r.warn(&runner.Failure{
			ID: "s3-not-versioned", Summary: s.backend.BucketURL() + " is not versioned, so a state that is overwritten is lost.",
			Fix: "Turn versioning on with: " + command("aws", "s3api", "put-bucket-versioning", "--bucket", store.Bucket, "--versioning-configuration", "Status=Enabled"),
		})
	}
}

// s3Cautions are what the files alone tell of an s3 backend.
func (s *stack) s3Cautions() (list []runner.Failure) {
	if s.backend.Type != "s3" || s.backend.Bucket == "" || s.backend.Prefix == "" {
		return nil
	}
	if !s.backend.LockFile && s.backend.LockTable == "" {
		list = append(list, runner.Failure{
			ID: "no-state-locking", Where: s.where(s.backend.Place), Summary: "The s3 backend takes no lock, so two runs at once can overwrite each other's state.",
			Fix: "Add use_lockfile = true (from Terraform or OpenTofu 1.10), or name a dynamodb_table.",
		})
	}
	return list
}

// otherRoots are the roots and units of the checkout that are not in this run, as far as they can be read.
func (u *up) otherRoots() []*stack {
	if u.others != nil {
		return u.others
	}
	u.others = []*stack{}
	add := func(dir string, open func() *stack) {
		if isHere := func(s *stack) bool { return s.dir == dir }; !slices.ContainsFunc(slices.Concat(u.stacks, u.others), isHere) {
			if other := open(); other.root != nil {
				u.others = append(u.others, other)
			}
		}
	}
	for _, dir := range u.all {
		places, isTerragrunt, _ := u.unitsIn(dir)
		if !isTerragrunt {
			add(dir, func() *stack { return u.readAlone(dir) })
		}
		for _, place := range places {
			add(place.Dir, func() *stack {
				// As it would be with the same credentials.
				other := u.prepare(place.Dir, false, rootSettings{})
				other.inputs.CallerAccount = u.main.inputs.CallerAccount
				_ = other.readFiles(u.cache)
				return other
			})
		}
	}
	return u.others
}
