package describe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// coverage is what a run's roots have, set against what tfhatch sees to.
type coverage struct {
	elsewhere   []otherRoot
	built       []project.Image     // by tfhatch or by the project itself, in this run or for a root beside it
	unmanaged   []project.Unmanaged // those of resources come first
	repository  diag.Place          // the first for images, or zero
	dockerfile  bool
	workloads   bool // there is one that tfhatch verifies, if only one that is switched off
	pushesOwn   bool // a provisioner or a provider pushes an image
	unread      bool // init has yet to download a module
	foreseesRun bool // no init will follow
}

// otherRoot is one with resources that tfhatch knows nothing of.
type otherRoot struct {
	name      string
	providers project.Providers
	isAlone   bool // it has nothing in a cloud that tfhatch knows
}

func coverageOf(run *tfroot.Run, initFollows bool) coverage {
	c := coverage{dockerfile: run.CanBuild(), foreseesRun: !initFollows}
	isCloudless := len(run.Services()) == 0 && !slices.ContainsFunc(run.Sessions, func(s *tfroot.Session) bool { return !s.IsAppliedAsItIs() || s.Module.Providers.Cloud() != "" })
	var owners []*project.Root
	for _, s := range run.Sessions {
		if s.IsOutside {
			continue
		}
		if s.Module.Providers.Cloud() != "" || (isCloudless && s == run.Main) {
			c.elsewhere = append(c.elsewhere, otherRoot{s.ShownRoot(), s.Module.Providers, s.IsAppliedAsItIs()})
		}
		c.built = slices.Concat(c.built, s.WantedImages(), s.Module.SelfPushed)
		for _, img := range s.Images {
			c.built = append(c.built, img.Image) // a plan may have told it
		}
		if !s.IsAppliedAsItIs() || s.Module.Providers.Cloud() == "" {
			c.unmanaged = append(c.unmanaged, s.Module.UnmanagedImages()...)
		}
		if place := s.Module.ImageRepository(); place.File != "" && !s.IsAppliedAsItIs() {
			c.repository, owners = cmp.Or(c.repository, place), append(owners, s.Module)
		}
		c.workloads = c.workloads || s.MayDeploy()
		c.pushesOwn, c.unread = c.pushesOwn || s.Module.PushesImages(), c.unread || s.Module.HasUnreadParts()
	}
	if len(owners) == 0 {
		return c
	}
	for _, path := range project.DeployFiles(run.Top) {
		for _, root := range owners {
			c.unmanaged = append(c.unmanaged, root.ImagesNamedIn(path)...)
		}
	}
	// A shared repository's images may be another root's to build.
	if !c.workloads || slices.ContainsFunc(c.unmanaged, func(named project.Unmanaged) bool { return named.By == "" && !c.hasPathOf(named) }) {
		for _, other := range run.OtherRoots() {
			if !other.Module.HasRepositories() && len(other.Module.Images) > 0 {
				c.built, c.workloads = append(c.built, other.Module.Images...), true
			}
		}
	}
	return c
}

func (c coverage) hasPathOf(named project.Unmanaged) bool {
	return named.Pushed || slices.ContainsFunc(c.built, named.SharesPath)
}

func (c coverage) undone(where func(diag.Place) string) (list []runner.Failure) {
	for _, root := range c.elsewhere {
		if item := root.undone(c.dockerfile); !slices.Contains(list, item) { // an environment's units are one root
			list = append(list, item)
		}
	}
	var told []project.Image
	for _, named := range c.unmanaged {
		item := runner.Failure{ID: "not-built", Where: where(named.Place), Fix: "Build and push the image yourself, then check that it runs."}
		switch isBuilt := named.Pushed || slices.ContainsFunc(c.built, func(built project.Image) bool { return built.Covers(named.Image) }); {
		case named.By != "" && isBuilt:
			item.ID, item.Fix = "not-verified", ""
			item.Summary = named.By + " runs " + named.Pattern() + ". tfhatch does not hold it back for that image, and does not check that it runs."
		case named.By != "":
			item.Summary = named.By + " runs " + named.Pattern() + ", an image in this project's repository. Nothing here builds it, and tfhatch does not check that it runs."
		case c.hasPathOf(named) || slices.ContainsFunc(told, named.SharesPath) || !c.workloads || (c.unread && !c.foreseesRun):
			continue
		default:
			item.Summary = named.Pattern() + " is an image in this project's repository, and no workload in its Terraform runs it. tfhatch does not build or deploy it."
			item.Fix = "Build, push and deploy it yourself."
		}
		list, told = append(list, item), append(told, named.Image)
	}
	if c.workloads || len(told) > 0 || c.repository.File == "" || (c.unread && !c.foreseesRun) || (!c.dockerfile && len(c.unmanaged) == 0) {
		return list
	}
	item := runner.Failure{
		ID: "nothing-to-build", Where: where(c.repository),
		Summary: "There is a Dockerfile and a repository, but nothing is built and nothing serves: the Terraform has no workload that tfhatch deploys.",
		Fix:     "Build, push and deploy the image yourself, or add a " + project.Hosts + " workload that runs it.",
	}
	if !c.dockerfile {
		item.Summary = strings.Replace(item.Summary, "There is a Dockerfile and a repository", where(c.unmanaged[0].Place)+" names an image in this repository", 1)
	}
	if c.pushesOwn {
		item.ID, item.Fix = "not-verified", ""
		item.Summary = "The project pushes its image itself, and has no workload that tfhatch deploys. tfhatch does not check that anything serves."
	}
	if c.unread {
		item.Summary += " A module that init has yet to download may change that."
	}
	return append(list, item)
}

func (r otherRoot) undone(hasDockerfile bool) runner.Failure {
	item := runner.Failure{ID: "other-cloud"}
	root, uses := "The root "+r.name, discover.DescribeProviders(r.providers)
	if r.name == "." {
		root = "This root"
	}
	switch {
	case !r.isAlone:
		item.Summary = root + " also uses " + uses + ". tfhatch holds nothing back there, builds no image for it, and does not check what runs there."
	case r.providers.Cloud() != "":
		item.Summary = root + " is for " + uses + ", so its Terraform is applied as it is. Its app is not held back, its image is not built, and tfhatch does not check that it runs."
	default:
		item.Summary = root + " uses " + uses + ", and neither " + project.KnownClouds("nor") + ", so its Terraform is applied as it is. An app in it is not held back, its image is not built, and tfhatch does not check that it runs."
	}
	if hasDockerfile {
		item.Fix = "If an app needs its image first, create the registry with -target, then build and push the image yourself."
	}
	return item
}
