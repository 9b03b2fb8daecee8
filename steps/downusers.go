package steps

import (
	"context"
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// The roots that stay, and that use one that goes.

// statesThatStay leaves out those that the teardown empties.
func (d *down) statesThatStay(ctx context.Context, t *runner.Task) []otherState {
	return slices.DeleteFunc(otherStates(ctx, t, d.run.main), func(o otherState) bool {
		return slices.ContainsFunc(d.removals, func(r *removal) bool { return o.isOf(r.stack) })
	})
}

// lookForReaders stops at a deployed state that takes this root's outputs. It would break, and could not be destroyed either.
func (d *down) lookForReaders(ctx context.Context, r *removal, states func() []otherState) *runner.Failure {
	mayRead := func(other *root0) bool {
		return len(stateLinks(other, r.stack.root0)) > 0 || other.dependsOn(r.stack.root0)
	}
	if len(deletions(r.plan)) == 0 || (!r.isUnit() && !slices.ContainsFunc(slices.Concat(d.run.leftAlone, d.run.everyRoot()), mayRead)) {
		return nil
	}
	var readers, unknown []otherState
	isOnlyOne := !mayHaveTwins(ctx, r.stack)
	// The states of a root whose backend is completed by flags are known only as objects in the bucket.
	isAnyUnplaced := slices.ContainsFunc(states(), func(o otherState) bool { return o.root != nil && mayRead(o.root) && o.root.backend.Partial })
	for _, o := range states() {
		switch {
		case o.root == nil:
			if reads, _ := readsState(o.Snapshot, nil, r.backend, r.workspace.Text); reads && isAnyUnplaced && o.Lineage != r.recorded.Lineage {
				readers = append(readers, o)
			}
		case !mayRead(o.root):
		case o.err != nil:
			if mayBeDeployed(ctx, r.stack, o) && (isOnlyOne || o.backendFile == "") {
				unknown = append(unknown, o)
			}
		case recordsWhatWouldGo(d.run.proj, o.Snapshot):
			// Of a state that does not tell what it has read, the workspace's name has to, unless this root has only one.
			reads, isTold := readsState(o.Snapshot, stateLinks(o.root, r.stack.root0), r.backend, r.workspace.Text)
			if reads || (!isTold && o.root.dir != r.dir && (isOnlyOne || o.workspace == r.workspace.Text)) {
				readers = append(readers, o)
			}
		}
	}
	switch {
	case len(readers) > 0:
		return &runner.Failure{
			ID: "down-in-use", Summary: r.shownName() + " is used by " + prose.Some(namesOfStates(readers)) + ", which is deployed and would stay.", Fix: takeDownFirst(d.run, readers[0]),
		}
	case len(unknown) > 0:
		return &runner.Failure{
			ID: "down-unknown", Summary: "The files of " + unknown[0].name + " use the outputs of " + r.shownName() + ", and it is not known whether that is deployed.",
			Detail: unknown[0].err.Error(), Fix: howToRead(unknown[0]) + "\nIf you know that it is not deployed, move its folder out of the checkout for this run.",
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

func howToRead(o otherState) string {
	if errors.Is(o.err, errStateElsewhere) {
		return "If it is deployed, destroy it first, with Terraform."
	}
	return "If access is what is missing, run again as somebody who may read " + o.backend.Identity + "."
}

// takeDownFirst gives the command for another state.
func takeDownFirst(u *up, o otherState) string {
	if o.root == nil {
		return "Take that down first, with the root and the backend settings that it was deployed with."
	}
	if o.root.isUnit() && u.hasUnits() && checkout.Within(u.environmentDir, o.root.dir) {
		return "That unit is excluded. To take it down with the others, lift its exclusion and run again."
	}
	words := []string{"tfhatch", "down", "--root", u.Shown(u.environmentOf(o.root.dir))}
	if o.workspace != "" && (o.workspace != "default" || o.root.workspace.Text != "default") {
		words = append(words, "--workspace", o.workspace)
	}
	switch {
	case o.backendFile != "":
		words = append(words, "--backend-config", u.Shown(o.backendFile))
	case o.backend.Identity != o.root.backend.Identity && o.backend.Bucket != "":
		words = append(words, "--backend-config", "bucket="+o.backend.Bucket, "--backend-config", o.backend.PlaceSetting()+"="+o.backend.Prefix)
	}
	return "Take that down first, with its own variables: " + prose.Command(words...)
}
