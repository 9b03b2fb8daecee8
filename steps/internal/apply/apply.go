// Package apply takes a saved plan through its guards and its approval, and applies it with a journal.
package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/repair"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// ApplyPlan has a saved plan approved and applies that very plan.
func ApplyPlan(ctx context.Context, t *runner.Task, s *tfroot.Session, step string, plan *terraform.Plan, proposal runner.Proposal) (runner.Outcome, error) {
	if err := ProtectStateBucket(s, plan); err != nil {
		return runner.Fail(err)
	}
	if err := repair.ImportBeforeApply(ctx, t, s, plan); err != nil {
		return runner.Fail(err)
	}
	if err := repair.RefuseLostValues(t, s, plan); err != nil {
		return runner.Fail(err)
	}
	if earlier := s.Approved[step]; earlier != nil && plan.Within(earlier.Approval()) {
		t.Log("This plan is a part of the one that was approved.")
	} else if err := approvePlan(ctx, t, s, plan, proposal); err != nil {
		return runner.Fail(err)
	} else {
		s.Approved[step] = plan
	}
	if err := ctx.Err(); err != nil {
		return runner.Fail(err)
	}
	for _, change := range plan.Changes {
		if project.IsWorkload(change.Type) {
			s.Approvals.Claim(change)
		}
	}
	if err := s.Begin(ctx); err != nil {
		return runner.Fail(err)
	}
	if err := fillSecretsOf(ctx, t, s, step, plan); err != nil {
		return runner.Fail(err)
	}

	for _, change := range plan.Changes {
		// Terraform reports no progress for what only changes in the state.
		if change.Action != terraform.Move && change.Action != terraform.Import && change.Action != terraform.Forget {
			t.Progress(runner.Progress{Item: change.Address, Status: runner.Pending, Action: string(change.Action)})
		}
		if change.Action != terraform.Destroy {
			s.Run.Recent.Note(change.Type, change.After, states.Defaults(s))
		}
	}
	if err := NoteHooksOwed(s, true); err != nil {
		return runner.Fail(err)
	}
	if err := ApplyJournalled(t, s, plan); err != nil {
		disclaimUnmade(ctx, t, s, plan)
		return runner.Fail(repair.OfferImportsAfter(ctx, t, s, plan, err))
	}
	s.Last.Applied = plan
	if err := NoteHooksOwed(s, false); err != nil {
		return runner.Fail(err)
	}
	if plan.Empty {
		return runner.Did("no changes; its hooks have now run")
	}
	return runner.Did(tally(s.Approved[step]))
}

func ProtectStateBucket(s *tfroot.Session, plan *terraform.Plan) error {
	for _, change := range plan.Changes {
		bucket, table := resources.BucketName(change.Type, change.Before), resources.TableName(change.Type, change.Before)
		if change.Destroys() && slices.ContainsFunc(s.Run.Sessions, func(other *tfroot.Session) bool {
			return (bucket != "" && other.Backend.Bucket == bucket) || (table != "" && other.Backend.LockTable == table)
		}) {
			return &runner.Failure{
				ID: "state-bucket-destroyed", Detail: fmt.Sprintf("%s %s", change.Action, change.Address),
				Summary: "The plan would destroy the bucket that holds the state, or its lock table, so it was not applied.",
				Fix:     "Undo the change to that resource, or let go of it with: " + s.TerraformCommand() + " state rm " + shellescape.Quote(change.Address),
			}
		}
	}
	return nil
}

func tally(plan *terraform.Plan) string {
	counts := map[terraform.Action]int{}
	for _, change := range plan.Changes {
		counts[change.Action]++
	}
	var parts []string
	for _, kind := range []struct {
		action terraform.Action
		word   string
	}{
		{terraform.Create, "created"}, {terraform.Update, "updated"}, {terraform.Replace, "replaced"}, {terraform.Destroy, "destroyed"},
		{terraform.Import, "imported"}, {terraform.Move, "moved"}, {terraform.Forget, "forgotten"},
	} {
		if n := counts[kind.action]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, kind.word))
		}
	}
	if len(parts) == 0 {
		return "outputs updated"
	}
	return strings.Join(parts, ", ")
}

// hookNote is what the checkpoint keeps of a unit's hooks. A plan is empty after an after_hook has failed, and only another apply runs it again.
type hookNote struct {
	Owed bool `json:"owed,omitempty"`
}

const hooksID = "hooks"

func OwesHooks(s *tfroot.Session) bool {
	return s.IsUnit() && len(s.Module.Unit.Commands) > 0 && runner.Recall[hookNote](s.Checkpoint, hooksID).Owed
}

func NoteHooksOwed(s *tfroot.Session, owed bool) error {
	if !s.IsUnit() || len(s.Module.Unit.Commands) == 0 {
		return nil
	}
	return runner.Remember(s.Checkpoint, hooksID, hookNote{owed})
}

// RefuseMocks stops a plan that would take a mock for a dependency's output. A saved plan
// keeps it, so mock_outputs_allowed_terraform_commands does not keep it from the apply.
func RefuseMocks(s *tfroot.Session) error {
	for _, dependency := range s.Module.Unit.Dependencies {
		mocked := dependency.Mocked
		fix := "Give the unit those outputs, or take them out of mock_outputs."
		if i := slices.IndexFunc(s.Upstream, func(other *discover.Root) bool { return other.Dir == dependency.Dir }); i >= 0 && !dependency.AlwaysMocked {
			mocked = slices.DeleteFunc(slices.Clone(mocked), func(name string) bool {
				return slices.ContainsFunc(s.Run.Of(s.Upstream[i]).State.Outputs, func(output terraform.Output) bool { return output.Name == name })
			})
		} else {
			fix = "Let the dependency be applied and its outputs be read. If the values are meant, write them into inputs."
		}
		if len(mocked) > 0 {
			return &runner.Failure{
				ID: "tg-mocks-applied", Where: s.Where(dependency.Place), Fix: fix, NeedsInput: true,
				Summary: fmt.Sprintf("%s would be applied with mock values for %s of %s, so it was not.", s.UnitName(), prose.Some(mocked), s.Shown(dependency.Dir)),
			}
		}
	}
	return nil
}
