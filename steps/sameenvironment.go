package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// A state is used only with the values of its own environment. No approval of changes gets past that, only a rename.

// mismatch is a state of another environment than the values'. It is a failure that a person may answer with a rename.
type mismatch struct {
	*runner.Failure
	differences []project.Difference
}

func (m mismatch) Unwrap() error { return m.Failure }

// recordedIn leaves out what says nothing of the environment: what a failed apply has left to be replaced,
// what holds the state itself, and what lies in a module that has not been read.
func recordedIn(s *stack, state terraform.State) (recorded []project.Recorded) {
	for _, r := range state.Resources {
		isStore := (s.backend.Bucket != "" && resources.BucketName(r.Type, r.Values) == s.backend.Bucket) || (s.backend.LockTable != "" && resources.TableName(r.Type, r.Values) == s.backend.LockTable)
		isUnread := slices.ContainsFunc(s.module.UnreadModules, func(module string) bool { return strings.HasPrefix(terraform.ConfigAddress(r.Address), module+".") })
		atStart, _ := s.seen.state.At(r.Address) // a repair may have untainted it since
		if !r.Tainted && !atStart.Tainted && !isStore && !isUnread {
			recorded = append(recorded, project.Recorded{Address: r.Address, Type: r.Type, Values: r.Values})
		}
	}
	return recorded
}

func compareWith(s *stack, state terraform.State, planned []project.Recorded) project.Comparison {
	recorded := recordedIn(s, state)
	if len(recorded) == 0 {
		return project.Comparison{}
	}
	return project.Compare(project.AsPlanned(s.module.Objects(), planned), recorded, renamesIn(s.run.opts.Renames))
}

func renamesIn(pairs []string) (renames []project.Rename) {
	for _, pair := range pairs {
		old, now, _ := strings.Cut(pair, "=")
		renames = append(renames, project.Rename{Old: old, New: now})
	}
	return renames
}

// checkOwnState is nil unless the backend's state is another environment's.
func checkOwnState(s *stack, state terraform.State, planned []project.Recorded) error {
	differences := compareWith(s, state, planned).Differences
	if len(differences) == 0 {
		return nil
	}
	id, fix := "state-of-other-environment", "If you mean the environment in this state, give its values. If you mean the other, give it a state of its own: "+howToSetApart(s)+"."
	if s.run.takesDown {
		fix = "To destroy the environment in this state, give the values with which it was deployed. To destroy the other, name the workspace or backend that holds it."
	}
	switch first := differences[0].Aspect; {
	case !s.terms().HasAccounts:
	case slices.ContainsFunc(differences, func(d project.Difference) bool { return d.Aspect == project.Home }):
		id, fix = s.terms().WrongHome, "If you mean the environment in this state, sign in to its account. If you mean the other, give it a state of its own: "+howToSetApart(s)+"."
	case first == project.Location && s.run.takesDown:
		id, fix = "down-out-of-reach", "Use the region and the profile with which it was deployed."
	}
	return mismatchOf(s, id, "The state in "+shownState(s), fix, differences)
}

// checkStateFile is nil unless a file that is to become the backend's state is another environment's.
func checkStateFile(s *stack, id, path string, state terraform.State) error {
	differences := compareWith(s, state, nil).Differences
	// Such a file moves before init has downloaded the modules, and then only the provider tells where the run acts.
	if homes := homesOf(state); len(differences) == 0 && s.module.HasUnreadParts() && len(homes) > 0 && s.provider.Project != "" && !slices.Contains(homes, s.provider.Project) {
		if moved := (project.Rename{Old: homes[0], New: s.provider.Project}); !slices.Contains(renamesIn(s.run.opts.Renames), moved) {
			differences = []project.Difference{{Aspect: project.Home, Rename: moved}}
		}
	}
	if len(differences) == 0 {
		return nil
	}
	return mismatchOf(s, id, s.Shown(path), "Run tfhatch first with the values and the backend of the environment in that file, which takes the file there. Then run this again.", differences)
}

func homesOf(state terraform.State) []string { return project.Homes(asRecorded(state.Resources)) }

// checkPlan compares the names that only a plan can tell.
func checkPlan(s *stack, plan *terraform.Plan) error {
	var planned []project.Recorded
	for _, r := range plan.Prior.Resources {
		isHeldBack := s.module.Defers(terraform.ConfigAddress(r.Address)) && !plan.HasRefreshed(r.Address)
		if !changes(plan, r.Address) && !isHeldBack {
			planned = append(planned, project.Recorded{Address: r.Address, Type: r.Type, Values: r.Values})
		}
	}
	for _, change := range plan.Changes {
		if change.Action != terraform.Destroy && change.Action != terraform.Forget && change.Action != terraform.Read {
			planned = append(planned, project.Recorded{Address: change.Address, Type: change.Type, Values: change.After})
		}
	}
	return checkOwnState(s, plan.Prior, planned)
}

func shownState(s *stack) string {
	switch {
	case s.backend.Type == "local":
		return s.Shown(s.localState())
	case s.backend.Bucket == "":
		return "the " + s.backend.Type + " backend (workspace " + s.workspace.Text + ")"
	}
	return s.backend.StateAddress(s.workspace.Text)
}

func howToSetApart(s *stack) string {
	switch {
	case s.isUnit():
		return "another " + s.backend.PlaceSetting() + " in remote_state"
	case s.backend.Bucket == "":
		return "--workspace NAME"
	}
	return "--workspace NAME, or --backend-config " + s.backend.PlaceSetting() + "=PATH"
}

func mismatchOf(s *stack, id, state, fix string, differences []project.Difference) mismatch {
	held, named := bothSides(differences, s.terms().Home)
	var flags []string
	for _, r := range renamesFor(differences) {
		flags = append(flags, prose.Command("--rename", r.Old+"="+r.New))
	}
	return mismatch{&runner.Failure{
		ID: id, NeedsInput: true,
		Summary: fmt.Sprintf("%s is another environment's: it holds %s, and this run names %s.", state, held, named),
		Fix:     fix + "\nOnly if it is one environment, which you have renamed or moved, confirm that with: " + strings.Join(flags, " "),
	}, differences}
}

// bothSides puts each environment into words, such as "api-dev, apps-dev in us-central1".
func bothSides(differences []project.Difference, homeWord string) (held, named string) {
	side := func(of func(project.Difference) string) string {
		values := map[project.Aspect][]string{}
		for _, d := range differences {
			if !slices.Contains(values[d.Aspect], of(d)) {
				values[d.Aspect] = append(values[d.Aspect], of(d))
			}
		}
		text := "resources"
		if names := values[project.Name]; len(names) > 0 {
			text = prose.Some(names)
		}
		if locations := values[project.Location]; len(locations) > 0 {
			text += " in " + prose.Some(locations)
		}
		if homes := values[project.Home]; len(homes) > 0 {
			text += " in " + homeWord + " " + prose.Some(homes)
		}
		return text
	}
	return side(func(d project.Difference) string { return d.Old }), side(func(d project.Difference) string { return d.New })
}

// renamesFor confirms all the differences: by whole names while they are few, and else by the parts that have changed.
func renamesFor(differences []project.Difference) (renames []project.Rename) {
	const fewNames = 3
	for _, d := range differences {
		if d.Aspect == project.Name && len(differences) > fewNames {
			d.Rename = d.Part()
		}
		if !slices.Contains(renames, d.Rename) {
			renames = append(renames, d.Rename)
		}
	}
	return renames
}

// unlessRenamed asks about a mismatch, and returns runner.ErrRepaired once a person has said that it is a rename.
func unlessRenamed(ctx context.Context, t *runner.Task, s *stack, err error) error {
	m, isMismatch := errors.AsType[mismatch](err)
	if !isMismatch || !t.CanAsk() {
		return err
	}
	held, named := bothSides(m.differences, s.terms().Home)
	choices := []string{"No, they are two environments: stop", "Yes, I have renamed or moved it: go on"}
	help := "Going on would put the second in place of the first. You are asked again before anything is destroyed."
	if s.run.takesDown {
		help = "Going on would destroy what the state holds. You are shown all of that first."
	}
	answers, askErr := t.Ask(ctx, runner.Form{Title: s.titled("Is this the same environment?"), Back: choices[:1], Fields: []runner.Field{{
		Label: "The state holds " + held + ", and this run names " + named + ".", Help: help, Choices: choices, Default: choices[0],
	}}})
	if askErr != nil || answers[0] != choices[1] {
		return errors.Join(askErr, m.Failure)
	}
	for _, d := range m.differences {
		s.run.opts.Renames = append(s.run.opts.Renames, d.Old+"="+d.New)
	}
	return runner.ErrRepaired
}

// checkStates compares the values with each state that the run would go on from, as far as that can be read before init.
func checkStates(ctx context.Context, s *stack) error {
	if shared := checkNoOtherRootsState(s); shared != nil {
		return shared
	}
	if err := checkOwnState(s, s.seen.state.State, nil); err != nil {
		return err
	}
	if _, err := findLeftovers(ctx, s); err != nil {
		return err
	}
	unsaved, _ := terraform.ReadSnapshot(s.unsavedState()) // its push says why it cannot be read
	return checkStateFile(s, "tf-errored-state", s.unsavedState(), unsaved.State)
}
