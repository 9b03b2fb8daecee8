package project

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
)

// GrantedOn is the workload to which a creation gives access. It is zero if there is none, or if one of own bears its name.
func GrantedOn(change Recorded, own []Recorded) (w Workload) {
	type naming struct {
		Name, Service, Project, Location, Region string
		Function                                 string `json:"function_name"`
	}
	read := func(values json.RawMessage) (n naming) {
		_ = json.Unmarshal(values, &n) // what is no string names nothing
		return n
	}
	n := read(change.Values)
	switch whole, _, isGrant := strings.Cut(change.Type, "_iam_"); {
	case change.Type == "aws_lambda_permission":
		parts := strings.Split(n.Function, ":function:")
		name, _, _ := strings.Cut(parts[len(parts)-1], ":")
		w = Workload{Kind: Function, Name: name, Location: n.Region}
	case isGrant && (whole == "google_cloud_run_v2_service" || whole == "google_cloud_run_service"):
		w = Workload{Kind: Service, Name: path.Base(n.Name + n.Service), Project: n.Project, Location: n.Location}
	case isGrant && whole == "google_cloud_run_v2_job":
		w = Workload{Kind: Job, Name: path.Base(n.Name), Project: n.Project, Location: n.Location}
	}
	isOwn := slices.ContainsFunc(own, func(r Recorded) bool {
		isWorkload := IsWorkload(r.Type) || r.Type == "google_cloudfunctions2_function" // which makes a service of its name
		return isWorkload && (strings.EqualFold(read(r.Values).Name, w.Name) || read(r.Values).Function == w.Name)
	})
	if isOwn || w.Name == "" || w.Name == "." {
		return Workload{}
	}
	return w
}

// VersionOf is the secret to which a creation adds a version. It is zero if there is none, or if one of own bears its name.
func VersionOf(change Recorded, own []Recorded) SecretRead {
	var version struct{ Secret, Project string }
	if change.Type != "google_secret_manager_secret_version" || json.Unmarshal(change.Values, &version) != nil || version.Secret == "" {
		return SecretRead{}
	}
	read := SecretRead{Project: version.Project, Name: path.Base(version.Secret), Version: "latest"}
	if parts := strings.Split(version.Secret, "/"); len(parts) == 4 {
		read.Project = parts[1]
	}
	if slices.ContainsFunc(own, func(r Recorded) bool {
		var secret struct {
			ID string `json:"secret_id"`
		}
		return r.Type == "google_secret_manager_secret" && json.Unmarshal(r.Values, &secret) == nil && secret.ID == read.Name
	}) {
		return SecretRead{}
	}
	return read
}
