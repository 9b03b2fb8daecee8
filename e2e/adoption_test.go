//go:build linux

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/internal/sandbox"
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
	p.crashAt("POST", `/serviceAccounts`, runnerAccount+": Creating", "repository.api: Creation complete")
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

func TestStrangersObjectAndTheFirstReleasesJournal(t *testing.T) {
	variation(t)
	p := newProjectBesideAStranger(t)
	for name, text := range p.ownFiles() {
		if strings.HasSuffix(name, "journal.jsonl") {
			p.write("infra/.tfhatch/"+name, regexp.MustCompile(`,"planned":.*`).ReplaceAllString(text, "}}"))
		}
	}
	p.wantStrangerLeftAlone()

	term := p.inTerminal()
	term.see("Start?").press("y")
	term.see("Record what an interrupted run created?").press("y")
	term.see("may have created this", "display_name", "import it").press("\r")
	term.wantExit(2)

	p.replace("infra/account.tf", "app-runner", "own-runner")
	p.up(0, "--not-created", runnerAccount)
	p.wantLive()
}

const passwordVersion = "google_secret_manager_secret_version.db"

// newProjectWithALostPassword has been killed after a secret got a password that no state has.
func newProjectWithALostPassword(t *testing.T, argument string) *project {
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
  `+argument+`
}
output "agree" {
  value     = google_secret_manager_secret_version.db.secret_data == local.url
  sensitive = true
}`)
	p.crashAt("POST", `/repositories\?`, passwordVersion+": Creation complete")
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

// The provider would replace any imported version over the other two arguments.
const ignoredPassword = "secret_data = local.url\nlifecycle { ignore_changes = [secret_data, secret, secret_data_wo_version] }"

func (p *project) wantOnePassword() {
	p.t.Helper()
	if got := p.mustRun("terraform", "-chdir=infra", "output", "-raw", "agree"); got != "true" {
		p.t.Errorf("that the secret has the state's password is %s", got)
	}
}

func TestLostPasswordStopsUntilItsHeirIsReplaced(t *testing.T) {
	p := newProjectWithALostPassword(t, ignoredPassword)
	p.wantNoNewPassword()
	p.wantNoNewPassword()

	p.mustRun("terraform", "-chdir=infra", "taint", passwordVersion)
	p.up(0, "--allow-destroy")
	p.wantOnePassword()
	wantResumed(t, p)
}

func TestLostPasswordInOtherWays(t *testing.T) {
	variation(t)
	parallel(t)
	t.Run("write-only, and killed again", func(t *testing.T) {
		p := newProjectWithALostPassword(t, "secret_data_wo = local.url\nlifecycle { ignore_changes = [secret, secret_data, secret_data_wo_version] }")
		reading := p.cloud.Inject(sandbox.Fault{Method: "GET", Path: `/secrets/db/versions/1`, Hold: true})
		run := p.start("--yes", "--json")
		run.awaitHit(reading.Hit())
		run.crash()
		reading.Release()
		p.wantNoNewPassword()
	})
	t.Run("a plain apply mends nothing", func(t *testing.T) {
		p := newProjectWithALostPassword(t, ignoredPassword)
		p.wantNoNewPassword()
		p.mustRun("terraform", "-chdir=infra", "apply", "-auto-approve", "-target=random_password.db")
		p.up(2).wantFailure("random-value-lost")
		p.up(0, "--not-created", "random_password.db")
	})
	t.Run("the plan replaces it", func(t *testing.T) {
		p := newProjectWithALostPassword(t, "secret_data = local.url\nlifecycle { ignore_changes = [secret_data] }")
		wantContains(t, p.up(0, "--allow-destroy").allProposed(), "replace "+passwordVersion)
		p.wantOnePassword()
	})
}

func TestUnfinishedProvisionersAreRunAfterAKill(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.install("bin/sh")
	p.write("infra/seed.tf", `
resource "google_storage_bucket" "seeded" {
  name     = "PROJECT_ID-seeded"
  location = "EU"
  provisioner "local-exec" { command = "echo yes > seeded" }
}`)
	p.createBucket()
	p.crashAt("POST", `^/storage/v1/b\?`, "seeded: Creating", "repository.api: Creation complete")

	wantContains(t, p.up(2).allProposed(), "replace google_storage_bucket.seeded")
	p.up(0, "--allow-destroy")
	wantContains(t, p.read("infra/seeded"), "yes")
}

func TestDamagedJournalMakesNoDuplicate(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.write("infra/channel.tf", channelConfig)
	p.crashAt("POST", `/repositories\?`, channel+": Creation complete")
	for name, text := range p.ownFiles() {
		if strings.HasSuffix(name, "journal.jsonl") {
			p.write("infra/.tfhatch/"+name, regexp.MustCompile(`.*on_call.*`).ReplaceAllString(text, "\x00"))
		}
	}
	p.request("DELETE", "https://storage.googleapis.com/storage/v1/b/"+p.bucket()+"/o/app%2Fdefault.tflock", p.cloud.Token, "")

	for range 2 {
		wantContains(t, p.up(2).wantFailure("created-in-doubt").Summary, "damaged", channel)
	}
	p.up(0, "--import", channel+"="+p.cloud.NotificationChannels()[0])
	p.wantOneChannel()
}

func TestAnEphemeralPasswordIsTheSameEverywhere(t *testing.T) {
	variation(t)
	p := newQuickProject(t)
	p.install("bin/sh")
	p.write("infra/password.tf", `
ephemeral "random_password" "db" {
  length  = 20
  special = false
}
resource "terraform_data" "early" {
  provisioner "local-exec" { command = "echo ${ephemeral.random_password.db.result} > early" }
}
resource "terraform_data" "late" {
  depends_on = [google_cloud_run_v2_service.app]
  provisioner "local-exec" { command = "echo ${ephemeral.random_password.db.result} > late" }
}`)
	p.cloud.Inject(sandbox.Fault{Method: "POST", Path: `/services\?`, Status: 400, Times: 1})
	wantList(t, p.up(1).proposed("infrastructure"), "create google_artifact_registry_repository.api")

	wantContains(t, p.up(2).wantFailure("random-value-lost").Fix, "terraform taint terraform_data.early")
	p.mustRun("terraform", "-chdir=infra", "taint", "terraform_data.early")
	p.up(0, "--allow-destroy")
	wantList(t, []string{p.read("infra/late")}, p.read("infra/early"))
}
