package checks

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/apply"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/live"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/repair"
	"github.com/tfhatch/tfhatch/steps/internal/schedule"
	"github.com/tfhatch/tfhatch/steps/internal/sourced"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// CheckState reports what init will have to mend, and what it cannot.
func CheckState(ctx context.Context, s *tfroot.Session, r preflight.Reporter) {
	const carryOn = "Run tfhatch, which offers to mend that."
	before := r.Count()
	if changed := states.CheckBackendUnchanged(s); changed != nil {
		r.Stop(changed)
		return
	}
	if conflict, ok := errors.AsType[*runner.Failure](states.CheckStates(ctx, s)); ok {
		r.Stop(conflict)
		return
	}
	leftovers, _ := states.FindLeftovers(ctx, s) // a bucket that cannot be read has been reported
	for _, left := range leftovers {
		r.Offer(preflight.Warning, &runner.Failure{ID: "local-state-left", Summary: s.Shown(left.Path) + " is left from before the backend.", Fix: carryOn})
	}
	if s.HasUnsavedState() {
		r.Offer(preflight.Warning, &runner.Failure{ID: "tf-errored-state", Summary: "An earlier apply could not save its state, and left " + s.Shown(s.UnsavedState()) + ".", Fix: carryOn})
	}

	left, err := journal.Read(s.Scope().Dir())
	if err != nil {
		r.Stop(s.Explain(ctx, "Reading the journal", err))
	}
	var unrecorded []string
	for _, creation := range left.Creations {
		if _, recorded := s.Observed.State.At(creation.Address); !recorded {
			unrecorded = append(unrecorded, creation.Address)
		}
	}
	if len(unrecorded) > 0 {
		r.Offer(preflight.Warning, &runner.Failure{ID: "apply-unfinished", Summary: "An apply here began to create " + prose.Some(unrecorded) + ", which the state lacks.", Fix: carryOn})
	}
	if s.Store != nil && !s.Bucket.Missing {
		switch lock, held, _ := s.Store.Lock(ctx, s.Workspace.Text); { // a bucket that cannot be read has been reported
		case held && live.IsDeadRuns(ctx, s, lock, left):
			r.Offer(preflight.Warning, &runner.Failure{ID: "own-lock-left", Summary: "A run in this checkout has died and left the state locked.", Fix: carryOn})
		case held:
			r.Offer(preflight.Warning, repair.LockedOut(s, lock))
		}
	}
	if r.Count() == before && s.Observed.StateErr == nil {
		r.Pass(prose.Count(len(s.Observed.State.Resources), "resource") + " recorded")
	}
}

// checkSecrets finds the secrets that a workload reads and nothing fills.
func checkSecrets(ctx context.Context, s *tfroot.Session, r preflight.Reporter) {
	for _, read := range apply.Unfilled(s, s.Module.SecretReads()) {
		switch exists, filled, err := apply.Secrets(s).Secret(ctx, read); {
		case err != nil:
			r.Unknown("The secret "+read.Name, err)
		case filled:
			r.Pass(read.Name + " has a value")
		case !exists && read.Declared == "":
			r.Warn(&runner.Failure{
				ID: "run-secret-missing", Where: s.Where(read.Place), Summary: read.Workload + " reads the secret " + read.Name + ", which does not exist and which this root does not declare.",
				Fix: "Unless something else creates it first, run: " + apply.Secrets(s).SecretCommand(read, false),
			})
		case !apply.Fillable(read):
			r.Warn(&runner.Failure{
				ID: "run-secret-no-version", Where: s.Where(read.Place), Summary: read.Workload + " reads version " + read.Version + " of the secret " + read.Name + ", which is missing or not enabled.",
				Fix: "Name a version that is there, or latest.",
			})
		case apply.IsSupplied(s.Run, read.Name):
			r.Pass(read.Name + " will get the value that you have named")
		default:
			r.Add(preflight.Finding{Status: preflight.Problem, Failure: *apply.EmptySecrets(s, []project.SecretRead{read}, exists)})
		}
	}
}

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
