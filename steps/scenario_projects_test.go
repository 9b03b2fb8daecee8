package steps_test

import "strings"

// The projects that the scenarios start from, and parts to add to them.

const anApp = `
-- Dockerfile --
FROM scratch
COPY . /src
ENTRYPOINT ["/app"]
-- greeting.txt --
hello
`

const googleProvider = `
variable "project" { default = "acme" }
variable "region" { default = "us-central1" }
provider "google" {
  project = var.project
  region  = var.region
}
`

const (
	sampleImage = `"${var.region}-docker.pkg.dev/${var.project}/api/sample_app:latest"`
	sampleRef   = "us-central1-docker.pkg.dev/acme/api/sample_app:latest"
	sampleState = "gs://acme-tfstate/app/default.tfstate"

	sampleRepository = "google_artifact_registry_repository.api"
	sampleService    = "google_cloud_run_v2_service.app"
	buildSample      = "build:sample_app"
	pushSample       = "push:sample_app"

	refused = "googleapi: Error 400: Refused"
)

const repositoryConfig = `
resource "google_artifact_registry_repository" "api" {
  repository_id = "api"
  location      = var.region
  format        = "DOCKER"
}
`

// onGoogle is one private Cloud Run service.
var onGoogle = anApp + `-- infra/backend.tf --
` + gcsBackend("app") + `-- infra/main.tf --` + googleProvider + `-- infra/registry.tf --` + repositoryConfig + `-- infra/service.tf --
resource "google_cloud_run_v2_service" "app" {
  name     = "sample-app"
  location = var.region
  template {
    containers {
      image = ` + sampleImage + `
    }
  }
}
output "url" { value = google_cloud_run_v2_service.app.uri }
`

func gcsBackend(prefix string) string {
	return "terraform {\n  backend \"gcs\" {\n    bucket = \"acme-tfstate\"\n    prefix = \"" + prefix + "\"\n  }\n}\n"
}

func readsStateOf(prefix string) string {
	return "data \"terraform_remote_state\" \"other\" {\n  backend = \"gcs\"\n  config = { bucket = \"acme-tfstate\", prefix = \"" + prefix + "\" }\n}\n"
}

// serviceConfig takes expressions. Its service is not protected from deletion.
func serviceConfig(label, name, image string) string {
	return `
resource "google_cloud_run_v2_service" "` + label + `" {
  name                = ` + name + `
  location            = var.region
  deletion_protection = false
  template {
    containers {
      image = ` + image + `
    }
  }
}
`
}

func jobConfig(image string) string {
	return `
resource "google_cloud_run_v2_job" "migrate" {
  name     = "migrate"
  location = var.region
  template {
    template {
      containers { image = ` + image + ` }
    }
  }
}
`
}

func grantConfig(label, service string) string {
	return `
resource "google_cloud_run_v2_service_iam_member" "` + label + `" {
  name     = ` + service + `
  location = var.region
  role     = "roles/run.invoker"
  member   = "allUsers"
}
`
}

func bucketConfig(label string, arguments ...string) string {
	return "resource \"google_storage_bucket\" \"" + label + "\" {\n  name = \"acme-" + label + "\"\n  location = \"EU\"\n" + strings.Join(arguments, "\n") + "\n}\n"
}

const sampleChannel, samplePublic = "google_monitoring_notification_channel.on_call", "google_cloud_run_v2_service_iam_member.public"

// channelConfig is a resource whose ID the cloud makes up, so that a second create duplicates it.
const channelConfig = `
resource "google_monitoring_notification_channel" "on_call" {
  display_name = "On call"
  type         = "email"
}
`

func (p *desk) wantOneChannel() (id string) {
	p.t.Helper()
	made := p.cloud.objectsOf("google_monitoring_notification_channel")
	if len(made) != 1 {
		p.t.Fatalf("the channels are %v, want one", made)
	}
	return textAt(made[0], "id")
}

func (p *desk) makePublic() { p.write("infra/iam.tf", grantConfig("public", sampleService+".name")) }

func (p *desk) giveArgument(word string) {
	p.replace("infra/service.tf", "containers {", "containers {\n      args = [\""+word+"\"]")
}

func (p *desk) unprotect() {
	p.replace("infra/service.tf", "  template {", "  deletion_protection = false\n  template {")
}

func (p *desk) createBucket() {
	p.cloud.createByHand("google_storage_bucket", attrs{"name": "acme-tfstate", "location": "EU"})
}

func (p *desk) createRepository() {
	p.cloud.createByHand("google_artifact_registry_repository", attrs{"repository_id": "api", "location": "us-central1", "format": "DOCKER"})
}

const (
	awsBucket = fakeAccountID + "-tfstate"
	awsState  = "s3://" + awsBucket + "/app/terraform.tfstate"
	awsRef    = fakeAccountID + ".dkr.ecr.eu-west-1.amazonaws.com/app:v1"
)

const networkConfig = `
resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
resource "aws_subnet" "app" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.1.0/24"
}
output "subnet_id" { value = aws_subnet.app.id }
`

const platformConfig = `
resource "aws_ecr_repository" "app" { name = "app" }
resource "aws_ecs_cluster" "main" { name = "main" }
output "cluster_name" { value = aws_ecs_cluster.main.name }
output "repository_url" { value = aws_ecr_repository.app.repository_url }
`

// onECS has auto scaling that names its service by a string.
const onECS = anApp + `-- infra/backend.tf --
terraform {
  backend "s3" {
    bucket       = "` + awsBucket + `"
    key          = "app/terraform.tfstate"
    region       = "eu-west-1"
    use_lockfile = true
  }
}
-- infra/main.tf --
provider "aws" {
  region = "eu-west-1"
}
-- infra/network.tf --` + networkConfig + `-- infra/platform.tf --` + platformConfig + `-- infra/service.tf --
resource "aws_ecs_task_definition" "app" {
  family                = "app"
  container_definitions = jsonencode([{ name = "app", image = "${aws_ecr_repository.app.repository_url}:v1" }])
}
resource "aws_ecs_service" "app" {
  name            = "app"
  cluster         = aws_ecs_cluster.main.id
  task_definition = aws_ecs_task_definition.app.arn
  desired_count   = 1
  network_configuration { subnets = [aws_subnet.app.id] }
}
-- infra/scaling.tf --
resource "aws_appautoscaling_target" "app" {
  service_namespace  = "ecs"
  resource_id        = "service/main/app"
  scalable_dimension = "ecs:service:DesiredCount"
  max_capacity       = 2
}
`

// ecspressoFiles take the subnet and the repository from the states at two keys.
func ecspressoFiles(networkKey, platformKey string) string {
	return strings.ReplaceAll(`-- deploy/ecspresso.yml --
region: eu-west-1
cluster: main
service: app
service_definition: service.json
task_definition: task.json
plugins:
  - name: tfstate
    func_prefix: network_
    config:
      url: s3://`+awsBucket+`/`+networkKey+`/terraform.tfstate
  - name: tfstate
    func_prefix: platform_
    config:
      url: s3://`+awsBucket+`/`+platformKey+`/terraform.tfstate
-- deploy/service.json --
{"desiredCount": 1, "networkConfiguration": {"awsvpcConfiguration": {"subnets": ["{{ network_tfstate 'output.subnet_id' }}"]}}}
-- deploy/task.json --
{"family": "app", "containerDefinitions": [{"name": "app", "image": "{{ platform_tfstate 'output.repository_url' }}:v1"}]}
`, "'", "`")
}

func unitConfig(module string) string {
	return "include \"root\" {\n  path = find_in_parent_folders(\"root.hcl\")\n}\nterraform {\n  source = \"../../../modules/" + module + "\"\n}\n"
}

const (
	networkUnit, platformUnit, scalingUnit = "apply@live/prod/network", "apply@live/prod/platform", "apply@live/prod/scaling"
	scalingFile                            = "live/prod/scaling/terragrunt.hcl"
	deployApp                              = "ecspresso:app"
)

// onTerragrunt has three units, and leaves its service to ecspresso.
var onTerragrunt = anApp + ecspressoFiles("prod/network", "prod/platform") + `-- live/root.hcl --
remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite_terragrunt" }
  config = {
    bucket       = "${get_aws_account_id()}-tfstate"
    key          = "${path_relative_to_include()}/terraform.tfstate"
    region       = "us-east-1"
    use_lockfile = true
  }
}
generate "provider" {
  path      = "provider.tf"
  if_exists = "overwrite_terragrunt"
  contents  = "provider \"aws\" { region = \"eu-west-1\" }"
}
-- live/prod/network/terragrunt.hcl --
` + unitConfig("network") + `-- live/prod/platform/terragrunt.hcl --
` + unitConfig("platform") + `-- live/prod/scaling/terragrunt.hcl --
` + unitConfig("scaling") + `dependency "platform" {
  config_path  = "../platform"
  mock_outputs = { cluster_name = "mock-cluster" }
}
inputs = { cluster_name = dependency.platform.outputs.cluster_name }
-- modules/network/main.tf --` + networkConfig + `-- modules/platform/main.tf --` + platformConfig + `-- modules/scaling/main.tf --
variable "cluster_name" {}
resource "aws_appautoscaling_target" "app" {
  service_namespace  = "ecs"
  resource_id        = "service/${var.cluster_name}/app"
  scalable_dimension = "ecs:service:DesiredCount"
  max_capacity       = 2
}
`
