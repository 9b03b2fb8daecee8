package e2e

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfhatch/tfhatch/runner"
)

// Every made-up secret of these tests has this in it, which no escaping changes.
var plantedSecret = regexp.MustCompile(`.{0,60}pl4nted.{0,30}`)

func wantNoSecret(t *testing.T, where, text string) {
	t.Helper()
	if strings.Contains(text, "pl4nted") {
		t.Errorf("a secret is in %s: %q", where, plantedSecret.FindAllString(text, 5))
	}
}

// pushedImage returns the config and the unpacked layers of the sample's image, as the registry has them.
func (p *project) pushedImage() (config, layers string) {
	p.t.Helper()
	get := func(path string) string {
		status, body := p.request(http.MethodGet, "https://us-central1-docker.pkg.dev/v2/PROJECT_ID/api/sample_app/"+path, p.cloud.Token, "")
		if status != http.StatusOK {
			p.t.Fatalf("GET %s: %d %s", path, status, body)
		}
		return body
	}
	var manifest struct {
		Config struct{ Digest string }
		Layers []struct{ Digest string }
	}
	must(p.t, json.Unmarshal([]byte(get("manifests/latest")), &manifest))
	for _, layer := range manifest.Layers {
		unpacked, err := gzip.NewReader(strings.NewReader(get("blobs/" + layer.Digest)))
		must(p.t, err)
		files, err := io.ReadAll(unpacked)
		must(p.t, err)
		layers += string(files)
	}
	return get("blobs/" + manifest.Config.Digest), layers
}

func TestPlantedSecretsAreFoundNowhere(t *testing.T) {
	p := newQuickProject(t)
	p.replace("infra/service.tf", "  template {", "  deletion_protection = false\n  template {")
	p.write("infra/signer/main.tf", `variable "value" { sensitive = true }`)
	p.write("infra/secrets.tf", `
variable "dbPassword" {}
variable "cache" {}
variable "connection" {}
variable "alerts" {}
variable "signing" {}
variable "settings" { type = map(string) }
variable "awkward" { sensitive = true }
variable "lines" { sensitive = true }
variable "api_key" {}
variable "size" {}
module "signer" {
  source = "./signer"
  value  = var.signing
}
locals {
  all = [var.dbPassword, var.cache, regex(":([^:]*)@", var.cache)[0], var.connection, var.alerts, var.signing, var.settings.smtp_pwd,
  nonsensitive(var.awkward), nonsensitive(var.lines), var.api_key]
}
# Terraform prints these as it would print a provider's echo.
resource "terraform_data" "echo" {
  input = [local.all, jsonencode(local.all), "size ${var.size}", urlencode(nonsensitive(var.awkward))]
  provisioner "local-exec" {
    command     = "echo \"$ALL\""
    environment = { ALL = join(" ", local.all) }
  }
}
output "echo" { value = terraform_data.echo.output }`)
	p.write("Dockerfile", `FROM scratch
COPY app /app
ARG NPM_TOKEN
ARG DATABASE_URL
ARG VITE_API_KEY
RUN ["/app", "sleep", "0s"]
COPY . /src
ENTRYPOINT ["/app"]
`)
	p.commit()
	for name, contents := range map[string]string{
		".env": "STRIPE_KEY=pl4nted-env", "web/.envrc": "export TOKEN=pl4nted-envrc", ".npmrc": "//registry.example/:_authToken=pl4nted-npmrc",
		"account.json":           `{"type":"service_account","private_key":"-----BEGIN ` + `PRIVATE KEY-----pl4nted-account"}`,
		"infra/keys.auto.tfvars": `api_key = "pl4nted-tfvars"`,
	} {
		p.write(name, contents)
	}
	p.setenv("TF_VAR_awkward", `"&<'${x}%{y}\ pl4nted-awkward`)
	p.setenv("TF_VAR_lines", "first pl4nted ${line}\n  second pl4nted \"line\"\n")
	var given []string
	for _, pair := range []string{
		"dbPassword=pl4nted-camel", "cache=redis://:pl4nted-url@cache", "connection=Server=db;Password=pl4nted-string",
		"alerts=https://hooks.slack.com/services/T0/B0/pl4nted", "signing=pl4nted-module", `settings={smtp_pwd="pl4nted-map"}`,
	} {
		given = append(given, "--var", pair)
	}

	up := p.up(0, append([]string{
		"--save", "--var", "size=large", "--build-arg", "NPM_TOKEN=pl4nted'argument", "--build-arg", "DATABASE_URL=postgres://app:pl4nted-database@db",
		"--build-arg", "VITE_API_KEY=for-browsers",
	}, given...)...)
	p.wantLive()
	wantContains(t, up.warnings(), "not saved: alerts, cache, connection, dbPassword, settings, signing.", "not saved: DATABASE_URL, NPM_TOKEN.")
	config, layers := p.pushedImage()
	wantNoSecret(t, "the image's config", config)
	wantNoSecret(t, "the image's layers", layers)
	wantContains(t, config, "NPM_TOKEN=(sensitive)", "VITE_API_KEY=for-browsers")
	wantContains(t, layers, p.own("hello from PROJECT_ID"))
	saved := p.read("tfhatch.yaml") + p.read("infra/tfhatch.auto.tfvars")
	wantNoSecret(t, "the saved files", saved)
	wantContains(t, saved, "large", "for-browsers")

	down := p.down(0, given...).wantSteps(runner.Done, "destroy")
	for name, run := range map[string]*process{"up": up, "down": down} {
		wantNoSecret(t, "the events of "+name, run.stdout.String()+run.stderr.String())
		wantContains(t, run.stdout.String(), "size large", "(sensitive)")
	}
	logs := 0
	for name, contents := range p.ownFiles() {
		if wantNoSecret(t, name, contents); filepath.Ext(name) == ".log" {
			logs++
		}
	}
	if logs == 0 {
		t.Error("there are no logs to search")
	}
}

func TestAnImageThatHoldsASecretArgumentIsNotPushed(t *testing.T) {
	p := newQuickProject(t)
	p.uninstall(".docker/cli-plugins/docker-buildx") // the older builder has a history of its own kind
	p.replace("Dockerfile", "COPY . /src", "ARG WIDGET_KEY\nARG NPM_TOKEN\nARG MAPS_KEY\nENV WIDGET=$WIDGET_KEY MAPS=$MAPS_KEY\nCOPY . /src\nRUN [\"/app\", \"sleep\", \"0s\"]")
	args := []string{"--build-arg", "MAPS_KEY=made-for-browsers", "--build-arg", "WIDGET_KEY=meant-to-be-seen", "--build-arg", "NPM_TOKEN=pl4nted-argument"}
	stop := p.up(2, args...).wantFailure("secret-in-image")
	wantContains(t, stop.Summary+stop.Fix, "WIDGET_KEY", "the environment variable WIDGET", "--include-arg WIDGET_KEY")
	if _, pushed := p.cloud.ImageDigest("api", "sample_app", "latest"); pushed {
		t.Error("the image is pushed")
	}

	p.up(0, append(args, "--include-arg", "WIDGET_KEY")...)
	p.wantLive()
	config, _ := p.pushedImage()
	wantNoSecret(t, "the image's config", config)
	wantContains(t, config, "WIDGET=meant-to-be-seen", "MAPS=made-for-browsers")
}
