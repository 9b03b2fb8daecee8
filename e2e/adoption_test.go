//go:build linux

package e2e

import (
	"strings"
	"testing"
)

const runnerAccount = "google_service_account.runner"

const runnerAccountConfig = `
resource "google_service_account" "runner" {
  account_id   = "app-runner"
  display_name = "dev runner"
}`

func (p *project) isRecorded(address string) bool {
	listed, _ := p.tool("terraform", "-chdir=infra", "state", "list")
	return strings.Contains(listed, address)
}

// newProjectBesideAStranger has been killed while the cloud was about to refuse its service account.
func newProjectBesideAStranger(t *testing.T) *project {
	p := newQuickProject(t)
	p.post("https://iam.googleapis.com/v1/projects/PROJECT_ID/serviceAccounts", `{"accountId":"app-runner","serviceAccount":{"displayName":"Billing export"}}`)
	p.write("infra/account.tf", runnerAccountConfig)
	p.crashAt(`/serviceAccounts`, runnerAccount+": Creating", "repository.api: Creation complete")
	return p
}

func (p *project) wantStrangerLeftAlone() {
	p.t.Helper()
	failure := p.up(2, "--allow-destroy", "--apply-changes").wantFailure("created-in-doubt")
	wantContains(p.t, failure.Summary+failure.Fix, "display_name", "--import "+runnerAccount+"=projects/")
	if p.isRecorded(runnerAccount) {
		p.t.Error("it is in the state")
	}
}

func TestStrangersObjectIsNotAdopted(t *testing.T) {
	p := newProjectBesideAStranger(t)
	p.replace("infra/account.tf", "dev runner", "Billing export") // what counts is what the killed run had planned
	p.wantStrangerLeftAlone()

	p.start("down", "--yes", "--allow-destroy").wantExit(0)
	if n := p.changesTo("DELETE", "serviceAccounts"); n > 0 {
		t.Error("it was deleted")
	}
}

const passwordVersion = "google_secret_manager_secret_version.db"

// newProjectWithALostPassword has been killed after a secret got a password that no state has.
func newProjectWithALostPassword(t *testing.T) *project {
	p := newQuickProject(t)
	p.enable("secretmanager.googleapis.com")
	p.write("infra/password.tf", `
resource "random_password" "db" { length = 20 }
locals { url = "postgres://app:${urlencode(random_password.db.result)}@db" }
resource "google_secret_manager_secret" "db" {
  secret_id = "db"
  replication {
    auto {}
  }
}
resource "google_secret_manager_secret_version" "db" {
  secret = google_secret_manager_secret.db.id
  secret_data = local.url
  # The provider would replace any imported version over the other two arguments.
  lifecycle { ignore_changes = [secret_data, secret, secret_data_wo_version] }
}
output "agree" {
  value     = google_secret_manager_secret_version.db.secret_data == local.url
  sensitive = true
}`)
	p.crashAt(`/repositories\?`, passwordVersion+": Creation complete")
	return p
}

func (p *project) wantNoNewPassword() {
	p.t.Helper()
	failure := p.up(2, "--allow-destroy", "--apply-changes").wantFailure("random-value-lost")
	wantContains(p.t, failure.Summary+failure.Fix, "random_password.db", "terraform taint "+passwordVersion)
	if p.isRecorded("random_password.db") {
		p.t.Error("a new password was drawn")
	}
}

func (p *project) wantOnePassword() {
	p.t.Helper()
	if got := p.mustRun("terraform", "-chdir=infra", "output", "-raw", "agree"); got != "true" {
		p.t.Errorf("that the secret has the state's password is %s", got)
	}
}

func TestLostPasswordStopsUntilItsHeirIsReplaced(t *testing.T) {
	p := newProjectWithALostPassword(t)
	p.wantNoNewPassword()
	p.wantNoNewPassword()

	p.mustRun("terraform", "-chdir=infra", "taint", passwordVersion)
	p.up(0, "--allow-destroy")
	p.wantOnePassword()
	wantResumed(t, p)
}
