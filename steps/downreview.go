package steps

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// findServices takes in those of ecspresso's that rest on something that goes. A config alone does not show
// whose its service is: it may name the same one in every workspace.
func (d *down) findServices(ctx context.Context, t *runner.Task) error {
	const leaveOut = "If the service is gone or is to stay, pass --ecspresso " + noEcspresso + "."
	d.deleted = nil
	deleted := d.allDeletions()
	if len(deleted) == 0 {
		return nil
	}
	for _, service := range d.run.services {
		if !service.isNamed() {
			if err := service.render(ctx, t); err != nil {
				failure := cannotTakeDown("Only ecspresso can tell which service this config describes, and it has not.", d.run.Shown(service.Path), leaveOut)
				explained := service.home.explain(ctx, "ecspresso", err)
				failure.Detail = cmp.Or(explained.Detail, explained.Summary)
				return failure
			}
		}
		if !service.HasService || service.isTerraforms() {
			continue
		}
		switch ids, err := service.clusters().ServiceRestsOn(ctx, service.workload); {
		case err != nil:
			return err
		case len(ids) == 0:
		case !takesAnyOf(deleted, ids):
			return cannotTakeDown("The service "+service.workload.Name+" in the cluster "+service.workload.Cluster+" uses nothing that is to go, so it may be another environment's.",
				d.run.Shown(service.Path), "If it is this one's, delete it first: "+deleteCommand(service)+"\n"+leaveOut)
		default:
			d.deleted = append(d.deleted, service)
		}
	}
	return nil
}

func takesAnyOf(deleted []terraform.Change, ids []string) bool {
	return slices.ContainsFunc(deleted, func(change terraform.Change) bool {
		object := resources.Locate(change.Before)
		return slices.ContainsFunc(ids, func(id string) bool { return id != "" && (id == object.ID || id == object.ARN) })
	})
}

func deleteCommand(d *service) string {
	return prose.Command("ecspresso", "delete", "--terminate", "--config", d.home.Shown(d.Path))
}

// homeName is what the user types: the project, or the account, in which the resources lie.
func (d *down) homeName() string {
	if homes := homesOf(d.run.main.state); len(homes) > 0 && !slices.Contains(homes, d.run.main.provider.Project) {
		return homes[0]
	}
	return cmp.Or(d.run.main.provider.Project, filepath.Base(d.run.rootDir()))
}

func (d *down) inHome() string {
	if d.run.main.provider.Project == "" && len(homesOf(d.run.main.state)) == 0 {
		return ""
	}
	return " in " + d.run.main.terms().Home + " " + d.homeName()
}

// holdings names the environment by the first few things in it.
func holdings(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return ", with " + strings.Join(names[:min(len(names), 2)], " and ")
}

func (d *down) proposal(stages []stage) runner.Proposal {
	proposal := runner.Proposal{
		Title:       "Destroy " + environmentLabel(d.run) + d.inHome() + holdings(heldNames(d.run)) + "? What these hold is lost.",
		Destructive: true, Word: d.homeName(),
	}
	for _, stage := range stages {
		if service := stage.service; service != nil {
			proposal.Changes = append(proposal.Changes, runner.Change{
				Action: "destroy", Subject: "the " + string(service.workload.Kind) + " " + service.workload.Name, Note: "in the cluster " + service.workload.Cluster + ", from " + d.run.Shown(service.Path),
			})
		}
		for _, change := range stage.changes {
			proposal.Changes = append(proposal.Changes, d.inRoot(stage.root, lossLine(change)))
		}
	}
	for _, r := range d.removals {
		for _, resource := range r.vanished() {
			proposal.Changes = append(proposal.Changes, d.inRoot(r, runner.Change{Action: "forget", Subject: resource.Address, Note: "it is gone already"}))
		}
		for _, address := range r.spared {
			proposal.HeldBack = append(proposal.HeldBack, runner.Change{Subject: address, Note: "state may rest on it"})
		}
	}
	return proposal
}

func lossLine(change terraform.Change) runner.Change {
	line := runner.Change{Action: "destroy", Subject: change.Address, Module: change.Module(), Diff: change.Diff}
	switch {
	case staysInCloud(change) && change.Type == resources.API:
		line.Action, line.Note = "forget", "the API stays enabled"
	case staysInCloud(change):
		line.Action, line.Note = "forget", "it stays in the cloud"
	case deletionOf(change).TakesContents:
		line.Note = "with all that it holds"
	}
	return line
}

// inRoot says whose a line is, where there are several roots.
func (d *down) inRoot(r *removal, line runner.Change) runner.Change {
	if len(d.removals) > 1 {
		line.Note = strings.TrimSuffix("in "+r.shortName()+"; "+line.Note, "; ")
	}
	return line
}

func (d *down) approveEmptying(ctx context.Context, t *runner.Task) error {
	proposal := runner.Proposal{Title: "Delete these images too? A repository cannot go while it holds any.", Destructive: true}
	var names []string
	for _, r := range d.removals {
		for _, contents := range r.contents {
			names = append(names, contents.ID)
			proposal.Changes = append(proposal.Changes, runner.Change{Action: "destroy", Subject: prose.Count(len(contents.digests), "image") + " in " + contents.URI(), Note: contents.address})
		}
	}
	if len(names) == 0 {
		return nil
	}
	if !t.CanAsk() && !d.mayEmpty {
		return &runner.Failure{
			ID: "down-not-empty", Summary: d.run.main.terms().Registry + " will not delete a repository that holds images: " + prose.Some(names) + ". Nothing was destroyed.",
			Fix: "To have the images deleted, run again with --empty-repositories too, or in a terminal to be asked.", NeedsInput: true,
		}
	}
	_, err := t.Propose(ctx, proposal)
	return err
}
