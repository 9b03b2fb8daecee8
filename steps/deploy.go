package steps

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// The steps of a service that ecspresso deploys.

func (d *deployer) id() string { return "ecspresso:" + d.key }

func (d *deployer) isNamed() bool { return d.workload.Name != "" && d.workload.Cluster != "" }

// isRead is false while the service or an image is known only to ecspresso itself, which needs the state for that.
func (d *deployer) isRead() bool {
	return d.isRendered || (!d.NeedsRender && d.isNamed() && !slices.Contains(d.workload.Images, ""))
}

// images are those of its images that this run pushes.
func (d *deployer) images() []*image {
	return slices.DeleteFunc(slices.Clone(d.home.images), func(img *image) bool { return !slices.ContainsFunc(d.specs, img.SameAs) })
}

func (d *deployer) exists(ctx context.Context) (bool, error) {
	if !d.isNamed() || d.home.account == nil {
		return false, errors.New("only ecspresso can tell the service's name")
	}
	images, err := d.home.account.Images(ctx, d.workload)
	return len(images) > 0, err
}

// render has ecspresso itself say what its files mean.
func (d *deployer) render(ctx context.Context, t *runner.Task) error {
	call, err := d.call(ctx, t)
	if err != nil {
		return err
	}
	read, err := d.home.ecspresso.Render(ctx, call)
	if err != nil {
		return err
	}
	read.Path, read.States, read.Commands, read.PluginsUnknown = d.Path, d.States, d.Commands, d.PluginsUnknown
	d.take(read)
	d.isRendered = true
	return nil
}

// nameByRendering is for a project that may be live. Where there is no state yet, it fails, and no harm is done.
func (d *deployer) nameByRendering(ctx context.Context, t *runner.Task) {
	hasState := slices.ContainsFunc(d.home.stacks, func(s *stack) bool { return s.seen.state.HasContent })
	if d.isNamed() || d.by != "" || !hasState || len(d.unset()) > 0 || ((len(d.Commands) > 0 || d.PluginsUnknown) && len(d.home.unshownCommands()) > 0) {
		return
	}
	if err := d.render(ctx, t); err != nil {
		t.Log("ecspresso cannot say yet which service " + d.home.Shown(d.Path) + " describes: " + prose.FirstLine(err.Error()))
	}
}

func (d *deployer) renderStep(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	if d.runsLate != "" {
		return runner.Skip(d.runsLate + " runs it")
	}
	if exists, _ := d.exists(ctx); exists && !d.home.opts.Rebuild && d.home.findEcspresso(ctx) != nil {
		return runner.Skip("the service is there")
	}
	if err := d.render(ctx, t); err != nil {
		return runner.Fail(err)
	}
	if err := d.home.addLateImages(ctx, t, d.specs); err != nil {
		return runner.Fail(err)
	}
	return runner.Did(cmp.Or(d.workload.Name, "no service") + " in the cluster " + d.workload.Cluster)
}

// deploy has ecspresso create the service, if it is not there, and waits for its tasks.
// ecspresso is not run on one that is: each deploy registers a new revision and rolls it out.
func (d *deployer) deploy(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	s, w := d.home, d.workload
	switch {
	case d.runsLate != "":
		return runner.Skip(d.runsLate + " runs it")
	case !d.HasService:
		return runner.Skip("its config describes no service")
	case d.isTerraforms():
		return runner.Skip("Terraform creates " + w.Name)
	}
	if t.IsRetry() && d.isApproved {
		if err := s.rebuildForRetry(ctx, t); err != nil {
			return runner.Fail(err)
		}
	}
	exists, err := d.exists(ctx)
	if err != nil {
		return runner.Fail(err)
	} else if exists {
		return d.keepRunning(ctx, t)
	}

	if !d.isRendered {
		// Only ecspresso itself knows for certain which service it would deploy to.
		if err := d.render(ctx, t); err != nil {
			return runner.Fail(err)
		}
		return d.deploy(ctx, t)
	}
	call, err := d.call(ctx, t)
	if err != nil {
		return runner.Fail(err)
	}
	if !d.isApproved {
		change := runner.Change{Action: "create", Subject: "the " + string(w.Kind) + " " + w.Name, Note: "in the cluster " + w.Cluster + ", by: " + strings.ReplaceAll(d.home.actor().carry(d.commandLine()), "\n", "; ")}
		if _, err := t.Propose(ctx, runner.Proposal{Title: "Deploy " + w.Name + " with ecspresso?", Changes: []runner.Change{change}}); err != nil {
			return runner.Fail(err)
		}
		d.isApproved = true
		s.account.Forget()
		return d.deploy(ctx, t) // a colleague may have been quicker while the question was open
	}
	if err := s.begin(ctx); err != nil {
		return runner.Fail(err)
	}
	if err := s.ecspresso.Deploy(ctx, call); err != nil {
		return runner.Fail(err)
	}
	if _, err := s.readyStatus(ctx, t, w); err != nil {
		return runner.Fail(d.withWayOn(err))
	}
	return runner.Did("created " + w.Name + " in the cluster " + w.Cluster)
}

// keepRunning starts new tasks for a service that has never served, or whose image was built again.
func (d *deployer) keepRunning(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	w := d.workload
	switch rolledOut, err := d.home.rollOut(ctx, t, []project.Workload{w}, func(string, cloud.Status) bool { return true }); {
	case err != nil:
		return runner.Fail(d.withWayOn(err))
	case rolledOut:
		return runner.Did("started new tasks of " + w.Name)
	}
	return runner.FoundDone(w.Name + " is there, so ecspresso was not run")
}

// withWayOn adds how to get a mended definition into a service, which tfhatch only creates.
func (d *deployer) withWayOn(err error) error {
	if failure, ok := errors.AsType[*runner.Failure](err); ok && failure.ID != runner.Declined && !failure.NeedsInput {
		failure.Fix += "\nIf you change ecspresso's files for that, deploy them first with:\n" + d.commandLine()
	}
	return d.home.addressed(err)
}

// commandLine is the deploy as a person would type it in DIR, without the values that may be secret.
func (d *deployer) commandLine() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(d.filled)) {
		value := project.Spelled(d.filled[name])
		if slices.ContainsFunc(d.home.stacks, func(s *stack) bool { return slices.Contains(s.module.Secrets, value) }) {
			value = "VALUE"
		}
		words = append(words, name+"="+prose.Command(value))
	}
	return strings.Join(append(words, prose.Command("ecspresso", "deploy", "--config", d.home.Shown(d.Path))), " ")
}
