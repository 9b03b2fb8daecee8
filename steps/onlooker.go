package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"

	"github.com/tfhatch/tfhatch/internal/diagnose"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// onlooker fills in a Progress from what it sees in the cloud.
type onlooker struct{ Progress }

// note leaves out what is no step of a unit's.
func (o *onlooker) note(s *stack, id, title string, status runner.Status, detail string) {
	switch {
	case !s.isUnit() || (id == infraID && isSplit(s)):
	case id == applyID:
		title = "Apply"
	case id == bucketID && s.hasStore() && bucketOwner(s) == s:
		o.Steps = append(o.Steps, StepState{bucketStepID(s), title, status, detail})
		return
	default:
		return
	}
	o.Steps = append(o.Steps, StepState{s.id(id), s.titled(title), status, detail})
}

// why words a look that failed, and lists its fix once.
func (o *onlooker) why(ctx context.Context, s *stack, err error) string {
	failure := s.explain(ctx, "A look", err)
	if failure.ID == "" {
		return prose.FirstLine(err.Error())
	}
	if failure.Cause = ""; !slices.ContainsFunc(o.Problems, func(f runner.Failure) bool { return f.Fix == failure.Fix }) {
		o.Problems = append(o.Problems, *failure)
	}
	return failure.Summary
}

// atRoot follows the look at the state, and takes its error.
func (o *onlooker) atRoot(ctx context.Context, t *runner.Task, s *stack, err error) error {
	name := s.backend.BucketURL()
	switch {
	case err != nil && diagnose.IsAboutCredentials(s.explain(ctx, "", err).ID):
		return err
	case s.store == nil:
		o.note(s, bucketID, "State bucket", runner.Skipped, "the "+s.backend.Type+" backend is used as it is")
	case err != nil:
		o.note(s, bucketID, "State bucket", Unknown, o.why(ctx, s, err))
	case s.bucket.Missing:
		o.note(s, bucketID, "State bucket", runner.Pending, name+" does not exist")
	case s.bucket.TableMissing:
		o.note(s, bucketID, "State bucket", runner.Pending, name+" exists, but not the lock table "+s.backend.LockTable)
	default:
		o.note(s, bucketID, "State bucket", runner.Done, name+" exists")
	}
	switch {
	case s.seen.stateErr != nil:
		o.note(s, initID, "Initialise", Unknown, "the state cannot be read: "+o.why(ctx, s, s.seen.stateErr))
	case s.seen.state.Lineage == "":
		o.note(s, initID, "Initialise", runner.Pending, "workspace "+s.workspace.Text+" has no state")
	default:
		o.note(s, initID, "Initialise", runner.Done, "workspace "+s.workspace.Text+" has state")
	}

	all := &preflight.Findings{}
	s.state, s.knowsState = s.seen.state.State, true
	var group conc.WaitGroup
	group.Go(func() { checkState(ctx, s, reporter(ctx, s, all, preflight.StateCheck)) })
	gone := lookForGone(ctx, s, &group)
	imagesErr := adoptImages(ctx, t, s, s.wantedImages())
	group.Wait()
	for _, finding := range all.Sorted() {
		if finding.Status != preflight.Passed {
			o.Problems = append(o.Problems, finding.Failure)
		}
	}

	status, detail := recordedShare(s, gone, func(address string) bool { return !s.module.Defers(address) })
	o.note(s, infraID, "Infrastructure", status, detail)
	if imagesErr != nil {
		o.Steps = append(o.Steps, StepState{"push", s.titled("Images"), Unknown, o.why(ctx, s, imagesErr)})
	}
	for _, img := range s.images {
		if s.owns(img) {
			o.atImage(ctx, s, img)
		}
	}
	status, detail = recordedShare(s, gone, func(string) bool { return true })
	o.note(s, applyID, "Full apply", status, detail)
	return nil
}

// recordedShare compares the chosen resources with the state. Only a plan could tell whether their settings agree.
func recordedShare(s *stack, isGone []bool, chosen func(address string) bool) (runner.Status, string) {
	if s.seen.stateErr != nil {
		return Unknown, "the state cannot be read"
	}
	var absent, tainted, gone []string
	recorded, instances := map[string]bool{}, 0 // a plan counts instances too
	for i, resource := range s.seen.state.Resources {
		if !chosen(terraform.ConfigAddress(resource.Address)) {
			continue
		}
		instances++
		if recorded[terraform.ConfigAddress(resource.Address)] = true; resource.Tainted {
			tainted = append(tainted, resource.Address)
		} else if isGone[i] {
			gone = append(gone, resource.Address)
		}
	}
	for _, resource := range s.module.Resources() {
		if !resource.Data && resource.Certain && chosen(resource.Address) && !recorded[resource.Address] {
			absent = append(absent, resource.Address)
		}
	}
	switch {
	case len(tainted) > 0:
		return runner.Failed, "an apply failed on " + prose.Some(tainted)
	case len(gone) > 0:
		return runner.Pending, "recorded, but gone from the cloud: " + prose.Some(gone)
	case len(absent) > 0 && len(recorded) > 0:
		return runner.Pending, fmt.Sprintf("%d of %d recorded; not yet %s", instances, instances+len(absent), prose.Some(absent))
	case len(absent) > 0 || (len(recorded) == 0 && s.module.HasUnreadParts()):
		return runner.Pending, "nothing is recorded"
	case len(recorded) == 0:
		return runner.Skipped, "it has no resources"
	}
	return runner.Done, prose.Count(instances, "resource") + " recorded"
}

// lookForGone answers for each resource of the state, once the group has ended.
func lookForGone(ctx context.Context, s *stack, group *conc.WaitGroup) []bool {
	gone := make([]bool, len(s.seen.state.Resources))
	for i, resource := range s.seen.state.Resources {
		group.Go(func() { gone[i] = isGone(ctx, s, resource) })
	}
	return gone
}

// isGone looks for the kinds of resource that tfhatch can ask for without Terraform.
func isGone(ctx context.Context, s *stack, resource terraform.Resource) bool {
	if w, _ := project.WorkloadFrom(resource.Type, resource.Address, resource.Values); w.Kind != "" && w.Kind.Cloud() == s.cloudKind() {
		images, err := s.account.Images(ctx, w)
		return err == nil && len(images) == 0
	}
	if repository, ok := project.RecordedRepository(resource.Type, resource.Values); ok && project.CloudOf(resource.Type) == s.cloudKind() {
		absent, _ := s.account.LacksRepository(ctx, repository)
		return absent
	}
	return false
}

func (o *onlooker) atImage(ctx context.Context, s *stack, img *image) {
	status, detail := runner.Pending, img.shownRef()+" is not in the registry"
	if img.digests != nil {
		status, detail = runner.Done, img.ref+" is in the registry as "+prose.ShortDigest(img.digests[0])
	} else if absent, _ := s.account.LacksRepository(ctx, img.Repository); !absent {
		if err := lookInRegistry(ctx, s, img.artifact); err != nil {
			status, detail = Unknown, o.why(ctx, s, err)
		}
	}
	built := map[runner.Status]string{runner.Done: "it has been pushed", runner.Pending: "no build has been pushed", Unknown: "the registry does not say"}
	o.Steps = append(o.Steps, StepState{img.buildID(), "Build " + img.key, status, built[status]}, StepState{img.pushID(), "Push " + img.key, status, detail})
}

// atGates runs none of the project's commands, not even a test.
func (o *onlooker) atGates(ctx context.Context, t *runner.Task, u *up) {
	for _, g := range u.gates {
		step := StepState{ID: g.id, Title: g.title(), Status: Unknown, Detail: "only its own test can tell, which status does not run"}
		if d := u.serviceOf(g); d != nil {
			d.nameByRendering(ctx, t)
			switch exists, err := d.exists(ctx); {
			case err != nil:
				step.Detail = o.why(ctx, d.home, err)
			case exists:
				step.Status, step.Detail = runner.Done, d.workload.Name+" exists in the cluster "+d.workload.Cluster
			default:
				step.Status, step.Detail = runner.Pending, d.workload.Name+" does not exist"
			}
		}
		if g.isStep() {
			o.Steps = append(o.Steps, step)
		}
	}
}

func (o *onlooker) atWorkloads(ctx context.Context, t *runner.Task, u *up) {
	var states []StepState
	for _, d := range u.deployers() {
		if !d.isNamed() {
			states = append(states, StepState{Status: Unknown, Detail: "the name of ecspresso's service is not known"})
		}
	}
	for _, s := range u.stacks {
		if s.isLeftAsItIs {
			continue
		}
		workloads, _ := s.workloadsIn(s.seen.state.State)
		for _, w := range slices.Concat(s.module.Workloads, s.outsideWorkloads()) {
			if w = s.located(w); slices.ContainsFunc(workloads, func(known project.Workload) bool { return known.Address == w.Address || known.Is(w) }) {
				continue
			} else if s.isNamed(project.Slot{Workload: w}) {
				workloads = append(workloads, w)
			} else if s.seen.stateErr != nil || len(workloads) == 0 {
				states = append(states, StepState{Status: Unknown, Detail: "the name of " + w.Address + " is not known"})
			}
		}
		for _, w := range workloads {
			status, detail := o.atWorkload(ctx, t, s, w)
			states = append(states, StepState{Status: status, Detail: w.Name + " " + detail})
		}
	}
	verify := StepState{ID: verifyID, Title: "Verify", Status: runner.Skipped}
	var details []string
	worstLast := []runner.Status{runner.Skipped, runner.Done, Unknown, runner.Pending, runner.Running, runner.Failed}
	for _, state := range states {
		if details = append(details, state.Detail); slices.Index(worstLast, state.Status) > slices.Index(worstLast, verify.Status) {
			verify.Status = state.Status
		}
	}
	verify.Detail = cmp.Or(strings.Join(details, "; "), "there is no "+workloadWord(u.main))
	o.Steps, o.Deployed = append(o.Steps, verify), verify.Status == runner.Done
}

func (o *onlooker) atWorkload(ctx context.Context, t *runner.Task, s *stack, w project.Workload) (runner.Status, string) {
	images, err := s.account.Images(ctx, w)
	if err == nil && len(images) == 0 {
		return runner.Pending, "does not exist"
	}
	status, statusErr := s.account.Status(ctx, w)
	switch err = cmp.Or(err, statusErr); {
	case err != nil:
		return Unknown, "cannot be read: " + o.why(ctx, s, err)
	case !status.Settled:
		return runner.Running, "is being deployed"
	case !status.Ready && status.Served:
		o.servesEarlier = true
		return runner.Failed, strings.TrimSuffix("serves an earlier revision at "+status.URL, " at ") + ", since its latest failed: " + prose.FirstLine(status.Problem)
	case !status.Ready:
		return runner.Failed, "is not Ready: " + o.why(ctx, s, errors.New(status.Problem))
	}
	ready := describeWorkload(ctx, t, s, w, status)
	ready.Images, ready.Placeholder = images, slices.ContainsFunc(images, project.IsPlaceholder)
	if o.Workloads = append(o.Workloads, ready); ready.Placeholder {
		return runner.Pending, "runs a placeholder"
	}
	return runner.Done, "is Ready"
}
