# No depends_on, so this races the activation of its API.
resource "google_artifact_registry_repository" "api" {
  repository_id = "api"
  location      = var.region
  format        = "DOCKER"
}
