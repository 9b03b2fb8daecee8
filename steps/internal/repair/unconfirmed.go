package repair

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/tfhatch/tfhatch/internal/journal"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// What an interrupted run may have created, and only a person can settle.

// mostCandidates keeps a question within one screen.
const mostCandidates = 5

// UnconfirmedCreate is a creation of which only a person can say what it has made.
type UnconfirmedCreate struct {
	journal.Creation
	candidates []importCandidate // none where tfhatch could not look
	differs    []string          // the attributes in which the object at ImportID is not as planned
	successor  string            // the ID of a second object, which the state has in its place
	detail     string
}

type importCandidate struct{ id, importID, caveat string }

func (d UnconfirmedCreate) shownCandidates() []importCandidate {
	return d.candidates[:min(len(d.candidates), mostCandidates)]
}

func (d UnconfirmedCreate) candidateIDs() (ids []string) {
	for _, candidate := range d.candidates {
		ids = append(ids, candidate.id)
	}
	return ids
}

// askAbout has a person look for what only a person can find. No flag but one that names it goes past this.
func askAbout(ctx context.Context, t *runner.Task, s *tfroot.Session, doubtful []UnconfirmedCreate) error {
	const stop, absent, there, itIs = "Stop, so that I can look", "It is not there: create it", "It is there: I will give its ID", "It is "
	const theirs, ours, gone = "It is someone else's: leave it alone", "It is this project's: import it", "I have deleted it, or will keep it"
	for i, d := range doubtful {
		unanswered := LookFor(s, doubtful[i:])
		field := runner.Field{Label: d.Address, Help: advice(s, d), Choices: []string{stop, absent, there}}
		switch {
		case len(d.differs) > 0:
			field.Choices = []string{stop, theirs, ours}
		case d.successor != "":
			field.Choices = []string{stop, gone}
		}
		for _, candidate := range d.shownCandidates() {
			field.Choices = append(field.Choices, itIs+candidate.id)
		}
		answer, err := t.Ask(ctx, runner.Form{Title: "An interrupted run may have created this", Fields: []runner.Field{field}, Unanswered: *unanswered})
		if err != nil {
			return err
		}
		switch chosen := slices.Index(d.candidateIDs(), strings.TrimPrefix(answer[0], itIs)); {
		case answer[0] == stop:
			return unanswered
		case chosen >= 0:
			err = importChosen(ctx, t, s, d.Address, d.candidates[chosen].importID)
		case answer[0] == ours:
			err = importChosen(ctx, t, s, d.Address, d.ImportID)
		case answer[0] == there:
			if answer, err = t.Ask(ctx, runner.Form{Title: "Import " + d.Address, Fields: []runner.Field{{Label: "Its ID, as for terraform import", Check: prose.OneWord}}}); err == nil {
				err = importChosen(ctx, t, s, d.Address, strings.TrimSpace(answer[0]))
			}
		}
		if err != nil {
			return err
		}
		s.Journal.Clear(d.Address)
	}
	return nil
}

func importChosen(ctx context.Context, t *runner.Task, s *tfroot.Session, address, id string) error {
	if err := states.RefuseHeld(ctx, t, s, []states.Existing{{Address: address, ID: id}}); err != nil {
		return err
	}
	return importVouchedFor(ctx, t, s, address, id)
}

func importVouchedFor(ctx context.Context, t *runner.Task, s *tfroot.Session, address, id string) error {
	if err := disownParent(s, address); err != nil {
		return err
	}
	return ImportObject(ctx, t, s, address, id)
}

func DescribeCreation(s *tfroot.Session, creation journal.Creation) string {
	made := "made"
	if !creation.Since.IsZero() {
		made += " at about " + creation.Since.Format("2006-01-02 15:04:05 MST")
	}
	return fmt.Sprintf("%s with %s, %s in %s %s", prose.WithArticle(creation.Type), cmp.Or(creation.LookFor, "the settings of "+creation.Address), made, s.Terms().Home, s.Provider.Project)
}

func advice(s *tfroot.Session, d UnconfirmedCreate) string {
	switch {
	case len(d.differs) > 0:
		return d.ImportID + " differs from the plan in " + strings.Join(d.differs, ", ") + ", so it may be someone else's."
	case d.successor != "":
		return "That run created " + d.ImportID + ", which no state records. The state has " + d.successor + " in its place."
	}
	text := "Look for " + DescribeCreation(s, d.Creation) + "."
	if d.Since.IsZero() {
		text = "The journal is damaged, and may have lost this creation. " + text
	} else if owesProvisioners(s, d.Creation) {
		text += "\nIts provisioners did not get to their end, and an import does not run them, so it is better deleted."
	}
	if len(d.candidates) > 0 {
		text += "\nIt may be " + strings.Join(d.candidateIDs(), " or ") + ", which no state of this run records. Another environment's may."
	}
	for _, candidate := range d.shownCandidates() {
		if candidate.caveat != "" {
			text += "\n" + candidate.id + " " + candidate.caveat + "."
		}
	}
	return text
}

func LookFor(s *tfroot.Session, doubtful []UnconfirmedCreate) *runner.Failure {
	var addresses, ids, details, fixes []string
	for _, d := range doubtful {
		addresses, ids = append(addresses, d.Address), append(ids, d.candidateIDs()...)
		if d.detail != "" {
			details = append(details, d.detail)
		}
		fix := advice(s, d) + "\n"
		switch {
		case len(d.differs) > 0:
			fix += "If it is this project's, run again with: --import " + shellescape.Quote(d.Address+"="+d.ImportID) +
				"\nIf not, give the resource another name, and run again with: "
		case d.successor != "":
			fix += "Delete the first. Then run again with: "
		case d.Replaces != "":
			fix += "It was to replace " + d.Replaces + ". If it is there, delete it. Then run again with: "
		case len(d.candidates) > 0:
			for _, candidate := range d.shownCandidates() {
				fix += "If it is " + candidate.id + ", run again with: --import " + shellescape.Quote(d.Address+"="+candidate.importID) + "\n"
			}
			fix += "If not, or once you have deleted it, with: "
		default:
			fix += "If it is there, run again with: --import " + shellescape.Quote(d.Address+"="+cmp.Or(d.ImportID, "ID")) +
				"\nIf it is not, or once you have deleted it, with: "
		}
		fixes = append(fixes, fix+"--not-created "+shellescape.Quote(d.Address))
	}
	summary := "An interrupted run was creating " + prose.Some(addresses) + ", which tfhatch cannot find by name. Going on could make a second one."
	switch slices.Sort(ids); {
	case len(doubtful[0].differs) > 0:
		summary = "An interrupted run was creating " + doubtful[0].Address + ". What the cloud has in its place differs from the plan in " +
			prose.Some(doubtful[0].differs) + ", so it was not imported."
	case doubtful[0].successor != "":
		summary = "An interrupted run created " + doubtful[0].Address + ", and it has since been created a second time."
	case doubtful[0].Since.IsZero():
		summary = "The journal is damaged, so an interrupted run may have created " + prose.Some(addresses) + ". Going on could make a second one."
	case len(ids) > 0:
		summary = "An interrupted run was creating " + prose.Some(addresses) + ", and tfhatch cannot tell whether it made " + prose.Some(slices.Compact(ids)) +
			". Going on could make a second one."
	}
	return &runner.Failure{ID: "created-in-doubt", Summary: summary, Detail: strings.Join(details, "\n"), Fix: strings.Join(fixes, "\n"), NeedsInput: true}
}
