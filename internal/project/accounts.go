package project

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

const serviceAccountType = "google_service_account"

// ServiceAccounts lists the emails of the accounts that the root creates, as far as they are known.
func (r *Root) ServiceAccounts() []string {
	root, done := r.inquire()
	defer done()

	var emails []string
	for _, account := range root.resources(ofType(serviceAccountType)) {
		emails = append(emails, account.email().text())
	}
	return knownEmails(emails)
}

// RunsAs lists the emails that the workloads name as their service account, as far as they are known.
func (r *Root) RunsAs() []string {
	root, done := r.inquire()
	defer done()

	var emails []string
	for _, workload := range root.resources(isCloudRun) {
		revision := revisionOf(workload.block.labels[0], workload.value())
		emails = append(emails, digString(revision, "service_account"), digString(revision, "service_account_name"))
	}
	return knownEmails(emails)
}

func knownEmails(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(texts, func(text string) bool { return !strings.Contains(text, "@") }))))
}

// revisionOf gives the part of a workload that holds its containers, volumes and account.
func revisionOf(resourceType string, workload cty.Value) cty.Value {
	_, containers := shapeOf(resourceType)
	return digOr(cty.DynamicVal, workload, containers[:len(containers)-1]...)
}

func (r resourceInstance) email() partialString {
	project := r.project()
	if domain, name, isScoped := strings.Cut(project.text(), ":"); isScoped {
		project = partialString(name + "." + domain)
	}
	return r.attr("account_id") + "@" + project + ".iam.gserviceaccount.com"
}

func (r resourceInstance) serviceAccountValue() bindings {
	email := r.email()
	name := ("projects/" + r.project() + "/serviceAccounts/" + email).value()
	return unknownBesides(bindings{
		"account_id": r.attr("account_id").value(), "project": r.project().value(),
		"email": email.value(), "member": ("serviceAccount:" + email).value(), "id": name, "name": name,
	}, "create_ignore_already_exists", "deletion_policy", "description", "disabled", "display_name", "timeouts", "unique_id")
}
