package teardown

import (
	"context"
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// The roots that stay, and that use one that goes.

// statesThatStay leaves out those that the teardown empties.
func (d *Down) statesThatStay(ctx context.Context, t *runner.Task) []states.OtherState {
	return slices.DeleteFunc(states.OtherStates(ctx, t, d.Run.Main), func(o states.OtherState) bool {
		return slices.ContainsFunc(d.Removals, func(r *Removal) bool { return o.IsOf(r.Session) })
	})
}

// lookForReaders stops at a deployed state that takes this root's outputs. It would break, and could not be destroyed either.
func (d *Down) lookForReaders(ctx context.Context, r *Removal, others func() []states.OtherState) *runner.Failure {
	mayRead := func(other *discover.Root) bool {
		return len(discover.StateLinks(other, r.Session.Root)) > 0 || other.DependsOn(r.Session.Root)
	}
	if len(Deletions(r.Plan)) == 0 || (!r.IsUnit() && !slices.ContainsFunc(slices.Concat(d.Run.LeftAlone, d.Run.EveryRoot()), mayRead)) {
		return nil
	}
	var readers, unknown []states.OtherState
	isOnlyOne := !mayHaveTwins(ctx, r.Session)
	// The states of a root whose backend is completed by flags are known only as objects in the bucket.
	isAnyUnplaced := slices.ContainsFunc(others(), func(o states.OtherState) bool { return o.Root != nil && mayRead(o.Root) && o.Root.Backend.Partial })
	for _, o := range others() {
		switch {
		case o.Root == nil:
			if reads, _ := readsState(o.Snapshot, nil, r.Backend, r.Workspace.Text); reads && isAnyUnplaced && o.Lineage != r.recorded.Lineage {
				readers = append(readers, o)
			}
		case !mayRead(o.Root):
		case o.Err != nil:
			if states.MayBeDeployed(ctx, r.Session, o) && (isOnlyOne || o.BackendFile == "") {
				unknown = append(unknown, o)
			}
		case discover.RecordsWhatWouldGo(d.Run.Project, o.Snapshot):
			// Of a state that does not tell what it has read, the workspace's name has to, unless this root has only one.
			reads, isTold := readsState(o.Snapshot, discover.StateLinks(o.Root, r.Session.Root), r.Backend, r.Workspace.Text)
			if reads || (!isTold && o.Root.Dir != r.Dir && (isOnlyOne || o.Workspace == r.Workspace.Text)) {
				readers = append(readers, o)
			}
		}
	}
	switch {
	case len(readers) > 0:
		return &runner.Failure{
			ID: "down-in-use", Summary: r.ShownName() + " is used by " + prose.Some(states.NamesOfStates(readers)) + ", which is deployed and would stay.", Fix: takeDownFirst(d.Run, readers[0]),
		}
	case len(unknown) > 0:
		return &runner.Failure{
			ID: "down-unknown", Summary: "The files of " + unknown[0].Name + " use the outputs of " + r.ShownName() + ", and it is not known whether that is deployed.",
			Detail: unknown[0].Err.Error(), Fix: howToRead(unknown[0]) + "\nIf you know that it is not deployed, move its folder out of the checkout for this run.",
		}
	}
	return nil
}

// readsState asks a state what it has last read, since the files may say that by a variable. It tells nothing if it has read none of the links.
func readsState(stored terraform.Snapshot, links []project.Link, backend project.Backend, workspace string) (reads, isTold bool) {
	for _, read := range stored.RemoteStates {
		isLink := slices.ContainsFunc(links, func(link project.Link) bool { return link.Label == read.Label })
		at := backend
		at.Bucket, at.Prefix = read.Bucket, read.Prefix
		if read.Bucket == "" {
			reads = reads || (isLink && read.Workspace == workspace)
		} else {
			reads = reads || at.StateAddress(read.Workspace) == backend.StateAddress(workspace)
		}
		isTold = isTold || isLink
	}
	return reads, isTold
}

func howToRead(o states.OtherState) string {
	if errors.Is(o.Err, states.ErrStateElsewhere) {
		return "If it is deployed, destroy it first, with Terraform."
	}
	return "If access is what is missing, run again as somebody who may read " + o.Backend.Identity + "."
}

// takeDownFirst gives the command for another state.
func takeDownFirst(run *tfroot.Run, o states.OtherState) string {
	if o.Root == nil {
		return "Take that down first, with the root and the backend settings that it was deployed with."
	}
	if o.Root.IsUnit() && run.HasUnits() && checkout.Within(run.EnvironmentDir, o.Root.Dir) {
		return "That unit is excluded. To take it down with the others, lift its exclusion and run again."
	}
	words := []string{"tfhatch", "down", "--root", run.Shown(run.EnvironmentOf(o.Root.Dir))}
	if o.Workspace != "" && (o.Workspace != "default" || o.Root.Workspace.Text != "default") {
		words = append(words, "--workspace", o.Workspace)
	}
	switch {
	case o.BackendFile != "":
		words = append(words, "--backend-config", run.Shown(o.BackendFile))
	case o.Backend.Identity != o.Root.Backend.Identity && o.Backend.Bucket != "":
		words = append(words, "--backend-config", "bucket="+o.Backend.Bucket, "--backend-config", o.Backend.PlaceSetting()+"="+o.Backend.Prefix)
	}
	return "Take that down first, with its own variables: " + prose.Command(words...)
}
