package apply

import (
	"cmp"
	"context"
	"errors"
	"regexp"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/repair"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// ApplyJournalled applies a plan, and writes down each creation as it happens:
// Terraform saves a remote state only every 20 seconds.
func ApplyJournalled(t *runner.Task, s *tfroot.Session, plan *terraform.Plan) error {
	if err := s.Journal.Reserve(); err != nil {
		return err
	}

	s.Applying = plan
	// Made ahead, so that nothing stands between a creation's start and its line.
	planned := map[string]terraform.Change{}
	creations := map[string]journal.Creation{}
	for _, change := range plan.Changes {
		if change.Action == terraform.Create || change.Action == terraform.Replace {
			planned[change.Address], creations[change.Address] = change, repair.CreationFor(t, s, change)
		}
	}

	statuses := map[terraform.Phase]runner.Status{
		terraform.Started: runner.Running, terraform.Completed: runner.Done, terraform.Errored: runner.Failed,
	}
	// A failed build is no reason to cut an apply short: the resource in flight could be lost.
	ctx := t.UntilInterrupt()
	var changed []string
	follow := func(event terraform.Progress) {
		if creation, ok := creations[event.Address]; ok && event.Creating {
			switch event.Phase {
			case terraform.Started:
				creation.Since = s.Account.Now().UTC()
			case terraform.Ongoing:
				creation.Accepted = true
			case terraform.Errored:
				creation.Failed = ctx.Err() == nil
			case terraform.Completed:
				id, _ := resources.ImportIDAfterCreate(creation.Type, event.ID, planned[event.Address].After)
				creation.Complete, creation.ImportID = true, cmp.Or(creation.ImportID, repair.UnlessSecret(t, id))
			}
			creations[event.Address] = creation
			s.Journal.Note(creation)
		}
		if event.Phase != terraform.Ongoing {
			t.Progress(runner.Progress{Item: event.Address, Status: statuses[event.Phase]})
		}
		// Half of a replacement is a deletion, which is complete too.
		if _, creates := planned[event.Address]; event.Phase == terraform.Completed && event.Creating == creates {

			changed = append(changed, event.Address)
		}
	}
	err := s.TF.Apply(ctx, t.Log, plan, follow)

	if err == nil {
		for _, creation := range s.Journal.Contents().Creations {
			if _, applied := planned[creation.Address]; applied {
				s.Journal.Clear(creation.Address)
			}
		}
	} else {
		closeRecordedAfter(ctx, t, s, err)
	}
	repair.CloseHeirs(s, plan, changed, err != nil)
	// Where the state has everything, the next run needs no journal.
	if journalErr := s.Journal.Err(); journalErr != nil {
		for _, creation := range s.Journal.Contents().Creations {
			t.Warn("The journal could not be written (%v), so the next run may not know that this one was creating %s.\n%s",
				journalErr, creation.Address, repair.LookFor(s, []repair.UnconfirmedCreate{{Creation: creation}}).Fix)
		}
	}
	return err
}

// answerLost matches the errors after which a create may have gone through all the same.
var answerLost = regexp.MustCompile(`(?i)plugin did not respond|plugin error|request cancel|request send failed|context (canceled|deadline)|timeout (while waiting|awaiting|exceeded)|connection reset|\bEOF\b|waiting.*Error 401`)

// closeRecordedAfter leaves open only what a failed apply may have made without recording it.
func closeRecordedAfter(ctx context.Context, t *runner.Task, s *tfroot.Session, applyErr error) {
	fault, _ := errors.AsType[*terraform.Error](applyErr)
	reported := map[string]string{}
	if fault != nil {
		for _, diagnostic := range fault.Diagnostics {
			reported[diagnostic.Address] += diagnostic.Text
		}
		repair.KeepUnsaved(t, s, fault.Unsaved)
	}
	for _, creation := range s.Journal.Contents().Creations {
		if text := reported[creation.Address]; text != "" && !answerLost.MatchString(text) && !creation.Complete {
			s.Journal.Clear(creation.Address)
		} else if creation.Failed && text != "" {
			creation.Failed = false
			s.Journal.Note(creation)
		}
	}
	if len(s.Journal.Contents().Creations) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tfroot.LookBackTimeout)
	defer cancel()
	if stored, err := s.TF.Pull(ctx, t.Log); err == nil {
		repair.CloseRecorded(t, s, stored.State)
	}
}
