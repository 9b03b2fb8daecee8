package images

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tfhatch/tfhatch/internal/builds"
	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/discover"
)

// deploy tells where an image goes, so that the project's builds for this environment can be told from those for others.
func (a *Artifact) deploy() builds.Deploy {
	r := a.Owner
	deploy := builds.Deploy{
		Ref: a.Spec.Pattern(), ChoseName: a.Spec.Chosen && !a.Spec.Repository.NamesImage(), ChoseTag: a.Spec.Chosen || len(a.Spec.Variables) > 0,
		Project: r.Provider.Project, Region: cmp.Or(r.Provider.Region, a.Spec.Repository.Location),
		InAccount: r.Terms().HasAccounts, Commit: sync.OnceValue(func() builds.Commit { return headOf(r.Top) }),
	}
	compare := func(own, other string) {
		if name, otherName := whereTheyDiffer(checkout.Words(r.Top, own), checkout.Words(r.Top, other)); otherName != "" {
			deploy.Names, deploy.OtherNames = append(deploy.Names, name), append(deploy.OtherNames, otherName)
		}
	}
	for _, other := range r.Project.OtherRoots() {
		if other.MayDeploy() && r.IsRivalOf(other) {
			compare(r.Dir, other.Dir)
		}
	}
	for _, file := range r.VarFiles() {
		for _, other := range r.OfferedVarFiles() {
			if !slices.Contains(r.VarFiles(), other) && project.AreAlternatives(file, other) {
				compare(file, other)
			}
		}
	}
	for _, file := range discover.FilesAmong(r.BackendConfig) {
		for _, other := range r.OfferedBackendFiles() {
			compare(file, other)
		}
	}
	for _, saved := range r.Project.Config.Environments {
		if r.Project.NamedEnvironment() != "" && saved.Name != r.Project.NamedEnvironment() && !saved.Unnamed {
			deploy.OtherNames = append(deploy.OtherNames, saved.Name)
		}
	}
	deploy.IsOneOfSeveral = len(deploy.OtherNames) > 0 || r.Workspace.Text != "default" || r.Module.Workspaces.Place.File != ""
	deploy.Names = slices.DeleteFunc(append(deploy.Names, r.Project.NamedEnvironment(), r.Workspace.Text), func(name string) bool { return name == "" || name == "default" })
	deploy.OtherNames = slices.DeleteFunc(deploy.OtherNames, func(name string) bool { return slices.Contains(deploy.Names, name) })
	return deploy
}

// whereTheyDiffer leaves out the words with which both lists begin and end: envs/blue/app and envs/green/app give blue and green.
func whereTheyDiffer(a, b []string) (ofA, ofB string) {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return strings.Join(a, "-"), strings.Join(b, "-")
}

// headOf is zero where git cannot tell.
func headOf(top string) (commit builds.Commit) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	git := func(args ...string) string {
		output, _ := exec.CommandContext(ctx, "git", append([]string{"-C", top}, args...)...).Output()
		return strings.TrimSpace(string(output))
	}
	hash, when, _ := strings.Cut(git("log", "-1", "--no-show-signature", "--format=%H %cI"), " ")
	commit.Hash, commit.Description = hash, git("describe", "--tags", "--always")
	commit.Time, _ = time.Parse(time.RFC3339, when)
	return commit
}
