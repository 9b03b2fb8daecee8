package steps

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tfhatch/tfhatch/internal/gcp"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/resources"
	"github.com/tfhatch/tfhatch/internal/terraform"
	"github.com/tfhatch/tfhatch/runner"
)

const (
	actAs        = "iam.serviceAccounts.actAs"
	uploadImages = "artifactregistry.repositories.uploadArtifacts"
	grantRoles   = "resourcemanager.projects.setIamPolicy"

	unknownMember = "user:YOUR_EMAIL"
)

// wanted is the permissions on one project: those that this run will use, and those
// that it may not, or that a grant on the resource itself may cover.
type wanted struct{ now, perhaps []string }

func (w *wanted) add(certain bool, permissions ...string) {
	if certain {
		w.now = append(w.now, permissions...)
	} else {
		w.perhaps = append(w.perhaps, permissions...)
	}
}

// checkPermissions asks Google which of the permissions that this root needs the account lacks.
func (s *stack) checkPermissions(ctx context.Context, g *google, r reporter) {
	before := r.count()
	s.checkStatePermissions(ctx, g, r)
	byProject := s.wantedPermissions(ctx, g)
	for _, id := range slices.Sorted(maps.Keys(byProject)) {
		if id == s.provider.Project && s.isYetToBeMade() {
			continue
		}
		want := byProject[id]
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(want.now, want.perhaps, []string{grantRoles}))))
		missing, err := g.provider.MissingOnProject(ctx, id, all)
		if err != nil {
			r.unknown("The permissions on "+id, err)
			continue
		}
		grantsItself := !slices.Contains(missing, grantRoles) && s.root.DeclaresType(func(kind string) bool { return strings.HasPrefix(kind, "google_project_iam_") })
		missing = slices.DeleteFunc(missing, func(p string) bool { return !slices.Contains(want.now, p) && !slices.Contains(want.perhaps, p) })
		if i := slices.Index(missing, actAs); i >= 0 {
			if granted, known := s.mayActAsEach(ctx, g); granted {
				missing = slices.Delete(missing, i, i+1)
			} else if !known {
				want.now = slices.DeleteFunc(want.now, func(p string) bool { return p == actAs })
			}
		}
		if len(missing) > 0 {
			needed := !grantsItself && slices.ContainsFunc(missing, func(p string) bool { return slices.Contains(want.now, p) })
			s.reportMissing(r, needed, "project "+id, missing, func(role string) string { return projectGrant(id, s.seen.member, role) })
		}
	}
	if r.count() == before {
		r.pass("none that is known to be needed is missing")
	}
}

// checkStatePermissions asks for writing too: even a plan writes the lock.
func (s *stack) checkStatePermissions(ctx context.Context, g *google, r reporter) {
	if s.store == nil || s.bucket.missing || gcp.IsDenied(s.seen.stateErr) {
		return
	}
	account := g.at(s.backend).reader()
	missing, err := account.MissingOnBucket(ctx, s.backend.Bucket, []string{"storage.objects.create", "storage.objects.delete", "storage.objects.get"})
	if err != nil {
		r.unknown("The permissions on gs://"+s.backend.Bucket, err)
	} else if len(missing) > 0 {
		// A condition can grant them for the state's prefix alone, which this question does not see. init soon tells.
		failure := missingRoles("gs://"+s.backend.Bucket, missing, []string{bucketGrant(s.backend.Bucket, s.seen.backendMember, "roles/storage.objectAdmin")})
		r.add(Finding{Status: Problem, Failure: *failure})
	}
}

func (s *stack) wantedPermissions(ctx context.Context, g *google) map[string]*wanted {
	byProject := map[string]*wanted{}
	on := func(id string) *wanted {
		byProject[id] = cmp.Or(byProject[id], &wanted{})
		return byProject[id]
	}
	recorded := map[string]bool{}
	for _, resource := range s.seen.state.Resources {
		recorded[terraform.ConfigAddress(resource.Address)] = true
	}
	firstDeploy := s.seen.stateErr == nil && !s.seen.live && !s.hasUnsavedState() && (s.store == nil || !s.hasLocalState())
	enablesAnything := sync.OnceValue(func() bool { return s.enablesAnything(ctx, g) })
	declared, types := s.root.Resources(), map[string]bool{}
	for _, resource := range declared {
		types[resource.Type] = types[resource.Type] || !resource.Data
	}
	for _, resource := range declared {
		if resource.OtherIdentity || resource.Project == "" {
			continue
		}
		needs := resources.NeedsOf(resource.Type, resource.Data)
		parent, _, isGrant := strings.Cut(resource.Type, "_iam_")
		onOthers := isGrant && parent != "google_project" && !types[parent]
		creates := firstDeploy && resource.Certain && !resource.Data && !recorded[resource.Address] && !onOthers && resource.Project == s.provider.Project
		if creates && resource.Type == "google_project_service" {
			creates = enablesAnything()
		}
		on(resource.Project).add(creates, needs.Create...)
		on(resource.Project).add(false, needs.Read...)
		if project.IsWorkload(resource.Type) {
			on(resource.Project).add(creates, actAs)
		}
	}
	if s.bucket.missing && s.bucket.madeBy == "" {
		on(s.bucket.project.value).add(true, "storage.buckets.create")
	}
	for _, img := range s.images {
		if repository := img.Repository; img.owner == s && repository.Project != "" {
			missing, err := g.provider.MissingOnRepository(ctx, repository.Project, repository.Location, repository.ID, []string{uploadImages})
			if err != nil || len(missing) > 0 {
				grantedLater := s.root.DeclaresType(func(kind string) bool { return strings.HasPrefix(kind, "google_artifact_registry_repository_iam_") })
				on(repository.Project).add(s.needsBuild(img.artifact) && img.Placeholder == "" && !grantedLater, uploadImages)
			}
		}
	}
	return byProject
}

// enablesAnything is false when the root's APIs are all on, since the provider then only records them.
func (s *stack) enablesAnything(ctx context.Context, g *google) bool {
	apis, _ := s.root.EnabledAPIs()
	var names []string
	for _, api := range apis {
		names = append(names, api.Name)
	}
	disabled, _ := g.provider.DisabledAPIs(ctx, s.provider.Project, names)
	return len(disabled) > 0
}

// mayActAsEach is for an account that is granted its workloads' service accounts one by one.
func (s *stack) mayActAsEach(ctx context.Context, g *google) (granted, known bool) {
	accounts := s.root.RunsAs()
	if len(accounts) == 0 && s.seen.projectNumber != "" && !s.root.DeclaresType(func(kind string) bool { return kind == "google_service_account" }) {
		accounts = []string{s.seen.projectNumber + "-compute@developer.gserviceaccount.com"}
	}
	grantedLater := s.root.DeclaresType(func(kind string) bool { return strings.HasPrefix(kind, "google_service_account_iam_") })
	for _, email := range accounts {
		if missing, err := g.provider.MissingOnServiceAccount(ctx, email, []string{actAs}); len(missing) > 0 || err != nil {
			return false, err == nil && !grantedLater
		}
	}
	return len(accounts) > 0, len(accounts) > 0
}

func (s *stack) reportMissing(r reporter, needed bool, where string, missing []string, grant func(role string) string) {
	var commands []string
	for _, role := range resources.RolesFor(missing) {
		commands = append(commands, grant(role))
	}
	failure := missingRoles(where, missing, commands)
	if needed {
		failure.Fix += "\nIf a narrower grant covers them, pass --skip-check permissions."
		r.stop(failure)
		return
	}
	failure.Summary += " Changes that need them will fail."
	r.warn(failure)
}

func missingRoles(where string, missing, commands []string) *runner.Failure {
	return &runner.Failure{
		ID: "gcp-permission-denied", Summary: fmt.Sprintf("This account lacks %s on %s: %s.", count(len(missing), "permission"), where, some(missing)),
		Fix: "Ask an administrator to run:\n" + strings.Join(commands, "\n"),
	}
}

func projectGrant(id, member, role string) string {
	return command("gcloud", "projects", "add-iam-policy-binding", id, "--member", cmp.Or(member, unknownMember), "--role", role)
}

func bucketGrant(bucket, member, role string) string {
	return command("gcloud", "storage", "buckets", "add-iam-policy-binding", "gs://"+bucket, "--member", cmp.Or(member, unknownMember), "--role", role)
}
