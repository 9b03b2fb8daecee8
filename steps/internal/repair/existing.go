package repair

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
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
	"github.com/tfhatch/tfhatch/steps/options"
)

// What a plan would create may be there already. Unless this checkout created
// it, it may belong to another state, so only a person can have it imported.

// ImportBeforeApply first stops a plan that replaces one environment by another. It returns
// runner.ErrRepaired if it has changed the state, and so outdated the plan.
func ImportBeforeApply(ctx context.Context, t *runner.Task, s *tfroot.Session, plan *terraform.Plan) error {
	if slices.ContainsFunc(plan.Changes, terraform.Change.Destroys) {
		if err := states.UnlessRenamed(ctx, t, s, states.CheckPlan(s, plan)); err != nil {
			return err
		}
	}
	if err := adoptPlanned(ctx, t, s, plan); err != nil {
		return err
	}
	var found []states.Existing
	for _, change := range plan.Changes {
		if _, given := options.ValueFor(change.Address, s.Run.Opts.Imports); change.Action == terraform.Create && (given || workloadExists(ctx, s, plan, change)) {
			id, _ := resources.ImportID(change.Type, change.After, states.Defaults(s))
			found = append(found, states.Existing{Address: change.Address, ID: UnlessSecret(t, id)})
		}
	}
	if len(found) > 0 {
		return cmp.Or(offerImports(ctx, t, s, found, ""), runner.ErrRepaired)
	}
	return noteParentsOf(s, plan)
}

// workloadExists spares a running project an apply from an empty or a wrong state, which would get far before its 409.
func workloadExists(ctx context.Context, s *tfroot.Session, plan *terraform.Plan, change terraform.Change) bool {
	w, err := project.WorkloadFrom(change.Type, change.Address, change.After)
	if w = s.Located(w); err != nil || !s.IsNamed(project.ContainerRef{Workload: w}) || w.Kind.Cloud() != s.CloudKind() {
		return false
	}
	recorded, _ := s.WorkloadsIn(plan.Prior)
	if slices.ContainsFunc(recorded, func(other project.Workload) bool { return other.Is(w) }) {
		return false // the plan destroys it under its old address
	}
	images, _ := s.Account.Images(ctx, w) // on unknown, the cloud itself refuses
	return len(images) > 0
}

// OfferImportsAfter returns an apply's error, unless that was for names that are taken.
func OfferImportsAfter(ctx context.Context, t *runner.Task, s *tfroot.Session, plan *terraform.Plan, applyErr error) error {
	fault, ok := errors.AsType[*terraform.Error](applyErr)
	if !ok || ctx.Err() != nil || s.HasUnsavedState() {
		return applyErr
	}
	var found []states.Existing
	for _, diagnostic := range fault.Diagnostics {
		i := slices.IndexFunc(plan.Changes, func(c terraform.Change) bool { return c.Address == diagnostic.Address && c.Action == terraform.Create })
		if i >= 0 && s.Diagnose(ctx, diagnostic.Text, false).ID == s.Terms().AlreadyExists {
			id, _ := resources.ImportID(plan.Changes[i].Type, plan.Changes[i].After, states.Defaults(s))
			found = append(found, states.Existing{Address: diagnostic.Address, ID: UnlessSecret(t, id)})
		}
	}
	if len(found) == 0 {
		return applyErr
	}
	slices.SortFunc(found, func(a, b states.Existing) int { return cmp.Compare(a.Address, b.Address) })
	return cmp.Or(offerImports(ctx, t, s, found, fault.Error()), runner.ErrRepaired)
}

// offerImports is nil once it has imported them all.
func offerImports(ctx context.Context, t *runner.Task, s *tfroot.Session, found []states.Existing, detail string) error {
	if err := states.RefuseHeld(ctx, t, s, found); err != nil {
		return err
	}
	proposal := runner.Proposal{Title: s.Titled("These exist already. Let this project's Terraform manage them?"), Optional: true}
	mustAsk, complete := false, true
	for i, object := range found {
		id, given := options.ValueFor(object.Address, s.Run.Opts.Imports)
		found[i].ID = cmp.Or(id, object.ID)
		mustAsk, complete = mustAsk || !given, complete && found[i].ID != ""
		proposal.Changes = append(proposal.Changes, runner.Change{
			Action: "import", Subject: object.Address, Note: found[i].ID + "; not if another state or person manages it",
		})
	}
	if !complete || (mustAsk && !t.CanAsk()) {
		return existsAlready(s, found, detail)
	}
	failure := existsAlready(s, found, detail)
	failure.Cause = "It was made by hand, or by a deploy whose state is elsewhere. Then check the backend and the workspace instead."
	failure.Fix = howToImport(s, found)
	if decision, err := s.OfferRepair(ctx, t, failure, proposal); err != nil {
		return err
	} else if decision != runner.Approve {
		return existsAlready(s, found, detail)
	}
	for _, object := range found {
		err := importVouchedFor(ctx, t, s, object.Address, object.ID)
		// The plan creates it, so the object that the stored state has there is gone.
		if terraform.IsOccupied(err) {
			if err = s.TF.Forget(ctx, t.Log, object.Address); err == nil {
				err = ImportObject(ctx, t, s, object.Address, object.ID)
			}
		}
		if err != nil {
			return err
		}
		s.Journal.Clear(object.Address)
		s.Run.Repaired.Store(true)
	}
	return nil
}

func howToImport(s *tfroot.Session, objects []states.Existing) string {
	var commands [][]string
	for _, object := range objects {
		commands = append(commands, []string{"import", object.Address, object.ID})
	}
	return s.ByHand(commands...)
}

func existsAlready(s *tfroot.Session, found []states.Existing, detail string) *runner.Failure {
	var addresses, flags []string
	for _, object := range found {
		addresses = append(addresses, object.Address)
		flags = append(flags, "--import "+shellescape.Quote(object.Address+"="+cmp.Or(object.ID, "ID")))
	}
	return &runner.Failure{
		ID: s.Terms().AlreadyExists, Detail: detail, NeedsInput: true,
		Summary: "The cloud already has what " + prose.Some(addresses) + " would create, and this state does not record it.",
		Fix: "If this project was deployed before, its state is elsewhere: check the backend and the workspace, or ask who deployed it.\n" +
			"If something else owns that name, choose another.\n" +
			"If it was made by hand for this project, import it. --yes alone never does. Run again with:\n" + strings.Join(flags, " "),
	}
}
