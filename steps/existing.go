package steps

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/options"
)

// What a plan would create may be there already. Unless this checkout created
// it, it may belong to another state, so only a person can have it imported.

// importBeforeApply first stops a plan that replaces one environment by another. It returns
// runner.ErrRepaired if it has changed the state, and so outdated the plan.
func importBeforeApply(ctx context.Context, t *runner.Task, s *stack, plan *terraform.Plan) error {
	if slices.ContainsFunc(plan.Changes, terraform.Change.Destroys) {
		if err := unlessRenamed(ctx, t, s, checkPlan(s, plan)); err != nil {
			return err
		}
	}
	if err := adoptPlanned(ctx, t, s, plan); err != nil {
		return err
	}
	var found []existing
	for _, change := range plan.Changes {
		if _, given := options.ValueFor(change.Address, s.run.opts.Imports); change.Action == terraform.Create && (given || workloadExists(ctx, s, plan, change)) {
			id, _ := resources.ImportID(change.Type, change.After, defaults(s))
			found = append(found, existing{change.Address, unlessSecret(t, id)})
		}
	}
	if len(found) > 0 {
		return cmp.Or(offerImports(ctx, t, s, found, ""), runner.ErrRepaired)
	}
	return noteParentsOf(s, plan)
}

// workloadExists spares a running project an apply from an empty or a wrong state, which would get far before its 409.
func workloadExists(ctx context.Context, s *stack, plan *terraform.Plan, change terraform.Change) bool {
	w, err := project.WorkloadFrom(change.Type, change.Address, change.After)
	if w = s.located(w); err != nil || !s.isNamed(project.Slot{Workload: w}) || w.Kind.Cloud() != s.cloudKind() {
		return false
	}
	recorded, _ := s.workloadsIn(plan.Prior)
	if slices.ContainsFunc(recorded, func(other project.Workload) bool { return other.Is(w) }) {
		return false // the plan destroys it under its old address
	}
	images, _ := s.account.Images(ctx, w) // on unknown, the cloud itself refuses
	return len(images) > 0
}

// offerImportsAfter returns an apply's error, unless that was for names that are taken.
func offerImportsAfter(ctx context.Context, t *runner.Task, s *stack, plan *terraform.Plan, applyErr error) error {
	fault, ok := errors.AsType[*terraform.Error](applyErr)
	if !ok || ctx.Err() != nil || s.hasUnsavedState() {
		return applyErr
	}
	var found []existing
	for _, diagnostic := range fault.Diagnostics {
		i := slices.IndexFunc(plan.Changes, func(c terraform.Change) bool { return c.Address == diagnostic.Address && c.Action == terraform.Create })
		if i >= 0 && s.diagnose(ctx, diagnostic.Text, false).ID == s.terms().AlreadyExists {
			id, _ := resources.ImportID(plan.Changes[i].Type, plan.Changes[i].After, defaults(s))
			found = append(found, existing{diagnostic.Address, unlessSecret(t, id)})
		}
	}
	if len(found) == 0 {
		return applyErr
	}
	slices.SortFunc(found, func(a, b existing) int { return cmp.Compare(a.address, b.address) })
	return cmp.Or(offerImports(ctx, t, s, found, fault.Error()), runner.ErrRepaired)
}

// offerImports is nil once it has imported them all.
func offerImports(ctx context.Context, t *runner.Task, s *stack, found []existing, detail string) error {
	if err := refuseHeld(ctx, t, s, found); err != nil {
		return err
	}
	proposal := runner.Proposal{Title: s.titled("These exist already. Let this project's Terraform manage them?"), Optional: true}
	mustAsk, complete := false, true
	for i, object := range found {
		id, given := options.ValueFor(object.address, s.run.opts.Imports)
		found[i].id = cmp.Or(id, object.id)
		mustAsk, complete = mustAsk || !given, complete && found[i].id != ""
		proposal.Changes = append(proposal.Changes, runner.Change{
			Action: "import", Subject: object.address, Note: found[i].id + "; not if another state or person manages it",
		})
	}
	if !complete || (mustAsk && !t.CanAsk()) {
		return existsAlready(s, found, detail)
	}
	failure := existsAlready(s, found, detail)
	failure.Cause = "It was made by hand, or by a deploy whose state is elsewhere. Then check the backend and the workspace instead."
	failure.Fix = howToImport(s, found)
	if decision, err := s.offerRepair(ctx, t, failure, proposal); err != nil {
		return err
	} else if decision != runner.Approve {
		return existsAlready(s, found, detail)
	}
	for _, object := range found {
		err := importVouchedFor(ctx, t, s, object.address, object.id)
		// The plan creates it, so the object that the stored state has there is gone.
		if terraform.IsOccupied(err) {
			if err = s.tf.Forget(ctx, t.Log, object.address); err == nil {
				err = importObject(ctx, t, s, object.address, object.id)
			}
		}
		if err != nil {
			return err
		}
		s.journal.Settle(object.address)
		s.run.repaired.Store(true)
	}
	return nil
}

func howToImport(s *stack, objects []existing) string {
	var commands [][]string
	for _, object := range objects {
		commands = append(commands, []string{"import", object.address, object.id})
	}
	return s.byHand(commands...)
}

func existsAlready(s *stack, found []existing, detail string) *runner.Failure {
	var addresses, flags []string
	for _, object := range found {
		addresses = append(addresses, object.address)
		flags = append(flags, "--import "+shellescape.Quote(object.address+"="+cmp.Or(object.id, "ID")))
	}
	return &runner.Failure{
		ID: s.terms().AlreadyExists, Detail: detail, NeedsInput: true,
		Summary: "The cloud already has what " + prose.Some(addresses) + " would create, and this state does not record it.",
		Fix: "If this project was deployed before, its state is elsewhere: check the backend and the workspace, or ask who deployed it.\n" +
			"If something else owns that name, choose another.\n" +
			"If it was made by hand for this project, import it. --yes alone never does. Run again with:\n" + strings.Join(flags, " "),
	}
}
