package steps

import (
	"context"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
)

func examineOnce(ctx context.Context, t *runner.Task, u *up) []preflight.Finding {
	all := &preflight.Findings{}
	var tools conc.WaitGroup
	var engineErr error
	if u.images.engine == nil && !u.takesDown && slices.ContainsFunc(u.stacks, func(s *stack) bool { return len(s.wantedImages()) > 0 }) {
		tools.Go(func() { engineErr = u.images.connectEngine(ctx) })
	}
	var terraforms conc.WaitGroup
	for _, s := range u.stacks {
		terraforms.Go(func() { checkTerraform(ctx, s, reporter(ctx, s, all, preflight.TerraformCheck)) })
	}

	if u.hasUnits() {
		tools.Go(func() { checkTerragrunt(ctx, u, reporter(ctx, u.main, all, preflight.TerragruntCheck)) })
	}

	eachStack(u, func(s *stack) { checkCredentials(ctx, t, s, reporter(ctx, s, all, preflight.CredentialsCheck)) })
	u.images.artifacts = nil
	reached := !slices.ContainsFunc(u.stacks, func(s *stack) bool { return s.account == nil || isReadWithoutAccount(s) })
	if reached {
		eachStack(u, func(s *stack) { lookAtCloud(ctx, s, all) })
		reached = !slices.ContainsFunc(all.Sorted(), func(f preflight.Finding) bool {
			return f.Stops && slices.Contains([]string{preflight.CredentialsCheck, preflight.ProjectCheck, preflight.AccountCheck}, f.Check)
		})
	}
	terraforms.Wait() // a Terraform at work in the root would seem to hold its lock
	if reached {
		for _, d := range u.services {
			d.nameByRendering(ctx, t)
		}
		for _, s := range u.stacks {
			s.images = nil
			planBucket(s)
			if err := adoptImages(ctx, t, s, s.wantedImages()); err != nil {
				reporter(ctx, s, all, preflight.ImagesCheck).Stop(s.explain(ctx, "The check", err))
			}
		}
		eachStack(u, func(s *stack) { lookForResume(ctx, s) })
		for _, s := range u.stacks {
			s.seen.live = looksLive(ctx, s)
		}
		eachStack(u, func(s *stack) { checkCloud(ctx, s, all) })
	}
	if u.takesDown {
		tools.Wait()
		return all.Sorted()
	}
	checkEcspresso(ctx, u, reporter(ctx, u.main, all, preflight.EcspressoCheck))
	tools.Wait()
	checkEngine(ctx, u, reporter(ctx, u.main, all, preflight.DockerCheck), engineErr, reached)
	return all.Sorted()
}

func eachStack(u *up, do func(*stack)) {
	var group conc.WaitGroup
	for _, s := range u.stacks {
		group.Go(func() { do(s) })
	}
	group.Wait()
}

// lookAtCloud learns what the other checks go by: the project, the bucket and the state.
func lookAtCloud(ctx context.Context, s *stack, all *preflight.Findings) {
	s.account.CheckAccess(ctx, reporter(ctx, s, all, preflight.BucketsCheck), func() (cloud.Observed, error) {
		err := lookAtStateAndWorkloads(ctx, s)
		return observed(s), err
	})
}

func observed(s *stack) cloud.Observed {
	o := cloud.Observed{
		Root: s.forCloud(), All: s.run.roots(), Earlier: s.run.roots()[:slices.Index(s.run.stacks, s)+1],
		Bucket: s.bucket, State: s.seen.state.State, StateErr: s.seen.stateErr, MayDeploy: s.mayDeploy(), IsLive: s.seen.live,
		IsFirst:      s.seen.stateErr == nil && !s.seen.live && !s.hasUnsavedState() && (s.store == nil || !hasLocalState(s)),
		IsProtecting: bucketIsUnprotected(s), ServesWithoutState: func(ctx context.Context) bool { return servesWithoutState(ctx, s) },
	}
	for _, img := range s.images {
		if s.owns(img) {
			o.Pushes = append(o.Pushes, cloud.Push{Repository: img.Repository, IsCertain: s.run.images.needsBuild(img.artifact) && img.Placeholder == ""})
		}
	}
	return o
}

// lookAtState fails when it is not known whether the bucket exists.
func lookAtState(ctx context.Context, s *stack) error {
	defer func() { s.isLeftAsItIs = s.isOutside && s.seen.state.HasContent }()
	s.bucket, s.seen.state, s.seen.stateErr = placeBucket(s), terraform.Snapshot{}, nil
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
	if table, ok := s.store.(cloud.LockTabler); ok && s.backend.LockTable != "" {
		group.Go(func() {
			exists, err := table.TableExists(ctx) // one that cannot be seen is taken to be there: Terraform has the last word
			s.bucket.TableMissing = !exists && err == nil
		})
	}
	group.Go(func() { state, stateErr = s.store.State(ctx, s.workspace.Text) })
	exists, err := s.store.Exists(ctx)
	group.Wait()
	if s.bucket.Missing, s.seen.stateErr = !exists && err == nil, err; exists {
		s.seen.state, s.seen.stateErr = state, stateErr
	}
	return err
}

// looksLive is isLive as far as it can be told before init. A project that cannot be seen into is taken for live if it has workloads on record.
func looksLive(ctx context.Context, s *stack) bool {
	live, err := isLive(ctx, s, s.seen.state.State)
	return live || err != nil
}

func checkCloud(ctx context.Context, s *stack, all *preflight.Findings) {
	if s.isLeftAsItIs {
		return
	}
	if s.run.takesDown {
		checkState(ctx, s, reporter(ctx, s, all, preflight.StateCheck))
		return
	}
	checks := s.account.Checks(observed(s))
	for name, check := range map[string]func(context.Context, *stack, preflight.Reporter){
		preflight.StateCheck: checkState, preflight.FilesCheck: checkNamedServices, preflight.SecretsCheck: checkSecrets, preflight.ImagesCheck: checkImageRepositories,
	} {
		checks = append(checks, preflight.Check{Name: name, Run: func(ctx context.Context, r preflight.Reporter) { check(ctx, s, r) }})
	}
	var running conc.WaitGroup
	for _, check := range checks {
		if !slices.Contains(s.run.opts.SkipChecks, check.Name) {
			running.Go(func() { check.Run(ctx, reporter(ctx, s, all, check.Name)) })
		}
	}
	running.Wait()
}

func reporter(ctx context.Context, s *stack, all *preflight.Findings, check string) preflight.Reporter {
	r := preflight.Reporter{Findings: all, Check: check, Explain: func(step string, err error) *runner.Failure { return s.explain(ctx, step, err) }}
	// What units share is reported once.
	if !s.isMain && s.dir != "" && (!s.isUnit() || check == preflight.StateCheck) {
		r.Root = s.Shown(s.dir)
	}
	return r
}

// prefetch asks side by side what will be asked about the workloads one by one.
func prefetch(ctx context.Context, s *stack, workloads []project.Workload) {
	if !s.account.IsCaching() {
		return
	}
	var group conc.WaitGroup
	for _, w := range workloads {
		group.Go(func() { s.account.Prefetch(ctx, w) })
	}
	group.Wait()
}

// lookAtStateAndWorkloads is lookAtState, with a look ahead at the workloads that the files or the state name.
func lookAtStateAndWorkloads(ctx context.Context, s *stack) error {
	named := s.namedWorkloads()
	var group conc.WaitGroup
	defer group.Wait()
	group.Go(func() { prefetch(ctx, s, named) })
	err := lookAtState(ctx, s)
	recorded, _ := s.workloadsIn(s.seen.state.State) // whoever asks next reports that
	prefetch(ctx, s, recorded)
	return err
}

// isReadWithoutAccount holds when signing in has succeeded only since the files were read.
func isReadWithoutAccount(s *stack) bool {
	return s.account != nil && s.account.Home().Account != s.inputs.Account && s.run.homes[s.dir].hasFailed
}

func checkImageRepositories(ctx context.Context, s *stack, r preflight.Reporter) {
	if err := checkRepositories(ctx, s); err != nil {
		r.Stop(s.explain(ctx, "The check", err))
	}
}
