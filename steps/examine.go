package steps

import (
	"context"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// seen is what the checks have learnt of a root's cloud.
type seen struct {
	member        string // who the provider acts as, in the form of an IAM policy, or ""
	backendMember string
	projectNumber string // "" when the project could not be read
	state         terraform.Snapshot
	stateErr      error // why the state is not known
	resumes       bool  // an earlier run here is unfinished, and nobody has overtaken it
	guarded       bool  // a workload was serving before this run, or before the one that it resumes
	live          bool
	disabledAPIs  []projectAPIs
}

// examine makes every check, side by side, so that a newcomer learns at once all
// that is missing. Where signing in would help and somebody can, it offers that and looks again.
func (u *up) examine(ctx context.Context, t *runner.Task) ([]Finding, error) {
	for {
		list := u.examineOnce(ctx, t)
		signedIn, err := u.offerLogin(ctx, t, list)
		isOutdated := slices.ContainsFunc(u.stacks, (*stack).isReadWithoutAccount)
		if err != nil || (!signedIn && !isOutdated) || ctx.Err() != nil {
			return list, err
		}
		if slices.ContainsFunc(u.stacks, func(s *stack) bool { return s.cloudKind() == project.AWS }) {
			if t.CanAsk() {
				t.StartOver()
			}
			if err := u.settle(ctx, t); err != nil {
				return nil, err
			}
		}
	}
}

func (u *up) examineOnce(ctx context.Context, t *runner.Task) []Finding {
	all := &findings{}
	var tools conc.WaitGroup
	var engineErr error
	if u.engine == nil && !u.takesDown && slices.ContainsFunc(u.stacks, func(s *stack) bool { return len(s.wantedImages()) > 0 }) {
		tools.Go(func() { engineErr = u.connectEngine(ctx) })
	}
	var terraforms conc.WaitGroup
	for _, s := range u.stacks {
		terraforms.Go(func() { s.checkTerraform(ctx, s.reporter(ctx, all, terraformCheck)) })
	}

	if u.hasUnits() {
		tools.Go(func() { u.checkTerragrunt(ctx, u.main.reporter(ctx, all, terragruntCheck)) })
	}

	u.eachStack(func(s *stack) { s.checkCredentials(ctx, t, s.reporter(ctx, all, credentialsCheck)) })
	u.artifacts = nil
	reached := !slices.ContainsFunc(u.stacks, func(s *stack) bool { return s.cloud == nil || s.isReadWithoutAccount() })
	if reached {
		u.eachStack(func(s *stack) { s.lookAtCloud(ctx, all) })
		reached = !slices.ContainsFunc(all.sorted(), func(f Finding) bool {
			return f.stops && slices.Contains([]string{credentialsCheck, projectCheck, accountCheck}, f.Check)
		})
	}
	terraforms.Wait() // a Terraform at work in the root would seem to hold its lock
	if reached {
		for _, d := range u.deployers() {
			d.nameByRendering(ctx, t)
		}
		for _, s := range u.stacks {
			s.images = nil
			s.planBucket()
			if err := s.adoptImages(ctx, t, s.wantedImages()); err != nil {
				s.reporter(ctx, all, imagesCheck).stop(s.explain(ctx, "The check", err))
			}
		}
		u.eachStack(func(s *stack) { s.lookForResume(ctx) })
		for _, s := range u.stacks {
			s.seen.live = s.looksLive(ctx)
		}
		u.eachStack(func(s *stack) { s.checkCloud(ctx, all) })
	}
	if u.takesDown {
		tools.Wait()
		return all.sorted()
	}
	u.checkEcspresso(ctx, u.main.reporter(ctx, all, ecspressoCheck))
	tools.Wait()
	u.checkEngine(ctx, u.main.reporter(ctx, all, dockerCheck), engineErr, reached)
	return all.sorted()
}

func (u *up) eachStack(do func(*stack)) {
	var group conc.WaitGroup
	for _, s := range u.stacks {
		group.Go(func() { do(s) })
	}
	group.Wait()
}

// lookAtCloud learns what the other checks go by: the project, the bucket and the state.
func (s *stack) lookAtCloud(ctx context.Context, all *findings) {
	if s.amazon != nil {
		if s.checkAWSAccount(s.reporter(ctx, all, accountCheck)) {
			s.checkS3Bucket(ctx, s.reporter(ctx, all, bucketsCheck), s.lookAtStateAndWorkloads(ctx))
		}
		return
	}
	g := s.google
	if g == nil || s.provider.Project == "" {
		s.checkStateBucket(ctx, g, s.reporter(ctx, all, bucketsCheck), s.lookAtState(ctx))
		return
	}
	var group conc.WaitGroup
	var number string
	var projectErr, bucketErr error
	group.Go(func() { number, projectErr = g.provider.ProjectNumber(ctx, s.provider.Project) })
	group.Go(func() { bucketErr = s.lookAtStateAndWorkloads(ctx) })
	group.Wait()
	s.seen.projectNumber = number
	s.checkProject(ctx, s.reporter(ctx, all, projectCheck), projectErr)
	s.checkStateBucket(ctx, g, s.reporter(ctx, all, bucketsCheck), bucketErr)
}

// lookAtState fails when it is not known whether the bucket exists.
func (s *stack) lookAtState(ctx context.Context) error {
	defer func() { s.isLeftAsItIs = s.isOutside && s.seen.state.HasContent }()
	s.bucket, s.seen.state, s.seen.stateErr = s.placeBucket(), terraform.Snapshot{}, nil
	switch {
	case s.backend.Type == "local":
		s.seen.state, s.seen.stateErr = terraform.ReadSnapshot(s.localState())
		return nil
	case s.store == nil:
		s.seen.stateErr = errOtherBackend
		return nil
	}
	var group conc.WaitGroup
	var state terraform.Snapshot
	var stateErr error
	group.Go(func() { s.lookForLockTable(ctx) })
	group.Go(func() { state, stateErr = s.store.state(ctx, s.workspace.value) })
	exists, err := s.store.exists(ctx)
	group.Wait()
	if s.bucket.missing, s.seen.stateErr = !exists && err == nil, err; exists {
		s.seen.state, s.seen.stateErr = state, stateErr
	}
	return err
}

// looksLive is isLive as far as it can be told before init. A project that cannot be seen into is taken for live if it has workloads on record.
func (s *stack) looksLive(ctx context.Context) bool {
	live, err := s.isLive(ctx, s.seen.state.State)
	return live || err != nil
}

func (s *stack) checkCloud(ctx context.Context, all *findings) {
	if s.isLeftAsItIs {
		return
	}
	if s.takesDown {
		s.checkState(ctx, s.reporter(ctx, all, stateCheck))
		return
	}
	checks := map[string]func(reporter){
		stateCheck: func(r reporter) { s.checkState(ctx, r) },
		imagesCheck: func(r reporter) {
			if err := s.checkRepositories(ctx); err != nil {
				r.stop(s.explain(ctx, "The check", err))
			}
		},
	}
	if s.amazon != nil {
		checks[filesCheck] = func(r reporter) { s.checkNamedServices(ctx, r) }
	}
	if g := s.google; g != nil && s.provider.Project != "" {
		checks[credentialsCheck] = func(r reporter) { s.checkQuotaProject(ctx, g, r) }
		checks[billingCheck] = func(r reporter) { s.checkBilling(ctx, g, r) }
		checks[bucketsCheck] = func(r reporter) { s.checkBucketNames(ctx, g, r) }
		checks[apisCheck] = func(r reporter) { s.checkAPIs(ctx, g, r) }
		checks[permissionsCheck] = func(r reporter) { s.checkPermissions(ctx, g, r) }
		checks[secretsCheck] = func(r reporter) { s.checkSecrets(ctx, r) }
	}
	var running conc.WaitGroup
	for name, check := range checks {
		if !slices.Contains(s.opts.SkipChecks, name) {
			running.Go(func() { check(s.reporter(ctx, all, name)) })
		}
	}
	running.Wait()
}

func (s *stack) reporter(ctx context.Context, all *findings, check string) reporter {
	r := reporter{all: all, check: check, explain: func(step string, err error) *runner.Failure { return s.explain(ctx, step, err) }}
	// What units share is reported once.
	if !s.isMain && s.dir != "" && (!s.isUnit() || check == stateCheck) {
		r.root = s.shown(s.dir)
	}
	return r
}

// SkippableChecks are those that judge ahead of Terraform, and so can be wrong about an unusual set-up.
func SkippableChecks() []string {
	return []string{billingCheck, apisCheck, permissionsCheck, sharedTagsCheck}
}
