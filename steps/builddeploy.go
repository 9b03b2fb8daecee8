package steps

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
)

// deploy tells where an image goes, so that the project's builds for this environment can be told from those for others.
func (a *artifact) deploy() builds.Deploy {
	s := a.owner
	deploy := builds.Deploy{
		Ref: a.spec.Pattern(), ChoseName: a.spec.Chosen && !a.spec.Repository.NamesImage(), ChoseTag: a.spec.Chosen || len(a.spec.Variables) > 0,
		Project: s.provider.Project, Region: cmp.Or(s.provider.Region, a.spec.Repository.Location),
		InAccount: s.terms().HasAccounts, Commit: sync.OnceValue(func() builds.Commit { return headOf(s.Top) }),
	}
	compare := func(own, other string) {
		if name, otherName := whereTheyDiffer(checkout.Words(s.Top, own), checkout.Words(s.Top, other)); otherName != "" {
			deploy.Names, deploy.OtherNames = append(deploy.Names, name), append(deploy.OtherNames, otherName)
		}
	}
	for _, other := range s.proj.otherRoots() {
		if other.mayDeploy() && s.isRivalOf(other) {
			compare(s.dir, other.dir)
		}
	}
	for _, file := range s.varFiles() {
		for _, other := range s.offeredVarFiles() {
			if !slices.Contains(s.varFiles(), other) && project.AreAlternatives(file, other) {
				compare(file, other)
			}
		}
	}
	for _, file := range filesAmong(s.backendConfig) {
		for _, other := range s.offeredBackendFiles() {
			compare(file, other)
		}
	}
	for _, saved := range s.proj.config.Environments {
		if s.proj.namedEnvironment() != "" && saved.Name != s.proj.namedEnvironment() && !saved.Unnamed {
			deploy.OtherNames = append(deploy.OtherNames, saved.Name)
		}
	}
	deploy.IsOneOfSeveral = len(deploy.OtherNames) > 0 || s.workspace.Text != "default" || s.module.Workspaces.Place.File != ""
	deploy.Names = slices.DeleteFunc(append(deploy.Names, s.proj.namedEnvironment(), s.workspace.Text), func(name string) bool { return name == "" || name == "default" })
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
