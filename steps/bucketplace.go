package steps

import (
	"cmp"
	"slices"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
)

// bucketNote is what the checkpoint keeps of a bucket that takes several requests to make.
type bucketNote struct {
	Unprotected bool `json:"unprotected,omitempty"` // this checkout has begun to create it, and not finished
}

func bucketIsUnprotected(s *stack) bool {
	owner := s
	if s.isUnit() {
		owner = bucketOwner(s)
	}
	return runner.Peek[bucketNote](owner.scope(), bucketID).Unprotected
}

// planBucket works out who creates a missing bucket, and where.
func planBucket(s *stack) {
	if !s.bucket.Missing {
		return
	}
	for _, other := range s.run.stacks[:slices.Index(s.run.stacks, s)] {
		if other.backend.Bucket == s.backend.Bucket || other.module.CreatesBucket(s.backend.Bucket) {
			s.bucket.MadeBy = other.dir
			return
		}
	}
	for _, other := range s.run.stacks {
		if declared := other.module.StateBucket; declared != nil && other.backend.Bucket == s.backend.Bucket {
			if s.bucket.IsBackends() {
				s.bucket.Declared = declared
				continue
			}
			// Any other place than the resource's would make Terraform want to replace it.
			source := s.Where(declared.Place)
			s.bucket.Declared, s.bucket.Location = declared, sourced.By(source, declared.Settings.Location)
			s.bucket.Project = cmp.Or(sourced.By(source, declared.Settings.Project), s.bucket.Project)
			if s.bucket.Location.Text == "" {
				s.bucket.Location = s.bucketLocation
			}
		}
	}
}

// placeBucket is where a bucket of tfhatch's own goes.
func placeBucket(s *stack) cloud.BucketSpec {
	unit := s.forCloud().Unit()
	spec := cloud.BucketSpec{
		Project:  cmp.Or(s.bucketProject, sourced.By("remote_state", unit.BucketProject), sourced.By("the provider's project", s.provider.Project)),
		Location: cmp.Or(s.bucketLocation, sourced.By("remote_state", unit.BucketLocation), sourced.By("the provider's region", s.provider.Region)),
	}
	for _, w := range slices.Concat(s.module.Workloads, s.run.main.module.Workloads) {
		spec.Location = cmp.Or(spec.Location, sourced.By(s.Where(w.Place), w.Location))
	}
	return s.account.PlaceBucket(spec)
}

// bucketOwner is the first unit with this unit's bucket and lock table, whose step sees to them.
func bucketOwner(s *stack) *stack {
	return s.run.stacks[slices.IndexFunc(s.run.stacks, func(other *stack) bool {
		return other == s || (other.backend.Bucket == s.backend.Bucket && other.backend.LockTable == s.backend.LockTable && other.hasStore())
	})]
}
