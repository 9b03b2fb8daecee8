package google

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
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/preflight"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

// A project that grew while its APIs were on by hand forgets to enable some.

// Terraform cannot enable these two itself, since enabling takes them.
const serviceUsageAPI, resourceManagerAPI = "serviceusage.googleapis.com", "cloudresourcemanager.googleapis.com"

// apisLeftToUser returns, by project, the APIs that the root needs and that no root of the run enables.
func apisLeftToUser(o cloud.Observed) map[string][]string {
	var enabled []project.API
	for _, other := range o.Earlier {
		apis, _ := other.EnabledAPIs() // enabling one twice does no harm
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
	for _, resource := range o.Module.Resources() {
		// What is only read in another project is that project's business.
		if resource.Project == o.Provider.Project || !resource.Data {
			need(resource.Project, resources.NeedsOf(resource.Type, resource.Data).API)
		}
	}
	return needed
}

func (g *account) checkAPIs(ctx context.Context, o cloud.Observed, r preflight.Reporter) {
	if g.isYetToBeMade(o) {
		return
	}
	before, needed := r.Count(), apisLeftToUser(o)
	for _, id := range slices.Sorted(maps.Keys(needed)) {
		disabled, err := g.provider.DisabledAPIs(ctx, id, needed[id])
		if _, api := gcp.DisabledIn(err); api == serviceUsageAPI && o.Module.DeclaresType(func(kind string) bool { return kind == "google_project_service" }) {
			r.Stop(r.Explain("The check", err)) // Terraform would ask it too
		} else if err != nil {
			r.Unknown("The APIs of "+id, err)
		} else if slices.Sort(disabled); len(disabled) > 0 {
			g.disabled = append(g.disabled, cloud.APIs{Project: id, Names: disabled})
			verdict := preflight.Problem
			if slices.Equal(disabled, []string{resourceManagerAPI}) {
				verdict = preflight.Warning // Google asks for it in the caller's project, which for a person is another
			}
			r.Offer(verdict, apisOff(cloud.APIs{Project: id, Names: disabled}))
		}
	}
	if r.Count() == before {
		r.Pass("each that is needed is on, or Terraform enables it")
	}
}

func apisOff(off cloud.APIs) *runner.Failure {
	return &runner.Failure{
		ID: "gcp-api-not-enabled", Summary: "Needed in " + off.Project + ", and nothing enables them: " + strings.Join(off.Names, ", ") + ".",
		Fix: "Let tfhatch enable them, or run:\n" + prose.Command(slices.Concat([]string{"gcloud", "services", "enable"}, off.Names, []string{"--project", off.Project})...),
	}
}

func (g *account) DisabledAPIs() []cloud.APIs { return g.disabled }

func (g *account) EnableAPIs(ctx context.Context, apis cloud.APIs) error {
	return g.provider.EnableAPIs(ctx, apis.Project, apis.Names)
}
