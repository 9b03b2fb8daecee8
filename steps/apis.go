package steps

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/runner"
)

// A project that grew while its APIs were on by hand forgets to enable some.

type projectAPIs struct {
	project string
	apis    []string
}

// Terraform cannot enable these two itself, since enabling takes them.
const serviceUsageAPI, resourceManagerAPI = "serviceusage.googleapis.com", "cloudresourcemanager.googleapis.com"

// apisLeftToUser returns, by project, the APIs that the root needs and that no root of the run enables.
func (s *stack) apisLeftToUser() map[string][]string {
	var enabled []project.API
	for _, other := range s.stacks[:slices.Index(s.stacks, s)+1] {
		apis, _ := other.root.EnabledAPIs() // enabling one twice does no harm
		enabled = append(enabled, apis...)
	}
	needed := map[string][]string{}
	need := func(id, api string) {
		byTerraform := api != serviceUsageAPI && api != resourceManagerAPI &&
			slices.ContainsFunc(enabled, func(e project.API) bool { return e.Name == api && cmp.Or(e.Project, id) == id })
		if id != "" && api != "" && !byTerraform && !slices.Contains(needed[id], api) {
			needed[id] = append(needed[id], api)
		}
	}
	for _, resource := range s.root.Resources() {
		// What is only read in another project is that project's business.
		if resource.Project == s.provider.Project || !resource.Data {
			need(resource.Project, resources.NeedsOf(resource.Type, resource.Data).API)
		}
	}
	return needed
}

func (s *stack) checkAPIs(ctx context.Context, g *google, r reporter) {
	if s.isYetToBeMade() {
		return
	}
	before, needed := r.count(), s.apisLeftToUser()
	for _, id := range slices.Sorted(maps.Keys(needed)) {
		disabled, err := g.provider.DisabledAPIs(ctx, id, needed[id])
		if _, api := gcp.DisabledIn(err); api == serviceUsageAPI && s.root.DeclaresType(func(kind string) bool { return kind == "google_project_service" }) {
			r.stop(s.explain(ctx, "The check", err)) // Terraform would ask it too
		} else if err != nil {
			r.unknown("The APIs of "+id, err)
		} else if slices.Sort(disabled); len(disabled) > 0 {
			s.seen.disabledAPIs = append(s.seen.disabledAPIs, projectAPIs{id, disabled})
			verdict := Problem
			if slices.Equal(disabled, []string{resourceManagerAPI}) {
				verdict = Warning // Google asks for it in the caller's project, which for a person is another
			}
			r.offer(verdict, apisOff(projectAPIs{id, disabled}))
		}
	}
	if r.count() == before {
		r.pass("each that is needed is on, or Terraform enables it")
	}
}

func apisOff(off projectAPIs) *runner.Failure {
	return &runner.Failure{
		ID: "gcp-api-not-enabled", Summary: "Needed in " + off.project + ", and nothing enables them: " + strings.Join(off.apis, ", ") + ".",
		Fix: "Let tfhatch enable them, or run:\n" + command(slices.Concat([]string{"gcloud", "services", "enable"}, off.apis, []string{"--project", off.project})...),
	}
}

func (s *stack) apiChanges() (list []runner.Change) {
	for _, off := range s.seen.disabledAPIs {
		for _, api := range off.apis {
			list = append(list, runner.Change{Action: "enable", Subject: api, Note: "in " + off.project + "; nothing else does"})
		}
	}
	return list
}

// enableAPIs was approved with the start, unless the project is live.
func (s *stack) enableAPIs(ctx context.Context, t *runner.Task) (runner.Outcome, error) {
	if s.seen.live && !t.IsRetry() {
		decision, err := t.Propose(ctx, runner.Proposal{Title: s.titled("Enable these APIs?"), Changes: s.apiChanges(), Live: true, Optional: true})
		if err != nil {
			return runner.Fail(err)
		} else if decision != runner.Approve {
			return runner.Skip("the project is live, and was left as it is")
		}
	}
	var enabled []string
	for _, off := range s.seen.disabledAPIs {
		t.Log("Enabling " + strings.Join(off.apis, ", ") + " in " + off.project)
		if err := s.google.enableAPIs(ctx, off.project, off.apis); err == nil {
			enabled = append(enabled, off.apis...)
		} else if failure := s.explain(ctx, "Enabling APIs", err); failure.Patience > 0 || ctx.Err() != nil {
			return runner.Fail(failure)
		} else {
			// Terraform has the last word on whether they are needed.
			t.Warn("%s could not be enabled. %s %s", some(off.apis), failure.Summary, failure.Fix)
		}
	}
	if len(enabled) == 0 {
		return runner.Skip("they could not be enabled")
	}
	s.recent.NoteAPIs(enabled)
	s.repaired.Store(true)
	return runner.Did(some(enabled))
}
