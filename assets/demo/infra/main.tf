terraform {
  backend "gcs" {
    bucket = "tfhatch-demo-tfstate"
    prefix = "hello"
  }
}

provider "google" {
  project = "tfhatch-demo"
  region  = local.region
}

locals {
  region = "us-central1"
}

resource "google_project_service" "api" {
  for_each = toset(["artifactregistry.googleapis.com", "run.googleapis.com"])

  service            = each.value
  disable_on_destroy = false
}

resource "google_artifact_registry_repository" "images" {
  repository_id = "images"
  location      = local.region
  format        = "DOCKER"

  depends_on = [google_project_service.api]
}

resource "google_cloud_run_v2_service" "hello" {
  name                = "hello"
  location            = local.region
  deletion_protection = false

  template {
    containers {
      image = "${google_artifact_registry_repository.images.registry_uri}/hello:latest"
    }
  }
}

resource "google_cloud_run_v2_service_iam_member" "public" {
  name     = google_cloud_run_v2_service.hello.name
  location = local.region
  role     = "roles/run.invoker"
  member   = "allUsers"
}

output "url" {
  value = google_cloud_run_v2_service.hello.uri
}
