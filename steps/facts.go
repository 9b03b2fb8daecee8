package steps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// What was found, in words: for the wizard's first screen and for inspect.

const listedWorkloads = 8

func rootFacts(u *proj) []runner.Fact {
	var facts []runner.Fact
	for _, s := range u.leftAlone {
		why := "what it supplies is there"
		if u.supplies[s.dir] == supplyUnknown {
			why = "it is not known whether what it supplies is there"
		}
		facts = append(facts, runner.Fact{Label: "Left alone", Value: u.Shown(s.dir), Source: why + "; --root applies it"})
	}
	if u.hasUnits() {
		facts = append(facts, environmentFacts(u)...)
	}
	for _, s := range u.stacks {
		if !s.isUnit() {
			facts = append(facts, factsOf(s)...)
		}
		if summary := variableSummary(s); summary != "" && !s.isUnit() {
			facts = append(facts, runner.Fact{Label: "Variables", Value: summary})
		}
		workloads := workloadFacts(s)
		if more := len(workloads) - listedWorkloads; more > 1 {
			workloads = append(workloads[:listedWorkloads], runner.Fact{Value: fmt.Sprintf("and %d more", more)})
		}
		facts = append(facts, workloads...)
	}
	return append(facts, gateFacts(u)...)
}

func environmentFacts(u *proj) []runner.Fact {
	facts := []runner.Fact{{Label: "Root", Value: u.Shown(u.rootDir()), Source: u.chosen.Source}}
	var names []string
	for _, s := range u.stacks {
		names = append(names, s.unitName())
		state := stateFact(s)
		if s.backend.Bucket != "" {
			state.Value = s.backend.BucketURL()
		}
		if !slices.Contains(facts, state) {
			facts = append(facts, state)
		}
	}
	return append(facts, runner.Fact{Label: "Units", Value: strings.Join(names, ", ")})
}

func gateFacts(u *proj) (facts []runner.Fact) {
	for _, g := range u.gates {
		if c := g.command; c != nil {
			facts = append(facts, runner.Fact{Label: "Command", Value: c.Name, Source: u.Where(diag.Place{File: u.config.Path, Line: c.Line})})
			continue
		}
		d := g.deployer
		fact := runner.Fact{Label: string(d.workload.Kind), Value: cmp.Or(d.workload.Name, "known once it is rendered"), Source: "by ecspresso, from " + u.Shown(d.Path)}
		if d.workload.Cluster != "" {
			fact.Value += " in the cluster " + d.workload.Cluster
		}
		if d.by != "" {
			fact.Source += ", which " + d.by + " runs"
		}
		facts = append(facts, fact)
	}
	return facts
}

// cloudFacts say where the root acts.
func cloudFacts(s *root0) (facts []runner.Fact) {
	if s.isAppliedAsItIs() && !s.isUnit() {
		facts = append(facts, runner.Fact{Label: "Uses", Value: describeProviders(s.module.Providers), Source: "applied as it is"})
	}
	if s.cloudKind() == project.DefaultCloud && (s.provider.Project != "" || !s.isAppliedAsItIs()) {
		return append(facts, projectFact(s))
	} else if !s.proj.termsOf(s.module.Cloud).HasAccounts {
		return facts
	}
	if s.provider.Project != "" {
		facts = append(facts, runner.Fact{Label: "Account", Value: s.provider.Project})
	}
	if s.provider.Region != "" {
		source := cmp.Or(s.chosenRegion.Source, "the environment or the profile")
		if s.provider.BlockRegion() != "" && s.provider.BlockRegion() != s.chosenRegion.Text {
			source = project.BlockSource
		}
		facts = append(facts, runner.Fact{Label: "Region", Value: s.provider.Region, Source: source})
	}
	return facts
}

func factsOf(s *root0) []runner.Fact {
	facts := []runner.Fact{{Label: "Root", Value: s.Shown(s.dir), Source: whyInRun(s)}}
	if s.workspace.Text != "default" || s.module.Workspaces.Place.File != "" {
		facts = append(facts, runner.Fact{Label: "Workspace", Value: s.workspace.Text, Source: s.workspace.Source})
	}
	facts = append(facts, stateFact(s))
	for _, arg := range s.vars {
		if arg.File != "" {
			facts = append(facts, runner.Fact{Label: "Values", Value: s.Shown(arg.File), Source: arg.Source})
		}
	}
	return facts
}

func whyInRun(s *root0) string {
	if s.isUnit() {
		var names []string
		for _, earlier := range s.after {
			names = append(names, earlier.unitName())
		}
		return strings.TrimSuffix("after "+strings.Join(names, ", "), "after ")
	}
	if s.isMain {
		return s.proj.chosen.Source
	}
	for _, other := range s.proj.stacks {
		if i := slices.IndexFunc(other.needs, func(n need) bool { return n.dir == s.dir }); i >= 0 {
			return "applied earlier: " + because(s.proj, other.needs[i])
		}
	}
	return "applied later: it reads the state of " + s.Shown(s.needs[0].dir)
}

func stateFact(s *root0) runner.Fact {
	state := runner.Fact{Label: "State", Value: s.backend.Type + " backend", Source: cmp.Or(s.Where(s.backend.Place), "no backend block")}
	switch {
	case s.backend.Bucket != "":
		state.Value = s.stateURL()
	case s.backend.Type == "local":
		state.Value = s.Shown(s.localState()) + ", on this machine only"
	}
	for _, arg := range s.backendConfig {
		if arg.File != "" {
			state.Source = s.Shown(arg.File)
		} else if arg.Name == "bucket" {
			state.Source = arg.Source
		}
	}
	return state
}

func projectFact(s *root0) runner.Fact {
	fact := runner.Fact{Label: "Project", Value: s.provider.Project, Source: s.provider.ProjectSource}
	if fact.Source == project.ChosenSource {
		fact.Source = s.chosenProject.Source
	}
	return fact
}

func workloadFacts(s *root0) (facts []runner.Fact) {
	for _, w := range s.module.Workloads {
		label := prose.Capitalised(string(w.Kind))
		facts = append(facts, runner.Fact{
			Label: label, Value: strings.TrimSuffix(cmp.Or(w.Name, w.Address)+" in "+w.Location, " in "), Source: s.Where(w.Place),
		})
	}
	return facts
}

func sourceOf(s *root0, v project.Variable) string {
	switch {
	case slices.ContainsFunc(s.module.Filled, func(filled project.Variable) bool { return filled.Name == v.Name }):
		return "filled in by tfhatch"
	case v.SetAt.File != "":
		return s.Where(v.SetAt)
	}
	return v.Source
}

// variableSummary counts the variables by where their values came from.
func variableSummary(s *root0) string {
	var sources []string
	counts := map[string]int{}
	for _, v := range s.module.Variables {
		source := "from " + sourceOf(s, v)
		switch {
		case v.SetAt.File != "":
			source = "from " + s.Shown(v.SetAt.File)
		case v.Source == "":
			source = sourceOf(s, v)
		case v.Source == project.DefaultSource:
			source = "by default"
		case v.Source == answered:
			source = "answered"
		case strings.HasPrefix(v.Source, "TF_VAR_"):
			source = "from TF_VAR_*"
		}
		if counts[source]++; counts[source] == 1 {
			sources = append(sources, source)
		}
	}
	for i, source := range sources {
		sources[i] = fmt.Sprintf("%d %s", counts[source], source)
	}
	return strings.Join(sources, ", ")
}

// readSummary is what the read step ends with.
func readSummary(u *proj) string {
	switch {
	case u.hasUnits():
		return u.Shown(u.rootDir()) + ", " + prose.Count(len(u.stacks), "Terragrunt unit")
	case u.main.isAppliedAsItIs() && len(u.deployers()) == 0:
		return u.Shown(u.rootDir()) + ", which uses " + describeProviders(u.main.module.Providers)
	}
	terms := u.main.terms()
	return u.Shown(u.rootDir()) + ", " + prose.Count(len(u.main.module.Workloads)+len(u.deployers()), terms.Workload) + terms.Where
}
