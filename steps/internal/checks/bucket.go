package checks

import (
	"cmp"
	"slices"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// BucketNote is what the checkpoint keeps of a bucket that takes several requests to make.
type BucketNote struct {
	Unprotected bool `json:"unprotected,omitempty"` // this checkout has begun to create it, and not finished
}

func BucketIsUnprotected(s *tfroot.Session) bool {
	owner := s
	if s.IsUnit() {
		owner = BucketOwner(s)
	}
	return runner.Peek[BucketNote](owner.Scope(), schedule.BucketID).Unprotected
}

// planBucket works out who creates a missing bucket, and where.
func planBucket(s *tfroot.Session) {
	if !s.Bucket.Missing {
		return
	}
	for _, other := range s.Run.Sessions[:slices.Index(s.Run.Sessions, s)] {
		if other.Backend.Bucket == s.Backend.Bucket || other.Module.CreatesBucket(s.Backend.Bucket) {
			s.Bucket.MadeBy = other.Dir
			return
		}
	}
	for _, other := range s.Run.Sessions {
		if declared := other.Module.StateBucket; declared != nil && other.Backend.Bucket == s.Backend.Bucket {
			if s.Bucket.IsBackends() {
				s.Bucket.Declared = declared
				continue
			}
			// Any other place than the resource's would make Terraform want to replace it.
			source := s.Where(declared.Place)
			s.Bucket.Declared, s.Bucket.Location = declared, sourced.By(source, declared.Settings.Location)
			s.Bucket.Project = cmp.Or(sourced.By(source, declared.Settings.Project), s.Bucket.Project)
			if s.Bucket.Location.Text == "" {
				s.Bucket.Location = s.BucketLocation
			}
		}
	}
}

// PlaceBucket is where a bucket of tfhatch's own goes.
func PlaceBucket(s *tfroot.Session) cloud.BucketSpec {
	unit := s.ForCloud().Unit()
	spec := cloud.BucketSpec{
		Project:  cmp.Or(s.BucketProject, sourced.By("remote_state", unit.BucketProject), sourced.By("the provider's project", s.Provider.Project)),
		Location: cmp.Or(s.BucketLocation, sourced.By("remote_state", unit.BucketLocation), sourced.By("the provider's region", s.Provider.Region)),
	}
	for _, w := range slices.Concat(s.Module.Workloads, s.Run.Main.Module.Workloads) {
		spec.Location = cmp.Or(spec.Location, sourced.By(s.Where(w.Place), w.Location))
	}
	return s.Account.PlaceBucket(spec)
}

// BucketOwner is the first unit with this unit's bucket and lock table, whose step sees to them.
func BucketOwner(s *tfroot.Session) *tfroot.Session {
	return s.Run.Sessions[slices.IndexFunc(s.Run.Sessions, func(other *tfroot.Session) bool {
		return other == s || (other.Backend.Bucket == s.Backend.Bucket && other.Backend.LockTable == s.Backend.LockTable && other.HasStore())
	})]
}
