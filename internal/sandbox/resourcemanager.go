package sandbox

import (
	cloudbilling "google.golang.org/api/cloudbilling/v1"
	crm "google.golang.org/api/cloudresourcemanager/v1"
)

func resourceManagerRoutes() []route {
	const project = "/v1/projects/{project}"
	return append(policyRoutes("POST", project, findProject), on("GET "+project, getProject))
}

func billingRoutes() []route {
	return []route{on("GET /v1/projects/{project}/billingInfo", getBillingInfo)}
}

func (p *Project) iamPolicy() *policy { return &p.policy }

// findProject cannot fail: admit has refused every project but the caller's.
func findProject(c *call) (*Project, error) {
	return c.project, nil
}

func getProject(c *call) (any, error) {
	p := c.project
	return crm.Project{ProjectId: p.ID, Name: p.ID, ProjectNumber: p.number, LifecycleState: "ACTIVE", CreateTime: p.created}, nil
}

func getBillingInfo(c *call) (any, error) {
	return cloudbilling.ProjectBillingInfo{
		Name:               "projects/" + c.project.ID + "/billingInfo",
		ProjectId:          c.project.ID,
		BillingAccountName: "billingAccounts/000000-000000-000000",
		BillingEnabled:     true,
	}, nil
}
