package awsfront

import (
	"net/http"
	"path"
	"slices"
)

// This file has ECS's newer view of deployments, by which the provider's
// wait_for_steady_state and the real ecspresso wait.

func (d *deployment) arn(kind string) string {
	return d.service.arn(path.Join(kind, d.service.cluster, d.service.name, path.Base(d.id)))
}

func (d *deployment) status() string {
	switch {
	case d.state == "COMPLETED":
		return "SUCCESSFUL"
	case d.state == "FAILED" || d != d.service.deployments[0]:
		return "STOPPED"
	}
	return "IN_PROGRESS"
}

func (d *deployment) record() document {
	s, revision := d.service, d.arn("service-revision")
	return document{
		"serviceDeploymentArn": d.arn("service-deployment"), "serviceArn": s.arn("service/" + s.cluster + "/" + s.name), "clusterArn": s.arn("cluster/" + s.cluster),
		"createdAt": epoch(d.created), "startedAt": epoch(d.created), "updatedAt": epoch(d.updated), "status": d.status(), "statusReason": d.reason,
		"targetServiceRevisionArn": revision,
		"targetServiceRevision": document{
			"arn": revision, "requestedTaskCount": s.desired, "runningTaskCount": s.count(d, running), "pendingTaskCount": s.count(d, pending),
		},
	}
}

func listServiceDeployments(r *request) answer {
	input := decode[struct {
		Cluster, Service string
		Status           []string
		CreatedAt        struct{ After float64 }
	}](r.body)
	s := r.region.activeService(input.Cluster, input.Service)
	if s == nil {
		return r.refuse(http.StatusBadRequest, "ServiceNotFoundException", "Service not found.")
	}
	defer r.region.account.lock()()
	records := []document{}
	for _, d := range s.history {
		if epoch(d.created) >= input.CreatedAt.After && (len(input.Status) == 0 || slices.Contains(input.Status, d.status())) {
			records = append(records, d.record())
		}
	}
	return jsonAnswer(http.StatusOK, document{"serviceDeployments": records})
}

func describeServiceDeployments(r *request) answer {
	wanted := decode[struct{ ServiceDeploymentArns []string }](r.body).ServiceDeploymentArns
	defer r.region.account.lock()()
	records := []document{}
	for _, s := range r.region.services {
		for _, d := range s.history {
			if slices.Contains(wanted, d.arn("service-deployment")) {
				records = append(records, d.record())
			}
		}
	}
	return jsonAnswer(http.StatusOK, document{"serviceDeployments": records})
}
