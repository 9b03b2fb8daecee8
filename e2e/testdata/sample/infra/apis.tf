resource "google_project_service" "api" {
  for_each = toset(["artifactregistry.googleapis.com", "run.googleapis.com"])

  service            = each.value
  disable_on_destroy = false
}
