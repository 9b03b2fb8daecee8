resource "google_cloud_run_v2_service" "app" {
  name     = "sample-app"
  location = var.region

  template {
    containers {
      image = "${var.region}-docker.pkg.dev/${var.project}/api/sample_app:latest"
    }
  }
}

output "url" {
  value = google_cloud_run_v2_service.app.uri
}
