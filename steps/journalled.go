package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"strings"
	"time"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

// lookBackTimeout bounds the look at the state after an apply, which an interrupt does not stop.
const lookBackTimeout = 20 * time.Second

// applyJournalled applies a plan, and writes down each creation as it happens:
// Terraform saves a remote state only every 20 seconds.
func (s *stack) applyJournalled(t *runner.Task, plan *terraform.Plan) error {
	if err := s.journal.Reserve(); err != nil {
		return err
	}

	s.applying = plan
	// Made ahead, so that nothing stands between a creation's start and its line.
	planned := map[string]terraform.Change{}
	creations := map[string]journal.Creation{}
	for _, change := range plan.Changes {
		if change.Action == terraform.Create || change.Action == terraform.Replace {
			planned[change.Address], creations[change.Address] = change, s.creationFor(t, change)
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
				creation.Since = s.account.Now().UTC()
			case terraform.Ongoing:
				creation.Accepted = true
			case terraform.Errored:
				creation.Failed = ctx.Err() == nil
			case terraform.Completed:
				id, _ := resources.ImportIDAfterCreate(creation.Type, event.ID, planned[event.Address].After)
				creation.Complete, creation.ImportID = true, cmp.Or(creation.ImportID, unlessSecret(t, id))
			}
			creations[event.Address] = creation
			s.journal.Note(creation)
		}
		if event.Phase != terraform.Ongoing {
			t.Progress(runner.Progress{Item: event.Address, Status: statuses[event.Phase]})
		}
		// Half of a replacement is a deletion, which is complete too.
		if _, creates := planned[event.Address]; event.Phase == terraform.Completed && event.Creating == creates {

			changed = append(changed, event.Address)
		}
	}
	err := s.tf.Apply(ctx, t.Log, plan, follow)

	if err == nil {
		for _, creation := range s.journal.Contents().Creations {
			if _, applied := planned[creation.Address]; applied {
				s.journal.Settle(creation.Address)
			}
		}
	} else {
		s.settleAfter(ctx, t, err)
	}
	s.settleHeirs(plan, changed, err != nil)
	// Where the state has everything, the next run needs no journal.
	if journalErr := s.journal.Err(); journalErr != nil {
		for _, creation := range s.journal.Contents().Creations {
			t.Warn("The journal could not be written (%v), so the next run may not know that this one was creating %s.\n%s",
				journalErr, creation.Address, s.lookFor([]doubt{{Creation: creation}}).Fix)
		}
	}
	return err
}

func (s *stack) creationFor(t *runner.Task, change terraform.Change) journal.Creation {
	id, _ := resources.ImportID(change.Type, change.After, s.defaults())
	creation := journal.Creation{
		Address: change.Address, Type: change.Type, Provisioned: change.Provisioned, ImportID: unlessSecret(t, id),
		LookFor: runner.Redacted(t, resources.Describe(change.After)), Replaces: runner.Redacted(t, terraform.ID(change.Before)),
	}
	if !resources.Repeatable(change.Type) {
		isSecret := func(text string) bool { return runner.Redacted(t, text) != text }
		creation.Planned, _ = json.Marshal(resources.FingerprintOf(plannedValues(change), isSecret)) // strings and booleans always marshal
	}
	return creation
}

// unlessSecret keeps an ID that is made of a sensitive value off the disk, and out of import's arguments.
func unlessSecret(t *runner.Task, id string) string {
	if runner.Redacted(t, id) != id {
		return ""
	}
	return id
}

func (s *stack) defaults() resources.Defaults {
	return resources.Defaults{Project: s.provider.Project, Region: s.provider.Region}
}

// answerLost matches the errors after which a create may have gone through all the same.
var answerLost = regexp.MustCompile(`(?i)plugin did not respond|plugin error|request cancel|request send failed|context (canceled|deadline)|timeout (while waiting|awaiting|exceeded)|connection reset|\bEOF\b|waiting.*Error 401`)

// settleAfter leaves open only what a failed apply may have made without recording it.
func (s *stack) settleAfter(ctx context.Context, t *runner.Task, applyErr error) {
	fault, _ := errors.AsType[*terraform.Error](applyErr)
	reported := map[string]string{}
	if fault != nil {
		for _, diagnostic := range fault.Diagnostics {
			reported[diagnostic.Address] += diagnostic.Text
		}
		s.keepUnsaved(t, fault.Unsaved)
	}
	for _, creation := range s.journal.Contents().Creations {
		if text := reported[creation.Address]; text != "" && !answerLost.MatchString(text) && !creation.Complete {
			s.journal.Settle(creation.Address)
		} else if creation.Failed && text != "" {
			creation.Failed = false
			s.journal.Note(creation)
		}
	}
	if len(s.journal.Contents().Creations) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookBackTimeout)
	defer cancel()
	if stored, err := s.tf.Pull(ctx, t.Log); err == nil {
		s.settleRecorded(t, stored.State)
	}
}

// settleRecorded drops the creations that a state has.
func (s *stack) settleRecorded(t *runner.Task, state terraform.State) {
	var settled []string
	for _, creation := range s.journal.Contents().Creations {
		resource, recorded := state.At(creation.Address)
		// What replaces an object of the same name has its ID too.
		isOld := creation.Replaces != "" && runner.Redacted(t, terraform.ID(resource.Values)) == creation.Replaces && !resources.NamedByUser(creation.Type)
		if recorded && !creation.Importing && (!isOld || resources.Repeatable(creation.Type)) && !isDuplicated(creation, terraform.ID(resource.Values)) {
			settled = append(settled, creation.Address)
		}
	}
	s.journal.Settle(settled...)
}

// isDuplicated holds if something, such as a plain apply, has made a second object where a creation had made one.
func isDuplicated(creation journal.Creation, recordedID string) bool {
	return creation.Complete && !resources.NamedByUser(creation.Type) && !resources.Repeatable(creation.Type) &&
		creation.ImportID != "" && !strings.Contains(creation.ImportID, path.Base(recordedID))
}
