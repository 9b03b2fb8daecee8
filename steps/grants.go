package steps

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/internal/terraform"
)

// A root's first deploy may grant access to a workload that another root, or a pipeline, has deployed, or give that workload's secret another value.

// grantsOnOthers lists the plan's grants on workloads that serve, and its versions of secrets that have a value, where no first deploy of this run has made these.
func (s *stack) grantsOnOthers(ctx context.Context, plan *terraform.Plan) (addresses []string) {
	if len(s.root.Gates) > 0 {
		return nil // a command may just have made the workload
	}
	own := plan.Prior.Resources
	for _, other := range s.stacks {
		if other.unfinished() && !other.approvals.Live {
			own = slices.Concat(own, slices.DeleteFunc(slices.Concat(other.seen.state.Resources, other.state.Resources), func(r terraform.Resource) bool {
				return other.seen.guarded && !slices.Contains(other.approvals.Created, r.Address)
			}))
		}
	}
	for _, change := range plan.Changes {
		if secret := versionOf(change, own); secret.Name != "" && s.google != nil {
			secret.Project = cmp.Or(secret.Project, s.provider.Project)
			if _, filled, _ := s.google.secret(ctx, secret); filled {
				addresses = append(addresses, change.Address)
			}
		}
		w := grantedOn(change, own)
		if w.Kind.Cloud() != s.cloudKind() || !s.isNamed(project.Slot{Workload: w}) {
			continue
		}
		if status, _ := s.cloud.status(ctx, s.located(w)); status.Served {
			addresses = append(addresses, change.Address)
		}
	}
	return addresses
}

// grantedOn is the workload to which a creation gives access. It is zero if there is none, or if one of own bears its name.
func grantedOn(change terraform.Change, own []terraform.Resource) (w project.Workload) {
	type naming struct {
		Name, Service, Project, Location, Region string
		Function                                 string `json:"function_name"`
	}
	read := func(values json.RawMessage) (n naming) {
		_ = json.Unmarshal(values, &n) // what is no string names nothing
		return n
	}
	n := read(change.After)
	switch whole, _, isGrant := strings.Cut(change.Type, "_iam_"); {
	case change.Action != terraform.Create:
	case change.Type == "aws_lambda_permission":
		parts := strings.Split(n.Function, ":function:")
		name, _, _ := strings.Cut(parts[len(parts)-1], ":")
		w = project.Workload{Kind: project.Function, Name: name, Location: n.Region}
	case isGrant && (whole == "google_cloud_run_v2_service" || whole == "google_cloud_run_service"):
		w = project.Workload{Kind: project.Service, Name: path.Base(n.Name + n.Service), Project: n.Project, Location: n.Location}
	case isGrant && whole == "google_cloud_run_v2_job":
		w = project.Workload{Kind: project.Job, Name: path.Base(n.Name), Project: n.Project, Location: n.Location}
	}
	isOwn := slices.ContainsFunc(own, func(r terraform.Resource) bool {
		isWorkload := project.IsWorkload(r.Type) || r.Type == "google_cloudfunctions2_function" // which makes a service of its name
		return isWorkload && (strings.EqualFold(read(r.Values).Name, w.Name) || read(r.Values).Function == w.Name)
	})
	if isOwn || w.Name == "" || w.Name == "." {
		return project.Workload{}
	}
	return w
}

// versionOf is the secret to which a creation adds a version. It is zero if there is none, or if one of own bears its name.
func versionOf(change terraform.Change, own []terraform.Resource) project.SecretRead {
	var version struct{ Secret, Project string }
	if change.Type != "google_secret_manager_secret_version" || change.Action != terraform.Create || json.Unmarshal(change.After, &version) != nil || version.Secret == "" {
		return project.SecretRead{}
	}
	read := project.SecretRead{Project: version.Project, Name: path.Base(version.Secret), Version: "latest"}
	if parts := strings.Split(version.Secret, "/"); len(parts) == 4 {
		read.Project = parts[1]
	}
	if slices.ContainsFunc(own, func(r terraform.Resource) bool {
		return r.Type == "google_secret_manager_secret" && path.Base(terraform.ID(r.Values)) == read.Name
	}) {
		return project.SecretRead{}
	}
	return read
}
